import {
  Alert,
  Badge,
  Button,
  Checkbox,
  Code,
  CopyButton,
  Group,
  MultiSelect,
  Stack,
  TagsInput,
  TextInput,
} from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useList, useWrite } from "../api/hooks";
import { startOf } from "../audit/filters";
import { lower } from "../audit/words";
import { Act, type Fields } from "../ui/Act";
import { humanize, isPast } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Section } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { When } from "../ui/When";
import { IN_ROW, SMALL } from "./Edit";

const PERMISSIONS: Schemas["Permission"][] = [
  "administer",
  "run",
  "operate",
  "inspect",
  "audit",
  "correct",
  "export",
  "hold",
  "approveDelegations",
];

function describeScope({ readOnly, permissions, processes, topics, participate }: Schemas["TokenScope"]) {
  const bounds = [
    readOnly && "Read only",
    permissions && `Permissions: ${permissions.map(lower).join(", ") || "none"}`,
    processes && `Processes: ${processes.join(", ") || "none"}`,
    topics && `Topics: ${topics.join(", ") || "none"}`,
    participate && "Takes part as the user",
  ];
  return bounds.filter(Boolean).join(". ") || "All that the user may";
}

function scopeOf({ readOnly, participate }: Fields, form: FormData) {
  const list = (name: string) => (form.get(name) ? (form.get(name) as string).split(",") : undefined);
  const [permissions, processes, topics] = ["permissions", "processes", "topics"].map(list);
  if (!(readOnly || permissions || processes || topics)) return undefined;
  return {
    readOnly: Boolean(readOnly),
    participate: Boolean(participate),
    permissions: permissions as Schemas["Permission"][] | undefined,
    processes,
    topics,
  };
}

export function Tokens({ user }: { user: string }) {
  const tokens = useList("/users/{id}/tokens", { id: user });
  const issue = useWrite("post", "/users/{id}/tokens");
  const revoke = useWrite("delete", "/tokens/{id}", "The token is revoked.");
  const [issued, setIssued] = useState<Schemas["IssuedToken"]>();

  async function run(fields: Fields, form: FormData) {
    const body = { label: fields.label ?? "", expiresAt: startOf(fields.lastDay, 1), scope: scopeOf(fields, form) };
    setIssued(await issue.mutateAsync({ id: user, body }));
  }

  const standing = (token: Schemas["Token"]) =>
    token.revoked || (token.expiresAt && isPast(token.expiresAt)) ? (
      <Badge color="gray">{token.revoked ? "Revoked" : "Expired"}</Badge>
    ) : (
      <Act
        label="Revoke"
        title="Revoke the token"
        button={IN_ROW}
        danger
        about={`“${token.label}” stops working at once.`}
        run={() => revoke.mutateAsync({ id: token.id })}
      />
    );

  return (
    <Section
      title="API tokens"
      actions={
        <Act
          label="Issue a token"
          button={SMALL}
          about="A token may do all that its user may, unless you narrow it here."
          run={run}
        >
          <TextInput name="label" label="What it is for" required data-autofocus />
          <TextInput
            name="lastDay"
            type="date"
            max="9999-12-30"
            label="Last day"
            description="Without one, it never expires."
          />
          <MultiSelect
            name="permissions"
            label="Only these permissions"
            data={PERMISSIONS.map(value => ({ value, label: humanize(value) }))}
          />
          <TagsInput name="processes" label="Only these processes" />
          <TagsInput name="topics" label="Only these topics" />
          <Checkbox
            name="participate"
            label="Keep submitting and deciding"
            description="Each of the three lists takes that away."
          />
          <Checkbox name="readOnly" label="Read only" />
        </Act>
      }
    >
      {issued && <Secret of={issued} onClose={() => setIssued(undefined)} />}
      <Listed list={tokens} empty="This user has no API token.">
        {items => (
          <Rows
            label="API tokens"
            items={items}
            keyOf={token => token.id}
            columns={[
              { title: "Token", cell: token => token.label },
              { title: "Scope", cell: token => describeScope(token.scope ?? {}) },
              { title: "Issued", cell: token => <When time={token.issuedAt} relative /> },
              { title: "Expires", cell: token => (token.expiresAt ? <When time={token.expiresAt} /> : "Never") },
              { title: "Actions", bare: true, cell: standing },
            ]}
          />
        )}
      </Listed>
    </Section>
  );
}

function Secret({ of: { secret, proposal }, onClose }: { of: Schemas["IssuedToken"]; onClose: () => void }) {
  return (
    <Alert color="teal" title="Copy the token now. It is not shown again.">
      <Stack gap="xs">
        {proposal && "It works once a second administrator has confirmed it."}
        <Code p="xs" style={{ overflowWrap: "anywhere", userSelect: "all" }}>
          {secret}
        </Code>
        <Group gap="xs">
          <CopyButton value={secret}>
            {({ copied, copy }) => (
              <Button size="xs" onClick={copy}>
                {copied ? "Copied" : "Copy"}
              </Button>
            )}
          </CopyButton>
          <Button size="xs" variant="default" onClick={onClose}>
            Done
          </Button>
        </Group>
      </Stack>
    </Alert>
  );
}
