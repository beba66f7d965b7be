import { Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { type FormEvent, useState } from "react";
import { useList, useWrite } from "../api/hooks";
import { Failure } from "../ui/Failure";
import { Listed } from "../ui/Listed";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { When } from "../ui/When";
import type { CaseProps } from "./CasePage";

export function Comments({ item: { id }, rights }: CaseProps) {
  const trail = useList("/cases/{id}/audit", { id, query: { limit: 200 } });
  const comments = trail.items?.flatMap(({ at, actor, events }) =>
    events.filter(event => event.type === "case.commented").map(({ comment }) => ({ at, actor, comment })),
  );
  return (
    <Section title="Comments">
      {comments?.length === 0 && !trail.hasNextPage ? (
        <Text size="sm" c="dimmed">
          Nobody has commented yet.
        </Text>
      ) : (
        <Listed list={{ ...trail, items: comments }} empty="There is none among its first events.">
          {items =>
            items.map(({ at, actor, comment }, index) => (
              <div key={index}>
                <Group gap="xs">
                  <Text size="sm" fw={600}>
                    <Person id={actor} />
                  </Text>
                  <Text size="xs" c="dimmed">
                    <When time={at} relative />
                  </Text>
                </Group>
                <Text size="sm" c={comment ? undefined : "dimmed"} style={{ whiteSpace: "pre-line" }}>
                  {comment ?? "This comment has been erased."}
                </Text>
              </div>
            ))
          }
        </Listed>
      )}
      {rights?.contribute && <NewComment id={id} />}
    </Section>
  );
}

function NewComment({ id }: { id: string }) {
  const [comment, setComment] = useState("");
  const write = useWrite("post", "/cases/{id}/comment");
  function submit(event: FormEvent) {
    event.preventDefault();
    write.mutate({ id, body: { comment } }, { onSuccess: () => setComment("") });
  }
  return (
    <form onSubmit={submit}>
      <Stack gap="xs">
        <Textarea
          aria-label="Your comment"
          placeholder="Write a comment"
          required
          rows={2}
          value={comment}
          onChange={({ target }) => setComment(target.value)}
        />
        <Failure error={write.error} />
        <Button type="submit" variant="default" size="xs" ml="auto" loading={write.isPending}>
          Add comment
        </Button>
      </Stack>
    </form>
  );
}
