import { Group } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { Export } from "../ui/Export";
import { TextFilter, useFilters } from "../ui/filters";
import { formatDay, formatMoney } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Person } from "../ui/Person";
import { Rows } from "../ui/Rows";
import { When } from "../ui/When";
import { AuditPage } from "./AuditPage";
import { DayFilter, PersonFilter } from "./filters";
import { describeGrant } from "./words";

/** In words, which may stand before and after another user. */
function inWords(power: Schemas["Power"]): [string, string?, string?] {
  if ("grant" in power) return [`Role ${describeGrant(power.grant)}`];
  if ("group" in power) return [`Member of ${power.group}`];
  if ("ownerOf" in power) return [`Owner of ${power.ownerOf}`];
  if ("managerOf" in power) return ["Manager of ", power.managerOf];
  if ("substituteFor" in power) return ["Substitute for ", power.substituteFor];
  const { holder, scope, limit, definitions, actions } = power.delegation;
  const bounds = [
    scope && ` in ${scope}`,
    definitions.length && ` for ${definitions.join(", ")}`,
    actions.length && ` to ${actions.join(", ")}`,
    limit && ` up to ${formatMoney(limit)}`,
  ];
  return ["Delegate of ", holder, bounds.filter(Boolean).join("")];
}

function Power({ of }: { of: Schemas["Power"] }) {
  const [before, user, after] = inWords(of);
  return (
    <>
      {before}
      {user && <Person id={user} />}
      {after}
    </>
  );
}

export function Authority() {
  const [{ on, user, role, unit }] = useFilters();
  const input = { query: { on, user, role, unit } };
  const holdings = useList("/directory/authority", input, { live: false });
  return (
    <AuditPage
      about={
        on
          ? `Who held what authority at any time on ${formatDay(on)}.`
          : "Who holds what authority now. Choose a day to look back."
      }
      actions={
        <Export
          name="authority"
          path="/directory/authority"
          input={input}
          columns={{
            User: it => it.user,
            Held: it => inWords(it.holds).join(""),
            From: it => it.from,
            Until: it => it.until,
          }}
        />
      }
    >
      <Group gap="xs">
        <DayFilter name="on" label="Day" />
        <PersonFilter name="user" any="Anybody" />
        <TextFilter name="role" label="Role" />
        <TextFilter name="unit" label="Unit" />
      </Group>
      <Listed list={holdings} empty="Nobody held such authority then.">
        {items => (
          <Rows
            label="Authority"
            items={items}
            keyOf={(_, index) => index}
            columns={[
              { title: "Who", cell: it => <Person id={it.user} /> },
              { title: "Held", cell: it => <Power of={it.holds} /> },
              { title: "From", cell: it => <When time={it.from} /> },
              { title: "Until", cell: it => <When time={it.until} /> },
            ]}
          />
        )}
      </Listed>
    </AuditPage>
  );
}
