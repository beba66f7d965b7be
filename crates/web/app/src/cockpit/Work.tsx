// The open incidents and the jobs of an instance or a version.

import { Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet, useList, useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { humanize } from "../ui/format";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { When } from "../ui/When";
import { labelOf } from "./Instances";
import { nameIn, type Outline, useMayOperate } from "./outline";

interface Props {
  outline: Outline;
  /** Without it, those of the whole version. */
  instance?: string;
}

const within = ({ outline, instance }: Props) => ({ query: instance ? { instance } : { definition: outline.id } });

export function InstanceLink({ id }: { id: string }) {
  const { data } = useGet("/instances/{id}", { id }, { live: false });
  return <To href={`/cockpit/instances/${id}`}>{data ? labelOf(data) : "Instance"}</To>;
}

function whereOf(props: Props): Column<{ element: string; instance?: string | null }>[] {
  const element = { title: "Element", cell: ({ element }: { element: string }) => nameIn(props.outline, element) };
  if (props.instance) return [element];
  return [
    { title: "Instance", cell: ({ instance }) => (instance ? <InstanceLink id={instance} /> : "Start") },
    element,
  ];
}

const Message = ({ text }: { text?: string | null }) =>
  text && (
    <Text size="sm" style={{ overflowWrap: "anywhere" }}>
      {text}
    </Text>
  );

export function Incidents(props: Props) {
  const incidents = useList("/incidents", within(props));
  const mayOperate = useMayOperate();
  const columns: Column<Schemas["Incident"]>[] = [
    ...whereOf(props),
    { title: "Error", cell: ({ message }) => <Message text={message} /> },
    { title: "Since", cell: ({ createdAt }) => <When time={createdAt} relative /> },
    { title: "Actions", bare: true, cell: incident => mayOperate && <Retry incident={incident} /> },
  ];
  return (
    <Listed list={incidents} empty="No incident is open.">
      {items => <Rows label="Incidents" items={items} columns={columns} keyOf={({ id }) => id} />}
    </Listed>
  );
}

function Retry({ incident: { job, externalTask } }: { incident: Schemas["Incident"] }) {
  const retry = useWrite(
    "post",
    job ? "/jobs/{id}/retries" : "/external-tasks/{id}/retries",
    "It will be tried again.",
  );
  const id = job ?? externalTask;
  return (
    id && (
      <Act
        label="Retry"
        button={{ size: "xs" }}
        about="The work gets one more attempt. If that fails, a new incident is raised."
        run={() => retry.mutateAsync({ id, body: { retries: 1 } })}
      />
    )
  );
}

export function Jobs(props: Props) {
  const jobs = useList("/jobs", within(props));
  const columns: Column<Schemas["Job"]>[] = [
    ...whereOf(props),
    { title: "Kind", cell: ({ kind }) => humanize(kind) },
    { title: "Due", cell: ({ dueAt }) => <When time={dueAt} /> },
    { title: "Attempts left", right: true, cell: ({ retries }) => retries },
    { title: "Last error", cell: ({ error }) => <Message text={error} /> },
  ];
  return (
    <Listed list={jobs} empty="No timer or other job is waiting.">
      {items => <Rows label="Jobs" items={items} columns={columns} keyOf={({ id }) => id} />}
    </Listed>
  );
}
