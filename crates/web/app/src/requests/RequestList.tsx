import { Badge, Button, Group, Text } from "@mantine/core";
import { Link } from "wouter";
import type { Query } from "../api/client";
import { type Item, useList } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Export } from "../ui/Export";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { humanize } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Money } from "../ui/Money";
import { Page, To } from "../ui/Page";
import { Person } from "../ui/Person";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { PRIORITIES, useSearch } from "./search";

type Request = Item<"/requests">;

const STATES =
  "pending changes_requested approved executing executed unknown rejected cancelled expired superseded blocked";

const COLUMNS: Column<Request>[] = [
  {
    title: "Request",
    cell: ({ id, summary, documentId, documentType, revision }) => (
      <>
        <To href={`/requests/${id}`}>{summary ?? documentId}</To>
        <Text size="xs" c="dimmed">
          {humanize(documentType)} {documentId}
          {revision > 1 && ` · revision ${revision}`}
        </Text>
      </>
    ),
  },
  {
    title: "State",
    cell: ({ state, blocked, steps }) => (
      <Group gap={4}>
        <Status value={state} />
        {blocked && <Status value="blocked" />}
        {steps.some(step => step.asked) && <Badge color="orange">Question</Badge>}
      </Group>
    ),
  },
  { title: "Requester", cell: ({ requester }) => <Person id={requester} /> },
  { title: "Submitted", cell: ({ submittedAt }) => <When time={submittedAt} /> },
  { title: "Amount", right: true, cell: ({ amount }) => <Money value={amount} /> },
];

const CSV: Record<string, (request: Request) => unknown> = {
  Type: request => request.documentType,
  Document: request => request.documentId,
  Revision: request => request.revision,
  Summary: request => request.summary,
  State: request => request.state,
  Amount: request => request.amount?.split(" ")[0],
  Currency: request => request.amount?.split(" ")[1],
  Unit: request => request.unit,
  Requester: request => request.requester,
  Submitted: request => request.submittedAt,
};

export function RequestList() {
  const me = useMe();
  const [{ whose, state, priority, search }] = useFilters();
  // Approvers and overseers often have no requests of their own, and would open on an empty list.
  const own = useList("/requests", { query: { requester: me.id, limit: 1 } }, { live: false });
  const isRequester = Boolean(own.items?.length) && !hasRole(me, "admin", "operator", "auditor");
  const [mine, all] = [
    { value: "mine", label: "Submitted by me" },
    { value: "all", label: "All that I can see" },
  ] as const;
  const [usual, other] = isRequester ? [mine, all] : [all, mine];
  const query = {
    ...useSearch("/requests", search),
    ...(state === "blocked" ? { blocked: true } : { state }),
    requester: (whose ?? usual.value) === "mine" ? me.id : undefined,
    priority,
  } as Query<"get", "/requests">;
  const requests = useList("/requests", { query }, { enabled: !own.isPending });
  return (
    <Page
      title="Requests"
      actions={
        <>
          <Export name="requests" path="/requests" input={{ query }} columns={CSV} />
          <Button component={Link} href="/new">
            New request
          </Button>
        </>
      }
    >
      <Group gap="xs">
        <TextFilter name="search" label="Search" />
        <ChoiceFilter name="whose" any={usual.label} choices={[other]} />
        <ChoiceFilter name="state" any="Any state" choices={STATES.split(" ")} />
        <ChoiceFilter name="priority" any="Any priority" choices={PRIORITIES} />
      </Group>
      <Listed
        list={requests}
        empty={search || state || priority ? "No request matches." : "Requests that you submit or act on appear here."}
      >
        {items => <Rows label="Requests" items={items} columns={COLUMNS} keyOf={request => request.id} />}
      </Listed>
    </Page>
  );
}
