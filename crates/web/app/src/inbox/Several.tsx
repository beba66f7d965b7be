import { Button, Group, Modal, Stack, Text, Textarea } from "@mantine/core";
import { type FormEvent, useState } from "react";
import { type ApiError, call, type Schemas } from "../api/client";
import { newKey, queries } from "../api/hooks";
import classes from "../requests/request.module.css";
import { humanize, sentence } from "../ui/format";
import { Money } from "../ui/Money";
import { To } from "../ui/Page";
import { Status } from "../ui/Status";

/** The tasks are as the list showed them, so each decision names the revision that was seen. */
export interface Batch {
  verdict: "approve" | "reject";
  tasks: Schemas["Task"][];
}

interface SeveralProps {
  batch: Batch;
  onDecided: () => void;
  onClose: () => void;
}

export function Several({ batch: { verdict, tasks }, onDecided, onClose }: SeveralProps) {
  const [phase, setPhase] = useState<"asking" | "sending" | "done">("asking");
  const [results, setResults] = useState<Record<string, ApiError | null>>({});
  const done = verdict === "approve" ? "approved" : "rejected";

  async function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const reason = String(new FormData(event.currentTarget).get("reason")).trim() || undefined;
    setPhase("sending");
    for (const { id, request } of tasks) {
      const input = { id, body: { revision: request!.revision, reason } };
      const result = await call("post", `/tasks/{id}/${verdict}`, input, { key: newKey() }).then(
        () => null,
        (error: ApiError) => error,
      );
      setResults(known => ({ ...known, [id]: result }));
    }
    setPhase("done");
    onDecided();
    void queries.invalidateQueries();
  }

  const title =
    phase === "done"
      ? `${Object.values(results).filter(error => !error).length} of ${tasks.length} ${done}`
      : `${humanize(verdict)} ${tasks.length} ${tasks.length > 1 ? "requests" : "request"}`;
  return (
    <Modal opened onClose={() => phase !== "sending" && onClose()} title={title} size="lg">
      <form onSubmit={send} className={classes.sheet}>
        <Stack>
          <Stack component="ul" gap="xs" m={0} p={0} aria-live="polite">
            {tasks.map(task => (
              <Line key={task.id} task={task} done={done} result={results[task.id]} />
            ))}
          </Stack>
          {phase !== "done" && (
            <Textarea
              name="reason"
              label={verdict === "reject" ? "Reason" : "Comment"}
              description="It goes with each. Each is checked by itself, and a refusal does not stop the others."
              required={verdict === "reject"}
              data-autofocus={verdict === "reject" || undefined}
            />
          )}
          <Group justify="flex-end">
            <Button variant="default" disabled={phase === "sending"} onClick={onClose}>
              {phase === "done" ? "Done" : "Back"}
            </Button>
            {phase !== "done" && (
              <Button type="submit" color={verdict === "reject" ? "red" : undefined} loading={phase === "sending"}>
                {humanize(verdict)}
              </Button>
            )}
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

function Line({ task, done, result }: { task: Schemas["Task"]; done: string; result: ApiError | null | undefined }) {
  const { documentId, revision, amount } = task.request!;
  const reasons = result?.problem?.reasons.map(reason => sentence(reason.message)).join(" ");
  return (
    <Group component="li" gap="sm" wrap="nowrap" align="flex-start" justify="space-between">
      <Stack gap={0} miw={0}>
        <Text size="sm" fw={500}>
          {task.summary ?? task.name}
        </Text>
        <Text size="xs" c="dimmed">
          {documentId} · revision {revision}
        </Text>
        {result && (
          <Text size="sm" c="red">
            {reasons ?? "There was no answer, so it may or may not have been recorded."}{" "}
            <To href={`/tasks/${task.id}`}>Open it</To>
          </Text>
        )}
      </Stack>
      <Stack gap={2} align="flex-end" fz="sm" flex="none">
        {amount && <Money value={amount} />}
        {result !== undefined && <Status value={result ? "failed" : done} />}
      </Stack>
    </Group>
  );
}
