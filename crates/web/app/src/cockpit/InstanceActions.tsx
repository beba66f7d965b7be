import { Button, Checkbox, NativeSelect, Stack, Textarea } from "@mantine/core";
import { Link } from "wouter";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { nameIn, type Outline, useVersions } from "./outline";
import { readVariables, VariablesInput } from "./VariablesInput";

interface Props {
  instance: Schemas["InstanceDetail"];
  outline: Outline;
}

const FORCE = <Checkbox name="force" label="Run no listeners or parameter mappings" />;

export function InstanceActions({ instance, outline }: Props) {
  const { id } = instance;
  const isSuspended = instance.state === "suspended";
  const toggle = useWrite("post", isSuspended ? "/instances/{id}/resume" : "/instances/{id}/suspend");
  const cancel = useWrite("post", "/instances/{id}/cancel", "The instance is cancelled.");
  const versions = useVersions(outline) ?? [];
  return (
    <>
      <Modify instance={instance} outline={outline} />
      {versions.length > 1 && (
        <Button variant="default" component={Link} href={`/cockpit/definitions/${outline.id}/migrate?instance=${id}`}>
          Migrate
        </Button>
      )}
      <Act
        key={instance.state}
        label={isSuspended ? "Resume" : "Suspend"}
        about={
          isSuspended ? "Its tasks, timers and jobs go on." : "Its tasks, timers and jobs wait until you resume it."
        }
        run={() => toggle.mutateAsync({ id })}
      />
      <Act
        label="Cancel instance"
        danger
        about="It ends where it stands, with the instances that it has called. This cannot be undone."
        run={({ reason, force }) => cancel.mutateAsync({ id, body: { reason, force: Boolean(force) } })}
      >
        <Textarea name="reason" label="Reason" data-autofocus />
        {FORCE}
      </Act>
    </>
  );
}

function Modify({ instance: { id, activities }, outline }: Props) {
  const modify = useWrite("post", "/instances/{id}/modify", "The instance is modified.");
  const places = outline.elements.map(({ id }) => ({ value: id, label: nameIn(outline, id) }));
  return (
    <Act
      label="Modify"
      title="Modify the instance"
      about="Move it on, or back. Either all of this happens, or none of it."
      run={({ start, variables, reason, force }, form) => {
        const changes = { startBefore: start ? [start] : [], cancel: form.getAll("cancel") as string[] };
        const body = { ...changes, variables: readVariables(variables), reason, force: Boolean(force) };
        return modify.mutateAsync({ id, body });
      }}
    >
      <NativeSelect name="start" label="Start at" data={[{ value: "", label: "Start nothing" }, ...places]} />
      <Stack gap="xs">
        {activities.map(({ id, element }) => (
          <Checkbox key={id} name="cancel" value={id} label={`Cancel “${nameIn(outline, element)}”`} />
        ))}
      </Stack>
      <VariablesInput description="Set as the element starts. Optional, as JSON." />
      <Textarea name="reason" label="Reason" description="For the operation log." />
      {FORCE}
    </Act>
  );
}
