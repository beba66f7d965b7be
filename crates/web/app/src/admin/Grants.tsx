import { Autocomplete, Group, TextInput } from "@mantine/core";
import { call, type Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { writeJson } from "../api/json";
import { describeGrant } from "../audit/words";
import { readDecimal } from "../forms/decimal";
import { ActDialog, type Fields } from "../ui/Act";
import { Money } from "../ui/Money";
import { Section } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { useMerge } from "./directory";
import { AdminAct, Edit, type Editing, IN_ROW, SMALL } from "./Edit";
import { UnitInput } from "./inputs";
import { Portion } from "./Portion";

type Grant = Schemas["Grant"];

const BUILT_IN = ["admin", "operator", "auditor", "worker"];

export const GRANT_COLUMNS: Column<Grant>[] = [
  { title: "Role", cell: grant => <span style={{ fontWeight: 500 }}>{grant.role}</span> },
  { title: "Scope", cell: grant => grant.scope ?? "Everywhere" },
  { title: "Commodity", cell: grant => grant.commodity ?? "Any" },
  { title: "Limit", right: true, cell: grant => (grant.limit ? <Money value={grant.limit} /> : "No limit") },
];

/** The server replaces the roles whole, so they are read again just before one is exchanged. */
function useExchange(id: string) {
  const { merge } = useMerge();
  return async (before: Grant | undefined, after: Grant[]) => {
    const { roles = [] } = await call("get", "/users/{id}", { id });
    const place = before ? roles.findIndex(grant => writeJson(grant) === writeJson(before)) : roles.length;
    if (place < 0) throw new Error("somebody else has changed this role meanwhile");
    roles.splice(place, 1, ...after);
    return merge({ users: [{ id, roles }] });
  };
}

export function Grants({ user: { id, roles = [] } }: { user: Schemas["User"] }) {
  const exchange = useExchange(id);
  const dialog = (props: Editing<Grant>) => <GrantDialog user={id} {...props} />;
  const actions = (grant: Grant) => (
    <Group gap={4} justify="flex-end" wrap="nowrap">
      <Edit label="Change" button={IN_ROW} of={grant} dialog={dialog} />
      <AdminAct
        label="Remove"
        title="Remove the role"
        button={IN_ROW}
        danger
        about={`They lose ${describeGrant(grant)} at once.`}
        run={() => exchange(grant, [])}
      />
    </Group>
  );
  return (
    <Section title="Roles" actions={<Edit<Grant> label="Add a role" button={SMALL} dialog={dialog} />}>
      <Portion of={roles} empty="This user holds no role.">
        {items => (
          <Rows
            label="Roles"
            items={items}
            keyOf={grant => writeJson(grant)}
            columns={[...GRANT_COLUMNS, { title: "Actions", bare: true, cell: actions }]}
          />
        )}
      </Portion>
    </Section>
  );
}

function GrantDialog({ user, before, onClose }: Editing<Grant> & { user: string }) {
  const exchange = useExchange(user);
  const held = useList("/roles", { query: { limit: 200 } }, { live: false }).items?.map(({ grant }) => grant.role);
  const [amount, currency] = before?.limit?.split(" ") ?? [];

  function save({ role = "", scope, commodity, amount, currency }: Fields) {
    if (!amount !== !currency) throw new Error("give a limit together with its currency, or leave both blank");
    const limit = amount && `${readDecimal(amount)} ${currency?.toUpperCase()}`;
    return exchange(before, [{ role: role.trim(), scope, commodity, limit }]);
  }

  return (
    <ActDialog title={before ? "Change the role" : "Add a role"} confirm="Save" run={save} onClose={onClose}>
      <Autocomplete
        name="role"
        label="Role"
        required
        data={[...new Set([...(held ?? []), ...BUILT_IN])]}
        limit={20}
        defaultValue={before?.role}
      />
      <UnitInput
        name="scope"
        label="Scope"
        description="A unit, with those below it."
        placeholder="Everywhere"
        defaultValue={before?.scope}
      />
      <TextInput name="commodity" label="Commodity" placeholder="Any" defaultValue={before?.commodity} />
      <Group grow>
        <TextInput name="amount" label="Limit" placeholder="No limit" inputMode="decimal" defaultValue={amount} />
        <TextInput name="currency" label="Currency" maxLength={3} defaultValue={currency} />
      </Group>
    </ActDialog>
  );
}
