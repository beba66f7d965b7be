import { Badge, Group, Stack, Text, Title } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { TextFilter, useFilters } from "../ui/filters";
import { formatNumber } from "../ui/format";
import { Empty } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { To } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { titleOf } from "./outline";

type Counted = Schemas["DefinitionLoad"];

export const IncidentCount = ({ count }: { count: number }) =>
  count ? <Badge color="red">{formatNumber(count)}</Badge> : "–";

const NAME: Column<Counted> = {
  title: "Name",
  cell: definition => (
    <>
      <To href={`/cockpit/definitions/${definition.id}`}>{titleOf(definition)}</To>
      <Text size="xs" c="dimmed">
        {[definition.key, definition.tenant].filter(Boolean).join(" · ")}
      </Text>
    </>
  ),
};
const LATEST: Column<Counted> = { title: "Latest version", right: true, cell: ({ version }) => version };
const running = (title: string): Column<Counted> => ({
  title,
  right: true,
  cell: ({ running }) => (running ? formatNumber(running) : "–"),
});
const INCIDENTS: Column<Counted> = {
  title: "Incidents",
  right: true,
  cell: ({ incidents }) => <IncidentCount count={incidents} />,
};

const FAMILIES = [
  { family: "process", title: "Processes", columns: [NAME, running("Running"), INCIDENTS, LATEST] },
  { family: "approval", title: "Approvals", columns: [NAME, running("Pending"), LATEST] },
  { family: "decision", title: "Decisions", columns: [NAME, LATEST] },
];

/** The latest version of each, with the counts of all its versions. Those with incidents come first. */
function summed(versions: Counted[]) {
  const byKey = new Map<string, Counted>();
  for (const version of versions) {
    const key = JSON.stringify([version.family, version.tenant, version.key]);
    const sum = byKey.get(key) ?? { ...version, running: 0, incidents: 0 };
    byKey.set(key, { ...sum, running: sum.running + version.running, incidents: sum.incidents + version.incidents });
  }
  return [...byKey.values()].sort((a, b) => b.incidents - a.incidents || titleOf(a).localeCompare(titleOf(b)));
}

export function Definitions() {
  const [{ search = "" }] = useFilters();
  const statistics = useGet("/statistics");
  const matches = (it: Counted) => `${it.name ?? ""} ${it.key}`.toLowerCase().includes(search.toLowerCase());
  return (
    <>
      <Group>
        <TextFilter name="search" label="Search definitions" />
      </Group>
      <Loaded query={statistics}>
        {({ definitions }) => {
          const found = summed(definitions).filter(matches);
          if (!found.length)
            return <Empty>{search ? "No definition has that name." : "Nothing is deployed yet."}</Empty>;
          return FAMILIES.map(({ family, title, columns }) => {
            const items = found.filter(definition => definition.family === family);
            return (
              items.length > 0 && (
                <Stack key={family} gap="xs">
                  <Title order={2}>{title}</Title>
                  <Rows label={title} items={items} columns={columns} keyOf={({ id }) => id} />
                </Stack>
              )
            );
          });
        }}
      </Loaded>
    </>
  );
}
