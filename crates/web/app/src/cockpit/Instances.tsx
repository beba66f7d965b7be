import { Group } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { formatDuration } from "../ui/format";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";

type Instance = Schemas["Instance"];

const STATES = ["active", "suspended", "completed", "cancelled"] as const;

export const labelOf = ({ businessKey, id }: Instance) => businessKey || `Instance ${id.slice(0, 18)}`;

export const took = ({ startedAt, endedAt }: { startedAt: string; endedAt?: string | null }) =>
  endedAt && (endedAt === startedAt ? "No time" : formatDuration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000));

const PROCESS: Column<Instance> = {
  title: "Process",
  cell: ({ definition, name, process, version }) => (
    <To href={`/cockpit/definitions/${definition}`}>
      {name || process}, version {version}
    </To>
  ),
};

/** Of one version, or of all processes. */
export function Instances({ definition }: { definition?: string }) {
  const [filters] = useFilters();
  const query = { definition, businessKey: filters.key, state: STATES.find(state => state === filters.state) };
  const instances = useList("/instances", { query });
  const columns: Column<Instance>[] = [
    { title: "Instance", cell: instance => <To href={`/cockpit/instances/${instance.id}`}>{labelOf(instance)}</To> },
    ...(definition ? [] : [PROCESS]),
    { title: "State", cell: ({ state }) => <Status value={state} /> },
    { title: "Started", cell: ({ startedAt }) => <When time={startedAt} /> },
    { title: "Took", right: true, cell: took },
  ];
  return (
    <>
      <Group gap="xs">
        <TextFilter name="key" label="Exact business key" />
        <ChoiceFilter name="state" any="Any state" choices={STATES} />
      </Group>
      <Listed
        list={instances}
        empty={query.businessKey || query.state ? "No instance matches." : "None has started yet."}
      >
        {items => <Rows label="Instances" items={items} columns={columns} keyOf={({ id }) => id} />}
      </Listed>
    </>
  );
}
