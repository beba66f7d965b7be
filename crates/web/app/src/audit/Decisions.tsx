import { Group, Text } from "@mantine/core";
import { type Item, useList } from "../api/hooks";
import { Export } from "../ui/Export";
import { TextFilter, useFilters } from "../ui/filters";
import { humanize, sentence } from "../ui/format";
import { Empty, Listed } from "../ui/Listed";
import { Money } from "../ui/Money";
import { To } from "../ui/Page";
import { Person } from "../ui/Person";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { AuditPage } from "./AuditPage";
import type { AuditEvent } from "./event";
import { DayFilter, PersonFilter, startOf } from "./filters";
import { describe } from "./words";

type Decision = Item<"/approval-decisions">;

const VERDICTS = {
  approve: "approved",
  reject: "rejected",
  "request-change": "changes_requested",
  abstain: "abstained",
};

const event = (decision: Decision) => decision.event as unknown as AuditEvent;
const refusal = (decision: Decision) =>
  event(decision)
    .reasons?.map(reason => sentence(reason.message))
    .join(" ");

const CSV: Record<string, (decision: Decision) => unknown> = {
  Time: it => it.at,
  Type: it => it.request.documentType,
  Document: it => it.request.documentId,
  Revision: it => it.request.revision,
  Unit: it => it.request.unit,
  Amount: it => it.request.amount?.split(" ")[0],
  Currency: it => it.request.amount?.split(" ")[1],
  Step: it => event(it).step,
  Verdict: it => event(it).verdict,
  By: it => event(it).evidence?.actor,
  For: it => event(it).evidence?.onBehalfOf,
  Role: it => describe(event(it).evidence?.authority?.grant),
  Credential: it => event(it).evidence?.credential,
  Comment: it => event(it).comment,
  Refusal: refusal,
};

/** The server lists refusals of everybody, and decisions of one person at a time. */
export function Decisions({ refused }: { refused: boolean }) {
  const [{ actor, documentId, from, until }] = useFilters();
  const query = { actor, documentId, refused, from: startOf(from), before: startOf(until, 1) };
  const enabled = refused || Boolean(actor);
  const decisions = useList("/approval-decisions", { query: { ...query, limit: 25 } }, { enabled });
  return (
    <AuditPage
      about={
        refused ? "Decisions that somebody tried to make, and why Paraf refused them." : "What an approver has decided."
      }
      actions={
        enabled && (
          <Export
            name={refused ? "refusals" : "decisions"}
            path="/approval-decisions"
            input={{ query }}
            columns={CSV}
          />
        )
      }
    >
      <Group gap="xs">
        <PersonFilter name="actor" any={refused ? "By anybody" : "Choose an approver"} />
        <TextFilter name="documentId" label="Whole document number" />
        <DayFilter name="from" label="From" />
        <DayFilter name="until" label="Until" />
      </Group>
      {!enabled && (
        <Empty>
          Choose an approver. For everybody&apos;s decisions in a period, an auditor exports the evidence under
          Documents.
        </Empty>
      )}
      {enabled && (
        <Listed list={decisions} empty={refused ? "No refusal matches." : "No decision matches."}>
          {items => (
            <Rows
              label="Decisions"
              items={items}
              keyOf={(_, index) => index}
              columns={[
                {
                  title: "Document",
                  cell: ({ request }) => <To href={`/audit/requests/${request.id}`}>{request.documentId}</To>,
                },
                { title: "When", cell: it => <When time={it.at} /> },
                { title: "By", cell: it => <Decider of={event(it)} /> },
                { title: "Step", cell: it => humanize(event(it).step) },
                { title: "Outcome", cell: it => <Outcome of={it} /> },
                { title: "Amount", right: true, cell: it => <Money value={it.request.amount} /> },
                {
                  title: "Why",
                  cell: it => (
                    <Text size="sm" lineClamp={3} maw="40ch">
                      {refusal(it) ?? event(it).comment ?? "–"}
                    </Text>
                  ),
                },
              ]}
            />
          )}
        </Listed>
      )}
    </AuditPage>
  );
}

function Outcome({ of }: { of: Decision }) {
  const { verdict } = event(of);
  return refusal(of) ? `Tried to ${humanize(verdict).toLowerCase()}` : <Status value={VERDICTS[verdict]} />;
}

function Decider({ of: { evidence } }: { of: AuditEvent }) {
  return (
    <>
      <Person id={evidence?.actor} />{" "}
      {evidence?.onBehalfOf && (
        <>
          for <Person id={evidence.onBehalfOf} />
        </>
      )}
    </>
  );
}
