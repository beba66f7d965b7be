import { Code } from "@mantine/core";
import { Facts } from "../ui/Facts";
import { formatMoney, formatNumber } from "../ui/format";
import type { Evidence } from "./event";
import { party, person, say } from "./phrases";
import { describeCredential, describeGrant } from "./words";

export const Digest = ({ value }: { value: string }) => <Code style={{ overflowWrap: "anywhere" }}>{value}</Code>;

/** Who decided, under what authority, and on exactly what. */
export function EvidenceFacts({ evidence }: { evidence: Evidence }) {
  const { authority, amount } = evidence;
  const { standIn, grant, rate, holder } = authority ?? {};
  const grounds = standIn === "substitution" ? "Substitute" : "Delegate";
  return (
    <Facts
      of={[
        ["Signed in by", describeCredential(evidence.credential)],
        [
          "Authority",
          authority && (authority.appointed ? "Appointed to this task" : say`Offered to ${party(authority.candidate)}`),
        ],
        ["Role", grant && describeGrant(grant)],
        ["Standing in", standIn && say`${grounds} of ${person(holder)}`],
        ["Amount", amount && formatMoney(amount)],
        ["Rate", rate && `1 ${rate.from} = ${formatNumber(rate.rate)} ${rate.to}`],
        ["Reason code", evidence.reasonCode],
        ["Files", evidence.attachments?.length],
        ["Revision", evidence.revision],
        ["Fingerprint", <Digest value={evidence.fingerprint} />],
        ["Definition", say`Version ${evidence.definitionVersion} ${(<Digest value={evidence.definitionChecksum} />)}`],
        ["Directory", `Version ${evidence.directoryVersion}`],
      ]}
    />
  );
}
