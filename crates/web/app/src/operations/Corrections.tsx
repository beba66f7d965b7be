import { Group, NativeSelect, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { humanize } from "../ui/format";
import { PersonInput } from "../ui/Person";
import { chosenFile, OneFile, Reason } from "./inputs";

const PROPOSED = "It waits for a second operator.";

export function Corrections({
  request,
  remedies,
}: {
  request: Schemas["RequestDetail"];
  remedies: Schemas["Remedies"];
}) {
  const { id } = request;
  const reassign = useWrite("post", "/tasks/{id}/reassign", "The task is reassigned.");
  const retry = useWrite("post", "/tasks/{id}/retry", "The step is open afresh.");
  const fail = useWrite("post", "/tasks/{id}/fail", "The step is given up.");
  const attach = useWrite("post", "/requests/{id}/evidence", "The evidence is attached.");
  const reopen = useWrite("post", "/requests/{id}/reopen", PROPOSED);
  const move = useWrite("post", "/requests/{id}/move", PROPOSED);
  const seats = request.steps.flatMap(step =>
    step.seats.filter(seat => seat.open).map(seat => ({ ...seat, step: step.key })),
  );
  const services = seats.filter(seat => seat.kind === "service");
  const approvals = seats.filter(seat => seat.kind !== "service");
  return (
    <>
      <Text size="sm" c="dimmed">
        Each needs a reason, and goes on the record in your name.
      </Text>
      <Group gap="xs">
        {approvals.length > 0 && (
          <Act
            label="Reassign"
            about="The task becomes this person's alone. They need the step's role, and must pass every other check."
            run={({ task, to, from, reason = "" }) => {
              if (!to) throw new Error("choose who gets the task");
              return reassign.mutateAsync({ id: task, body: { to, from, reason } });
            }}
          >
            <TaskInput seats={approvals} />
            <PersonInput name="to" label="To" required />
            <PersonInput name="from" label="Whose vote moves" description="Only in a quorum." clearable />
            <Reason data-autofocus={undefined} />
          </Act>
        )}
        {services.length > 0 && (
          <>
            <Act
              label="Retry the service step"
              about="It opens afresh, with a new timeout."
              run={({ task, reason }) => retry.mutateAsync({ id: task, body: { reason } })}
            >
              <TaskInput seats={services} />
              <Reason />
            </Act>
            <Act
              label="Fail the service step"
              danger
              about="The request goes on as after a timeout or a rejection. Where its definition has no way for that, it is rejected."
              run={({ task, reason }) => fail.mutateAsync({ id: task, body: { reason } })}
            >
              <TaskInput seats={services} />
              <Reason />
            </Act>
          </>
        )}
        {remedies.reopen.length > 0 && (
          <Act
            label="Reopen a step"
            about="Voids the decisions from that step on, once a second operator confirms."
            run={({ step = "", reason = "" }) => reopen.mutateAsync({ id, body: { step, reason } })}
          >
            <NativeSelect
              name="step"
              label="Step"
              data={remedies.reopen.map(({ key, name }) => ({ value: key, label: name ?? humanize(key) }))}
            />
            <Reason />
          </Act>
        )}
        {remedies.move && (
          <Act
            label="Move to the current version"
            about={`It runs under version ${request.definitionVersion}. Once a second operator confirms, it is routed again, and keeps the decisions that carry over.`}
            run={({ reason }) => move.mutateAsync({ id, body: { reason } })}
          >
            <Reason />
          </Act>
        )}
        <Act
          label="Attach evidence"
          about="Adds a file to the record. No approval covers it."
          run={async ({ reason = "" }, form) =>
            attach.mutateAsync({ id, body: { file: await chosenFile(form), reason } })
          }
        >
          <OneFile />
          <Reason />
        </Act>
      </Group>
    </>
  );
}

function TaskInput({ seats }: { seats: (Schemas["Seat"] & { step: string })[] }) {
  const blockedFirst = seats.toSorted((one, other) => Number(!one.blocked) - Number(!other.blocked));
  const data = blockedFirst.map(seat => ({
    value: seat.task,
    label: [humanize(seat.step), seat.for && `for ${seat.for}`, seat.blocked && "(blocked)"].filter(Boolean).join(" "),
  }));
  return <NativeSelect name="task" label="Step" data={data} />;
}
