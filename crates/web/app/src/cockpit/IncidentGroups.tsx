import { Badge, Group, NumberInput, Text } from "@mantine/core";
import { useLocation } from "wouter";
import type { Schemas } from "../api/client";
import { useList, useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { When } from "../ui/When";
import { IncidentCount } from "./Definitions";
import { counted, nameIn, titleOf, useMayOperate, useOutline } from "./outline";

type IncidentGroup = Schemas["IncidentGroup"];

export function IncidentGroups() {
  const groups = useList("/incident-groups");
  const mayOperate = useMayOperate();
  return (
    <Listed list={groups} empty="No incident is open.">
      {items => (
        <Rows
          label="Incidents by cause"
          items={items}
          keyOf={({ id, type }) => id + type}
          columns={[
            { title: "Cause", cell: group => <Cause group={group} /> },
            { title: "Incidents", right: true, cell: ({ count }) => <IncidentCount count={count} /> },
            { title: "First", cell: ({ firstAt }) => <When time={firstAt} relative /> },
            { title: "Last", cell: ({ lastAt }) => <When time={lastAt} relative /> },
            { title: "Actions", bare: true, cell: group => mayOperate && <Remedies group={group} /> },
          ]}
        />
      )}
    </Listed>
  );
}

function Cause({ group }: { group: IncidentGroup }) {
  const { data: outline } = useOutline(group.definition);
  return (
    <>
      <Group gap="xs">
        <To href={`/cockpit/definitions/${group.definition}?tab=incidents`}>
          {nameIn(outline, group.element)} · {outline ? titleOf(outline) : group.process}, version {group.version}
        </To>
        {group.paused && <Badge color="orange">Paused</Badge>}
      </Group>
      <Text size="sm" lineClamp={3}>
        {group.message}
      </Text>
    </>
  );
}

function Remedies({ group: { id, type, count, paused } }: { group: IncidentGroup }) {
  const [, navigate] = useLocation();
  const retry = useWrite("post", "/incident-groups/{id}/retry");
  const pause = useWrite("post", "/incident-groups/{id}/pause", "The element is paused.");
  const resume = useWrite("post", "/incident-groups/{id}/resume", "The element runs again.");
  if (type !== "failedJob" && type !== "failedExternalTask") return null;
  return (
    <Group gap="xs" justify="flex-end" wrap="nowrap">
      <Act
        label={paused ? "Resume" : "Pause"}
        button={{ size: "xs" }}
        about={
          paused
            ? "The work at this element runs again."
            : "The work at this element is held back, with all that is still to come, until you resume it."
        }
        run={() => (paused ? resume : pause).mutateAsync({ id })}
      />
      <Act
        label="Retry all"
        button={{ size: "xs" }}
        about={`This gives new attempts to the work behind ${counted(count, "incident")}.`}
        run={async ({ retries, perSecond }) => {
          const batch = await retry.mutateAsync({
            id,
            body: { retries: Number(retries), perSecond: Number(perSecond) },
          });
          navigate(`/cockpit/batches/${batch.id}`);
        }}
      >
        <NumberInput name="retries" label="Attempts for each" defaultValue={1} {...WHOLE} />
        <NumberInput name="perSecond" label="At most, each second" defaultValue={50} {...WHOLE} />
      </Act>
    </Group>
  );
}

const WHOLE = { min: 1, allowDecimal: false, required: true, hideControls: true };
