// What those who work on a case may change about it.

import { Group, NativeSelect } from "@mantine/core";
import { useWrite } from "../api/hooks";
import { Reason } from "../operations/inputs";
import { Act } from "../ui/Act";
import { PersonInput } from "../ui/Person";
import type { CaseProps } from "./CasePage";
import { DueInput, GroupInput, instant, PRIORITIES, SEVERITIES, words } from "./choices";

export const SMALL = { size: "xs" } as const;

export function OptionalComment() {
  return <Reason name="comment" label="Comment" required={false} rows={2} data-autofocus={undefined} />;
}

export function Manage({ item }: CaseProps) {
  const { id } = item;
  const assign = useWrite("post", "/cases/{id}/assign");
  const classify = useWrite("post", "/cases/{id}/classify");
  const reschedule = useWrite("post", "/cases/{id}/reschedule");
  const escalate = useWrite("post", "/cases/{id}/escalate");
  return (
    <Group gap="xs">
      <Act
        label="Assign"
        button={SMALL}
        run={({ owner, group, comment }) =>
          assign.mutateAsync({ id, body: { owner: owner ?? null, group: group ?? null, comment } })
        }
      >
        <PersonInput
          name="owner"
          label="Owner"
          placeholder="Nobody"
          defaultValue={item.owner}
          clearable
          clearButtonProps={{ "aria-label": "Clear the owner" }}
        />
        <GroupInput defaultValue={item.group ?? ""} />
        <OptionalComment />
      </Act>
      <Act label="Classify" button={SMALL} run={body => classify.mutateAsync({ id, body })}>
        <NativeSelect name="severity" label="Severity" data={words(SEVERITIES)} defaultValue={item.severity} />
        <NativeSelect name="priority" label="Priority" data={words(PRIORITIES)} defaultValue={item.priority} />
        <OptionalComment />
      </Act>
      <Act
        label="Reschedule"
        button={SMALL}
        about="Its escalations start again from the new deadline."
        run={({ dueAt = "", reason }) => reschedule.mutateAsync({ id, body: { dueAt: instant(dueAt), reason } })}
      >
        <DueInput required />
        <Reason data-autofocus={undefined} />
      </Act>
      <Act
        label="Escalate"
        button={SMALL}
        about={`Brings in a person or a group.${item.nextEscalationAt ? " With neither, its next planned escalation fires now." : ""}`}
        run={({ user, group, comment }) => {
          if (user && group) throw new Error("choose a person or a group, not both");
          return escalate.mutateAsync({ id, body: { to: user ? { user } : group ? { group } : undefined, comment } });
        }}
      >
        <PersonInput name="user" label="Person" />
        <GroupInput />
        <OptionalComment />
      </Act>
    </Group>
  );
}

export function RootCause({ item: { id, rootCause } }: CaseProps) {
  const give = useWrite("post", "/cases/{id}/root-cause");
  return (
    <Act label="Record the root cause" button={SMALL} run={body => give.mutateAsync({ id, body })}>
      <Reason name="rootCause" label="Root cause" defaultValue={rootCause ?? ""} />
    </Act>
  );
}
