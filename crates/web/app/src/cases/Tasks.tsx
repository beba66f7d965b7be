import { Group, Text, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Reason } from "../operations/inputs";
import { useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Section, To } from "../ui/Page";
import { PersonInput } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import type { CaseProps } from "./CasePage";
import { DueInput, GroupInput, instant, Taker } from "./choices";
import { SMALL } from "./Manage";

export function Tasks({ item: { id, tasks }, rights }: CaseProps) {
  const add = useWrite("post", "/cases/{id}/tasks");
  return (
    <Section
      title="Tasks"
      actions={
        rights?.manage && (
          <Act
            label="Add a task"
            button={SMALL}
            about="It goes to the inbox of its assignee or its group."
            run={({ dueAt, ...others }) => add.mutateAsync({ id, body: { ...others, dueAt: dueAt && instant(dueAt) } })}
          >
            <TextInput name="title" label="Title" required maxLength={255} data-autofocus />
            <PersonInput name="assignee" label="Assignee" />
            <GroupInput />
            <DueInput />
          </Act>
        )
      }
    >
      {tasks.length === 0 && (
        <Text size="sm" c="dimmed">
          It has no tasks.
        </Text>
      )}
      {tasks.map(task => (
        <Task key={task.id} task={task} mayCancel={Boolean(rights?.manage)} />
      ))}
    </Section>
  );
}

function Task({ task, mayCancel }: { task: Schemas["CaseTask"]; mayCancel: boolean }) {
  const { id, assignee, group, dueAt, endedAt, cancelled } = task;
  const me = useMe();
  const cancel = useWrite("post", "/tasks/{id}/cancel");
  const isMine = !endedAt && (assignee ? assignee === me.id : me.groups?.some(own => own === group));
  const title = task.title ?? "Erased";
  return (
    <Group justify="space-between" gap="xs">
      <div>
        {isMine ? (
          <To href={`/tasks/${id}`}>{title}</To>
        ) : (
          <Text size="sm" fw={500}>
            {title}
          </Text>
        )}
        <Text size="xs" c="dimmed">
          <Taker user={assignee} group={group} />
          {endedAt ? (
            <>
              , ended <When time={endedAt} relative />
            </>
          ) : (
            dueAt && (
              <>
                , due <When time={dueAt} relative />
              </>
            )
          )}
        </Text>
      </div>
      <Group gap="xs">
        <Status value={cancelled ? "cancelled" : endedAt ? "completed" : "open"} />
        {mayCancel && !endedAt && (
          <Act label="Cancel task" button={SMALL} danger about={title} run={body => cancel.mutateAsync({ id, body })}>
            <Reason />
          </Act>
        )}
      </Group>
    </Group>
  );
}
