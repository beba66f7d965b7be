// An approval definition, drawn from top to bottom along the way that a request takes if all goes well.

import { Badge, Code, Group, Stack, Text } from "@mantine/core";
import { Facts } from "../ui/Facts";
import { humanize } from "../ui/format";
import { Section } from "../ui/Page";
import classes from "./ApprovalRoute.module.css";
import type { Counts } from "./Diagram";
import { type Element, nameIn, type Outline } from "./outline";

interface Props {
  outline: Outline;
  counts: Counts;
}

const SETBACKS: Partial<Record<string, string>> = {
  REJECT: "If rejected",
  REQUEST_CHANGE: "If changes are asked",
  TIMEOUT: "If time runs out",
  $fail: "If it is given up",
};
const ENDS: Partial<Record<string, string>> = { DRAFT_RETURNED: "Returned to the requester" };

/** The flow that is drawn as the arrow below a step. */
function onward({ next }: Element) {
  const candidates = next.filter(({ on, to }) => !SETBACKS[on ?? ""] && on !== "$branch" && to !== "REJECTED");
  return candidates.find(({ on }) => on === "APPROVE") ?? candidates[0];
}

function line({ elements }: Outline, first: string | undefined) {
  const steps: Element[] = [];
  for (let id = first; ;) {
    const step = elements.find(element => element.id === id);
    if (!step || steps.includes(step)) return steps;
    steps.push(step);
    id = onward(step)?.to;
  }
}

export function ApprovalRoute({ outline, counts }: Props) {
  const main = line(outline, outline.elements.find(({ type }) => type === "start")?.id);
  const detours = outline.elements.filter(step => !main.includes(step) && !step.parent && step.type !== "end");
  return (
    <>
      <Section title="Route">
        <Line steps={main} outline={outline} counts={counts} />
      </Section>
      {detours.length > 0 && (
        <Section title="Steps off the usual way">
          {detours.map(step => (
            <Line key={step.id} steps={[step]} outline={outline} counts={counts} />
          ))}
        </Section>
      )}
    </>
  );
}

function Line({ steps, ...props }: Props & { steps: Element[] }) {
  return (
    <ol className={classes.line}>
      {steps.map((step, place) => (
        <li key={step.id}>
          {step.type === "start" || step.type === "end" ? (
            <div className={classes.terminal}>
              {step.type === "start" ? "Submitted" : label(props.outline, step.id)}
            </div>
          ) : (
            <Step step={step} below={steps[place + 1]?.id} {...props} />
          )}
        </li>
      ))}
    </ol>
  );
}

const label = (outline: Outline, id: string) => ENDS[id] ?? nameIn(outline, id);

function Step({ step, below, outline, counts }: Props & { step: Element; below?: string }) {
  const waiting = counts[step.id]?.running;
  const branches = step.next.filter(({ on }) => on === "$branch");
  const isDrawn = (on: string, to: string) => on === "$branch" || (to === below && ["APPROVE", "$pass"].includes(on));
  const transitions = step.next.filter(({ on, to }) => !isDrawn(on ?? "", to) && (on !== "$pass" || step.guard));
  const events: typeof SETBACKS = { ...SETBACKS, APPROVE: "If approved", $pass: "If passed over" };
  return (
    <Stack gap="xs" className={classes.step} data-guarded={step.guard ? "" : undefined} data-type={step.type}>
      <Group justify="space-between" gap="xs">
        <Text fw={600} size="sm">
          {label(outline, step.id)}
        </Text>
        <Group gap={4}>
          {step.type !== "approval" && (
            <Badge color="gray">{step.type === "service" ? "Service" : "All branches"}</Badge>
          )}
          {waiting ? <Badge color="blue">{waiting} waiting</Badge> : null}
        </Group>
      </Group>
      <Facts
        of={[
          ["Only if", step.guard && <Code>{step.guard}</Code>],
          [step.type === "service" ? "Answered by" : "Decided by", step.candidates && <Code>{step.candidates}</Code>],
          ...transitions.map(({ on, to }): [string, string] => [
            events[on ?? ""] ?? `On ${humanize(on ?? "").toLowerCase()}`,
            `→ ${label(outline, to)}`,
          ]),
        ]}
      />
      {branches.length > 0 && (
        <div className={classes.branches}>
          {branches.map(({ to }) => (
            <Line key={to} steps={line(outline, to)} outline={outline} counts={counts} />
          ))}
        </div>
      )}
    </Stack>
  );
}
