import { Group } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { humanize } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Money } from "../ui/Money";
import { To } from "../ui/Page";
import { Person } from "../ui/Person";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { AuditPage } from "./AuditPage";
import { ExportPeriod } from "./ExportEvidence";
import { PersonFilter } from "./filters";

const STATES: Schemas["RequestState"][] = [
  "pending",
  "approved",
  "rejected",
  "changes_requested",
  "cancelled",
  "expired",
  "superseded",
  "executing",
  "executed",
  "unknown",
];

export function Documents() {
  const [{ documentId, summary, requester, state }] = useFilters();
  const query = { documentId, summary, requester, state: STATES.find(known => known === state), limit: 25 };
  const requests = useList("/requests", { query });
  return (
    <AuditPage about="Find a document to read, verify and export its whole record." actions={<ExportPeriod />}>
      <Group gap="xs">
        <TextFilter name="documentId" label="Whole document number" />
        <TextFilter name="summary" label="Words in its summary" />
        <PersonFilter name="requester" any="Any requester" />
        <ChoiceFilter name="state" any="Any state" choices={STATES} />
      </Group>
      <Listed list={requests} empty="No document matches.">
        {items => (
          <Rows
            label="Documents"
            items={items}
            keyOf={it => it.id}
            columns={[
              { title: "Document", cell: it => <To href={`/audit/requests/${it.id}`}>{it.documentId}</To> },
              { title: "Revision", cell: it => it.revision },
              { title: "Type", cell: it => humanize(it.documentType) },
              { title: "Requester", cell: it => <Person id={it.requester} /> },
              { title: "Unit", cell: it => it.unit ?? "–" },
              { title: "Amount", right: true, cell: it => <Money value={it.amount} /> },
              { title: "State", cell: it => <Status value={it.state} /> },
              { title: "Submitted", cell: it => <When time={it.submittedAt} /> },
            ]}
          />
        )}
      </Listed>
    </AuditPage>
  );
}
