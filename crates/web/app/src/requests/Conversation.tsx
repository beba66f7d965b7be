import { Stack, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { Listed } from "../ui/Listed";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { When } from "../ui/When";
import { type Dossier, VERDICTS } from "./dossier";
import classes from "./request.module.css";

const DEEDS: Partial<Record<string, string>> = {
  "task.asked": "asked",
  "task.answered": "answered",
  "task.sent_back": "sent it back",
  "task.escalated": "escalated it",
  "task.signer_added": "added a signer",
  "decision.taken_back": "took their decision back",
  "request.cancelled": "cancelled it",
};

/** What people have written about the document, over all its revisions. */
export function useRemarks({ request }: Dossier) {
  const trail = useList("/requests/{id}/audit", { id: request.id, query: { limit: 200 } });
  const items = trail.items?.flatMap(({ at, actor, events }) => {
    const remarks = events.flatMap(event => {
      const deed =
        event.type === "decision.recorded" ? VERDICTS[event.verdict as Schemas["Verdict"]] : DEEDS[event.type];
      return deed && event.comment
        ? [{ at, actor, deed, text: event.comment, type: event.type, step: event.step }]
        : [];
    });
    // One approval that signs several seats has an event for each.
    return remarks.slice(0, 1);
  });
  return { ...trail, items };
}

export function Conversation({ dossier }: { dossier: Dossier }) {
  const remarks = useRemarks(dossier);
  if (remarks.items?.length === 0 && !remarks.hasNextPage) return null;
  return (
    <Section title="Conversation">
      <Listed list={remarks} empty="Nothing has been said so far.">
        {items => (
          <Stack gap="sm">
            {items.map(({ at, actor, deed, text }, index) => (
              <div key={index}>
                <Text size="xs" c="dimmed">
                  <Person id={actor} /> {deed} · <When time={at} />
                </Text>
                <Text size="sm" className={classes.remark}>
                  {text}
                </Text>
              </div>
            ))}
          </Stack>
        )}
      </Listed>
    </Section>
  );
}
