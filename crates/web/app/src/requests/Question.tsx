import { Alert, Stack, Text, Textarea } from "@mantine/core";
import { IconMessageQuestion } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { Person } from "../ui/Person";
import { useRemarks } from "./Conversation";
import type { Dossier } from "./dossier";
import classes from "./request.module.css";

/** The open question at a step, which a maker answers. */
export function Question({ dossier, step }: { dossier: Dossier; step: Schemas["Step"] }) {
  const answer = useWrite("post", "/tasks/{id}/answer", "Your answer has been sent.");
  const question = useRemarks(dossier).items?.findLast(
    ({ type, step: key }) => type === "task.asked" && key === step.key,
  );
  const text = question && (
    <Text size="sm" className={classes.remark}>
      <Person id={question.actor} />: {question.text}
    </Text>
  );
  const { isMaker } = dossier.outline;
  return (
    <Alert
      color="blue"
      icon={<IconMessageQuestion />}
      title={isMaker ? "A question waits for your answer" : "A question waits for the requester's answer"}
    >
      <Stack gap="xs" align="flex-start">
        {text}
        {isMaker && (
          <Act
            label="Answer"
            about={text}
            button={{ variant: "filled" }}
            run={({ reason }) => answer.mutateAsync({ id: step.task, body: { reason } })}
          >
            <Textarea name="reason" label="Your answer" required rows={3} data-autofocus className={classes.sheet} />
          </Act>
        )}
      </Stack>
    </Alert>
  );
}
