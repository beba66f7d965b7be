import { ActionIcon, Box, Group, Text } from "@mantine/core";
import { useSet } from "@mantine/hooks";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { describe } from "../audit/words";
import { TextFilter, useFilters } from "../ui/filters";
import { humanize } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Person } from "../ui/Person";
import { Rows } from "../ui/Rows";
import { AdminPage } from "./AdminPage";
import { useDirectory } from "./directory";
import { Edit, type Editing, IN_ROW, PRIMARY } from "./Edit";
import { Portion } from "./Portion";
import { UnitDialog } from "./UnitDialog";

type Unit = Schemas["Unit"];
type Branch = { unit: Unit; depth: number };

/** A larger tree starts out folded. */
const MOST_UNFOLDED = 100;

const dialog = (props: Editing<Unit>) => <UnitDialog {...props} />;

export function Units() {
  const directory = useDirectory();
  return (
    <AdminPage
      about="A unit takes a calendar or parameter that it lacks from the nearest one above it."
      actions={<Edit<Unit> label="New unit" button={PRIMARY} dialog={dialog} />}
    >
      <Group>
        <TextFilter name="search" label="Name or id" />
      </Group>
      <Loaded query={directory}>{({ units = [] }) => <Tree units={units} />}</Loaded>
    </AdminPage>
  );
}

function Tree({ units }: { units: Unit[] }) {
  const [{ search = "" }] = useFilters();
  const toggled = useSet<string>();
  const below = new Map<string | null, Unit[]>();
  for (const unit of units) {
    const parent = unit.parent ?? null;
    if (!below.get(parent)?.push(unit)) below.set(parent, [unit]);
  }
  const isOpen = (id: string) => Boolean(search) || toggled.has(id) === units.length > MOST_UNFOLDED;
  const matches = ({ id, name }: Unit) => `${id} ${name ?? ""}`.toLowerCase().includes(search.toLowerCase());
  const branches = (parent: string | null, depth: number): Branch[] =>
    (below.get(parent) ?? []).flatMap(unit => {
      const inner = isOpen(unit.id) ? branches(unit.id, depth + 1) : [];
      return inner.length || matches(unit) ? [{ unit, depth }, ...inner] : [];
    });

  const named = ({ unit: { id, name }, depth }: Branch) => (
    <Group gap={6} wrap="nowrap" pl={Math.min(depth, 8) * 20}>
      {below.has(id) && !search ? (
        <ActionIcon
          size={24}
          variant="subtle"
          color="gray"
          aria-label={`Units below ${name ?? id}`}
          aria-expanded={isOpen(id)}
          onClick={() => toggled.delete(id) || toggled.add(id)}
        >
          {isOpen(id) ? <IconChevronDown size={16} /> : <IconChevronRight size={16} />}
        </ActionIcon>
      ) : (
        <Box w={24} flex="none" />
      )}
      <Text size="sm" fw={500}>
        {name ?? id}
      </Text>
    </Group>
  );

  return (
    <Portion of={branches(null, 0)} empty={search ? "No unit matches." : "There are no units yet."}>
      {items => (
        <Rows
          label="Units"
          items={items}
          keyOf={({ unit }) => unit.id}
          columns={[
            { title: "Unit", cell: named },
            { title: "Id", cell: ({ unit }) => unit.id },
            { title: "Kind", cell: ({ unit }) => (unit.kind ? humanize(unit.kind) : "–") },
            { title: "Owner", cell: ({ unit }) => (unit.owner ? <Person id={unit.owner} /> : "–") },
            { title: "Calendar", cell: ({ unit }) => unit.calendar ?? "–" },
            { title: "Parameters", cell: ({ unit }) => describe(unit.parameters) || "–" },
            {
              title: "Actions",
              bare: true,
              cell: ({ unit }) => <Edit label="Edit" button={IN_ROW} of={unit} dialog={dialog} />,
            },
          ]}
        />
      )}
    </Portion>
  );
}
