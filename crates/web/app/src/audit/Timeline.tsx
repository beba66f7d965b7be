import { Button, Text } from "@mantine/core";
import { type CSSProperties, type ReactNode, useState } from "react";
import type { Item } from "../api/hooks";
import { Facts } from "../ui/Facts";
import { humanize, sentence } from "../ui/format";
import { When } from "../ui/When";
import { CASE_SENTENCES } from "./caseSentences";
import { DIRECTORY_SENTENCES } from "./directorySentences";
import type { AuditEvent } from "./event";
import { EvidenceFacts } from "./EvidenceFacts";
import { person, say } from "./phrases";
import { REQUEST_SENTENCES } from "./requestSentences";
import classes from "./Timeline.module.css";
import { describe } from "./words";

type Entry = Item<"/directory/audit">;

const SENTENCES = { ...REQUEST_SENTENCES, ...CASE_SENTENCES, ...DIRECTORY_SENTENCES };

/** An import is one entry, with an event for each user. */
const EVENTS_AT_FIRST = 12;
const MORE_EVENTS = 100;

const TONES = {
  red: /refused|reject|\.blocked|unknown|lapsed/,
  orange: /change$|overdue|escalated|sent_back|correction|expired/,
  teal: /approve|executed|resolved/,
  indigo: /submitted|asked|answered|commented/,
};

export function Timeline({ entries }: { entries: Entry[] }) {
  const shown = entries.filter(entry => entry.events.length);
  return (
    <ol className={classes.timeline}>
      {shown.map(entry => (
        <Moment key={entry.seq} entry={entry} />
      ))}
    </ol>
  );
}

function Moment({ entry }: { entry: Entry }) {
  const [most, setMost] = useState(EVENTS_AT_FIRST);
  const all = entry.events as unknown as AuditEvent[];
  // Without a vote, a step's outcome only repeats the decision.
  const isDecision = all.some(event => event.type === "decision.recorded");
  const events = all.filter(event => !(isDecision && event.type === "task.settled" && !event.tally));
  const gist = events.slice(0, most).map(event => `${event.type} ${event.verdict ?? ""}`);
  const [tone = "gray"] = Object.entries(TONES).find(([, signs]) => gist.some(text => signs.test(text))) ?? [];
  return (
    <li style={{ "--tone": `var(--mantine-color-${tone}-6)` } as CSSProperties}>
      <Text size="xs" c="dimmed" lh={1}>
        <When time={entry.at} />
        {entry.via && say` · through ${person(entry.via)}`}
      </Text>
      {events.slice(0, most).map((event, index) => (
        <Told key={index} event={event} who={person(entry.actor)} />
      ))}
      {events.length > most && (
        <Button variant="default" size="xs" w="fit-content" onClick={() => setMost(most + MORE_EVENTS)}>
          Show more of these {events.length.toLocaleString()} changes
        </Button>
      )}
    </li>
  );
}

function Told({ event, who }: { event: AuditEvent; who: ReactNode }) {
  const { reason, reasons = [], block, evidence, entry } = event;
  const comment = typeof reason === "string" ? reason : event.comment;
  const causes = [...reasons, block, reason].flatMap(cause => (typeof cause === "object" ? cause.message : []));
  return (
    <div>
      {SENTENCES[event.type]?.(event, who) ?? `${humanize(event.type)}.`} {causes.map(sentence).join(" ")}
      {comment && <blockquote>{comment}</blockquote>}
      {event.commentErased && (
        <Text size="sm" c="dimmed" fs="italic">
          The comment was erased.
        </Text>
      )}
      {evidence && (
        <OnDemand label="Evidence">
          <EvidenceFacts evidence={evidence} />
        </OnDemand>
      )}
      {entry && (
        <OnDemand label="As it was saved">
          <Facts
            of={Object.values(entry)
              .flatMap(fields => Object.entries(fields))
              .map(([name, value]) => [humanize(name), describe(value) || null])}
          />
        </OnDemand>
      )}
    </div>
  );
}

function OnDemand({ label, children }: { label: string; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={event => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {open && children}
    </details>
  );
}
