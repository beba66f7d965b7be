import { Alert, Checkbox, Code, TextInput } from "@mantine/core";
import { useList, useWrite } from "../api/hooks";
import { useMe } from "../shell/session";
import { Act, type Fields } from "../ui/Act";
import { isPast } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Section } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { endOf } from "./days";

export function Tokens() {
  const { id } = useMe();
  const list = useList("/users/{id}/tokens", { id });
  const issue = useWrite("post", "/users/{id}/tokens");
  const revoke = useWrite("delete", "/tokens/{id}", "The token is revoked.");

  const create = ({ label = "", until, readOnly }: Fields) =>
    issue.mutateAsync({
      id,
      body: { label, expiresAt: until && endOf(until), scope: readOnly ? { readOnly: true } : undefined },
    });

  const action = (
    <Act label="Create token" about="A program that has it acts in your name." run={create}>
      <TextInput name="label" label="What it is for" required data-autofocus />
      <TextInput name="until" type="date" label="Last day" description="Without one, it works until you revoke it" />
      <Checkbox name="readOnly" label="It may only read" defaultChecked />
    </Act>
  );
  return (
    <Section title="API tokens" actions={action}>
      {issue.data && (
        <Alert color="teal" title="Copy the token now. It is not shown again.">
          <Code style={{ overflowWrap: "anywhere", userSelect: "all" }}>{issue.data.secret}</Code>
          {issue.data.proposal && <p>It works once an administrator has confirmed it.</p>}
        </Alert>
      )}
      <Listed list={list} empty="You have no tokens.">
        {items => (
          <Rows
            label="API tokens"
            items={items}
            keyOf={it => it.id}
            columns={[
              { title: "For", cell: it => it.label },
              {
                title: "May",
                cell: it => (it.scope?.readOnly ? "Only read" : it.scope ? "Part of what you may" : "All that you may"),
              },
              { title: "Created", cell: it => <When time={it.issuedAt} /> },
              { title: "Expires", cell: it => <When time={it.expiresAt} /> },
              {
                title: "State",
                cell: it => (
                  <Status
                    value={it.revoked ? "revoked" : it.expiresAt && isPast(it.expiresAt) ? "expired" : "active"}
                  />
                ),
              },
              {
                title: "Actions",
                bare: true,
                cell: it =>
                  !it.revoked && (
                    <Act
                      label="Revoke"
                      title="Revoke the token"
                      about="It stops working at once."
                      danger
                      button={{ size: "xs" }}
                      run={() => revoke.mutateAsync({ id: it.id })}
                    />
                  ),
              },
            ]}
          />
        )}
      </Listed>
    </Section>
  );
}
