import { Group, Switch } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList, useWrite } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { useFilters } from "../ui/filters";
import { formatMoney, humanize, isPast } from "../ui/format";
import { Listed } from "../ui/Listed";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { Delegate } from "./Delegate";

type Delegation = Schemas["Delegation"];

const stateOf = ({ revoked, from, until, givenAt }: Delegation) =>
  revoked ? "revoked" : isPast(until) ? "ended" : from <= givenAt || isPast(from) ? "active" : "planned";

function boundsOf({ definitions, scope, limit, actions }: Delegation) {
  const bounds = [...definitions, scope, limit && `Up to ${formatMoney(limit)}`, actions.map(humanize).join(" or ")];
  return bounds.filter(Boolean).join(" · ") || "Everything";
}

export function Delegations() {
  const [{ ended }, setFilters] = useFilters();
  const list = useList("/delegations", { query: { ended: ended ? undefined : false } });
  const actions = (
    <Group>
      <Switch
        label="Show ended ones"
        checked={Boolean(ended)}
        onChange={({ target }) => setFilters({ ended: target.checked ? "shown" : undefined })}
      />
      <Delegate />
    </Group>
  );
  return (
    <Section title="Delegations" actions={actions}>
      <Listed list={list} empty="Nobody decides for you, and you decide for nobody.">
        {items => (
          <Rows
            label="Delegations"
            items={items}
            keyOf={it => it.id}
            columns={[
              {
                title: "Who",
                cell: it => (
                  <>
                    <Person id={it.to} /> for <Person id={it.holder} />
                  </>
                ),
              },
              { title: "From", cell: it => <When time={it.from} /> },
              { title: "Until", cell: it => <When time={it.until} /> },
              { title: "Covers", cell: boundsOf },
              { title: "Approved by", cell: it => (it.approvedBy ? <Person id={it.approvedBy} /> : "–") },
              { title: "State", cell: it => <Status value={stateOf(it)} /> },
              {
                title: "Actions",
                bare: true,
                cell: it => !it.revoked && !isPast(it.until) && <Actions delegation={it} />,
              },
            ]}
          />
        )}
      </Listed>
    </Section>
  );
}

function Actions({ delegation: { id, holder, to, approvedBy } }: { delegation: Delegation }) {
  const me = useMe();
  const revoke = useWrite("post", "/delegations/{id}/revoke", "The delegation has ended.");
  const approve = useWrite("post", "/delegations/{id}/approve", "The delegation is approved.");
  const isParty = me.id === holder || me.id === to;
  const button = { size: "xs" };
  return (
    <Group gap="xs" justify="flex-end" wrap="nowrap">
      {!isParty && !approvedBy && (hasRole(me, "operator") || !hasRole(me, "auditor", "admin")) && (
        <Act
          label="Approve"
          title="Approve the delegation"
          about="It then also counts for the approvals that accept only an approved delegation."
          button={button}
          run={() => approve.mutateAsync({ id })}
        />
      )}
      {(isParty || hasRole(me, "operator", "admin")) && (
        <Act
          label="End now"
          title="End the delegation"
          about="Decisions that have been made under it still stand."
          danger
          button={button}
          run={() => revoke.mutateAsync({ id })}
        />
      )}
    </Group>
  );
}
