import { Badge, Button, Group, Text } from "@mantine/core";
import { Link } from "wouter";
import type { Query, Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Export } from "../ui/Export";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { humanize, sentence } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Money } from "../ui/Money";
import { To } from "../ui/Page";
import { Person } from "../ui/Person";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";

type Operation = Schemas["Operation"];
type Filter = Query<"get", "/operations">;

const BLOCKS: Schemas["BlockCode"][] = [
  "OUTCOME_UNKNOWN",
  "CONFLICTING_REPORT",
  "DOMAIN_REFUSED",
  "REPEATED_FAILURE",
  "TARGET_UNREACHABLE",
  "NO_ELIGIBLE_EXECUTOR",
  "NO_ELIGIBLE_APPROVER",
  "QUORUM_UNREACHABLE",
  "RULE_FAILED",
  "SERVICE_TIMEOUT",
];

const FIRST_STEPS: Partial<Record<string, string>> = {
  confirm: "Review",
  reassign: "Reassign",
  retry: "Retry",
  move: "Move",
  reconcile: "Reconcile",
  begin: "Execute by hand",
};

export function Blocked() {
  return (
    <Queue label="Blocked requests" empty="Nothing here needs an operator." fixed={{ stuck: true }} causes={BLOCKS} />
  );
}

export function ToExecute() {
  return (
    <>
      <Queue
        label="Requests to execute"
        empty="No approved request here waits for its executor."
        fixed={{ stuck: false }}
        causes={["AWAITING_EXECUTOR", "EXECUTING", "RETRYING", "PROBING"]}
      />
      <Text size="sm" c="dimmed">
        An approval whose definition names no executor is not queued. It is among{" "}
        <To href="/requests?state=approved">all approved requests</To>.
      </Text>
    </>
  );
}

export function SecondOperator() {
  const empty = "No correction waits for a second operator.";
  return <Queue label="Waiting corrections" empty={empty} fixed={{ waitsFor: "CORRECTION_WAITING" }} />;
}

function Queue({ label, empty, fixed, causes }: { label: string; empty: string; fixed: Filter; causes?: string[] }) {
  const [{ documentId, cause, sort }] = useFilters();
  const query = { documentId, waitsFor: cause, sort: sort as Filter["sort"], ...fixed };
  const list = useList("/operations", { query });
  const sorts = [
    { value: "expiry", label: "First to expire" },
    { value: "severity", label: "Most severe first" },
  ];
  return (
    <>
      <Group gap="xs">
        <TextFilter name="documentId" label="Document number" />
        {causes && <ChoiceFilter name="cause" any="Any cause" choices={causes} />}
        <ChoiceFilter name="sort" any="Oldest first" choices={sorts} />
        <Export
          name="operations"
          path="/operations"
          input={{ query }}
          columns={{
            Document: item => item.request.documentId,
            Amount: item => item.request.amount,
            Cause: item => item.waitsFor,
            Why: item => item.why,
            Since: item => item.since,
            Expires: item => item.expiresAt,
          }}
        />
      </Group>
      <Listed list={list} empty={empty}>
        {items => <Rows label={label} items={items} columns={COLUMNS} keyOf={item => item.request.id} />}
      </Listed>
    </>
  );
}

const COLUMNS: Column<Operation>[] = [
  {
    title: "Request",
    cell: ({ request }) => (
      <>
        <To href={`/operations/requests/${request.id}`}>{request.documentId}</To>
        <Text size="xs" c="dimmed">
          {humanize(request.documentType)} from <Person id={request.requester} />
        </Text>
      </>
    ),
  },
  {
    title: "Why",
    cell: ({ waitsFor, why, stuck }) => (
      <>
        <Badge color={waitsFor === "CORRECTION_WAITING" ? "orange" : stuck ? "red" : "blue"}>
          {humanize(waitsFor)}
        </Badge>
        <Text size="xs" c="dimmed" maw="26rem">
          {sentence(why)}
        </Text>
      </>
    ),
  },
  { title: "Amount", right: true, cell: ({ request }) => <Money value={request.amount} /> },
  { title: "Since", cell: ({ since }) => <When time={since} relative /> },
  { title: "Expires", cell: ({ expiresAt }) => expiresAt && <When time={expiresAt} relative /> },
  {
    title: "Case",
    cell: item =>
      item.case && (
        <Group gap="xs" wrap="nowrap">
          <To href={`/cases/${item.case.id}`}>Case</To>
          <Status value={item.case.severity} />
        </Group>
      ),
  },
  { title: "Next step", bare: true, cell: item => <FirstStep item={item} /> },
];

function FirstStep({ item: { request, actions } }: { item: Operation }) {
  const step = FIRST_STEPS[actions[0]?.action ?? ""];
  if (!hasRole(useMe(), "operator") || !step) return null;
  return (
    <Button component={Link} href={`/operations/requests/${request.id}`} variant="default" size="xs">
      {step}
    </Button>
  );
}
