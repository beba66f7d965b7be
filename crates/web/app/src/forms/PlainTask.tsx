import { Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useState } from "react";
import { useLocation } from "wouter";
import { call, type Schemas } from "../api/client";
import { useGet, useWrite } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Facts } from "../ui/Facts";
import { Failure } from "../ui/Failure";
import { humanize, isPast } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section, To } from "../ui/Page";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import classes from "./forms.module.css";
import { ProcessForm } from "./ProcessForm";
import { useSending } from "./useSending";

type Task = Schemas["Task"];

/** The page of a task that is no approval: a process's, or a case's. */
export default function PlainTask({ task }: { task: Task }) {
  const me = useMe();
  const [claim, release] = [useWrite("post", "/tasks/{id}/claim"), useWrite("post", "/tasks/{id}/release")];
  const mayRelease =
    task.claimedBy && task.candidates.length > 0 && (task.claimedBy === me.id || hasRole(me, "admin", "operator"));
  const holding = task.claimedBy ? release : claim;
  return (
    <Page
      title={task.name}
      about={task.summary ?? task.instance?.businessKey}
      status={task.dueAt && isPast(task.dueAt) && <Status value="overdue" />}
      back={{ to: "/tasks", label: "Inbox" }}
      actions={
        (mayRelease || !task.claimedBy) && (
          <Button variant="default" loading={holding.isPending} onClick={() => holding.mutate({ id: task.id })}>
            {task.claimedBy ? "Release" : "Claim"}
          </Button>
        )
      }
    >
      <Failure error={(claim.submittedAt > release.submittedAt ? claim : release).error} />
      <div className={classes.beside}>
        <Section title="What to do">
          {task.description && (
            <Text size="sm" style={{ whiteSpace: "pre-line" }}>
              {task.description}
            </Text>
          )}
          {task.case ? <CaseWork key={task.id} id={task.id} /> : <ProcessWork key={task.id} id={task.id} />}
        </Section>
        <About task={task} />
      </div>
    </Page>
  );
}

function About({ task }: { task: Task }) {
  const mayInspect = hasRole(useMe(), "admin", "operator", "auditor", "worker");
  const offered = task.candidates.map((it, index) => (
    <div key={index}>{"user" in it ? <Person id={it.user} /> : humanize("group" in it ? it.group : it.role)}</div>
  ));
  const instance = !task.case && mayInspect && task.instance;
  return (
    <Section title="About this task">
      <Facts
        of={[
          ["Held by", task.claimedBy ? <Person id={task.claimedBy} /> : "Nobody yet"],
          ["Offered to", offered.length > 0 && offered],
          ["Created", <When time={task.createdAt} />],
          ["Due", task.dueAt && <When time={task.dueAt} />],
          ["Case", task.case && <To href={`/cases/${task.case}`}>Open the case</To>],
          ["Process", instance && <To href={`/cockpit/instances/${instance.id}`}>Open in the cockpit</To>],
        ]}
      />
    </Section>
  );
}

/** Leaves the page before anything is read again, because a completed task can no longer be read. */
function useCompletion(id: string, path: "/tasks/{id}/form" | "/tasks/{id}/complete") {
  const [, navigate] = useLocation();
  return async (variables: Record<string, unknown>) => {
    await call("post", path, { id, body: { variables } });
    navigate("/tasks");
    notifications.show({ message: "The task is done.", color: "teal", closeButtonProps: { "aria-label": "Dismiss" } });
  };
}

function ProcessWork({ id }: { id: string }) {
  const query = useGet("/tasks/{id}/form", { id }, { live: false });
  const complete = useCompletion(id, "/tasks/{id}/form");
  // A form starts from the values that it is given first, which must not be those of an earlier visit.
  const fresh = query.isFetchedAfterMount ? query : ({ ...query, data: undefined } as typeof query);
  return <Loaded query={fresh}>{form => <ProcessForm form={form} action="Complete" submit={complete} />}</Loaded>;
}

function CaseWork({ id }: { id: string }) {
  const [note, setNote] = useState("");
  const complete = useCompletion(id, "/tasks/{id}/complete");
  const { send, busy, error } = useSending();
  return (
    <Stack>
      <Textarea
        label="Note"
        description="It goes on the case's record."
        rows={3}
        value={note}
        onChange={({ target }) => setNote(target.value)}
      />
      <Failure error={error} />
      <Group>
        <Button loading={Boolean(busy)} onClick={() => send("submit", () => complete(note.trim() ? { note } : {}))}>
          Complete
        </Button>
      </Group>
    </Stack>
  );
}
