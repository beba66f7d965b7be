import { Code, Radio, Stack, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useMe } from "../shell/session";
import { Facts } from "../ui/Facts";
import { formatMoney, humanize } from "../ui/format";
import { Money } from "../ui/Money";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { When } from "../ui/When";

interface AuthorityProps {
  options: Schemas["ApprovalOptions"];
  holder?: string;
  actFor: (holder: string) => void;
}

/** Why the task came to the reader, and what their decision would rest on. */
export function Authority({ options: { authority, rule, actsFor }, holder, actFor }: AuthorityProps) {
  const me = useMe();
  const hasChoice = actsFor.length > 1 || (!authority && actsFor.length > 0);
  if (!authority && !hasChoice) return null;
  const { grant, rate, delegation } = authority ?? {};
  return (
    <Section title="Why it came to you">
      {authority && (
        <Text size="sm">
          {authority.holder === me.id ? (
            `You are ${grounds(authority)}.`
          ) : (
            <>
              You stand in for <Person id={authority.holder} />, who is {authority.substitute && "absent and "}
              {grounds(authority)}.
            </>
          )}
        </Text>
      )}
      <Facts
        of={[
          ["Rule", rule && <Code style={{ overflowWrap: "anywhere" }}>{rule}</Code>],
          ["Scope", grant && [grant.scope ?? "All units", grant.commodity].filter(Boolean).join(", ")],
          ["Limit", grant && (grant.limit ? <Money value={grant.limit} /> : "None")],
          ["Rate", rate && `1 ${rate.from} = ${rate.rate} ${rate.to}`],
          ["Delegated until", delegation && <When time={delegation.until} />],
          ["Delegated up to", delegation?.limit && formatMoney(delegation.limit)],
        ]}
      />
      {hasChoice && (
        <Radio.Group label="Act as" value={holder ?? authority?.holder ?? null} onChange={actFor}>
          <Stack gap="xs" mt={4}>
            {actsFor.map(id => (
              <Radio key={id} value={id} label={id === me.id ? "Myself" : <Person id={id} />} />
            ))}
          </Stack>
        </Radio.Group>
      )}
    </Section>
  );
}

function grounds({ candidate, appointed }: Schemas["ActingAuthority"]) {
  if (appointed) return "appointed to this step by hand";
  if ("role" in candidate) return `a holder of the role ${humanize(candidate.role)}`;
  return "group" in candidate ? `in the group ${humanize(candidate.group)}` : "named by this step's rules";
}
