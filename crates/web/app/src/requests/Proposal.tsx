import { Facts } from "../ui/Facts";
import { Section } from "../ui/Page";
import { Differences } from "./Changes";
import type { Dossier } from "./dossier";

export function Proposal({ dossier }: { dossier: Dossier }) {
  const { proposal } = dossier.request;
  if (!proposal) return null;
  return (
    <Section title="What is proposed">
      {proposal.changes.length > 0 && (
        <Differences dossier={dossier} fields={proposal.changes} sides={["Current", "Proposed"]} />
      )}
      <Facts
        of={[
          ["Reason", proposal.reason],
          ["Based on", proposal.sources?.join("\n") || null],
        ]}
      />
    </Section>
  );
}
