import { Text, VisuallyHidden } from "@mantine/core";
import { IconArrowBackUp, IconCheck, IconClock, IconMinus, IconX } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import type { Schemas } from "../api/client";
import { humanize } from "../ui/format";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { When } from "../ui/When";
import { type Dossier, stepName, VERDICTS } from "./dossier";
import classes from "./Progress.module.css";

const MOST_NAMES = 5;
const MARKS = {
  done: IconCheck,
  open: IconClock,
  rejected: IconX,
  returned: IconArrowBackUp,
  void: IconMinus,
  ahead: undefined,
};
type Mark = keyof typeof MARKS;

const ENDINGS: Partial<Record<string, Mark>> = { REJECT: "rejected", REQUEST_CHANGE: "returned", TIMEOUT: "void" };
const EXECUTION: Partial<Record<Schemas["RequestState"], [Mark, string]>> = {
  pending: ["ahead", "Once all have approved"],
  approved: ["open", "Approved, and yet to be carried out"],
  executing: ["open", "Under way"],
  unknown: ["open", "The outcome is unknown, and an operator must find it out"],
  executed: ["done", "Carried out"],
};

/** The route so far and still to come. */
export function Progress({ dossier }: { dossier: Dossier }) {
  const { request } = dossier;
  const reached = request.steps.filter(step => !step.void).map(step => step.key);
  const ahead = request.state === "pending" ? request.route.filter(key => !reached.includes(key)) : [];
  const execution = EXECUTION[request.state];
  return (
    <Section title="Route">
      <ol className={classes.route}>
        <Stop mark="done" name="Submitted">
          <Person id={request.requester} /> · <When time={request.submittedAt} />
        </Stop>
        {request.steps.map(step => (
          <Stop key={step.task} mark={markOf(step)} name={stepName(dossier, step.key)}>
            {step.seats.map(seat => (
              <Seat key={seat.task} seat={seat} deciders={request.deciders[seat.task]} />
            ))}
            {step.asked && <div>Paused until the requester answers</div>}
            {step.open && step.escalated && <div>Escalated</div>}
            {step.outcome && step.seats[0]?.kind === "service" && <div>Result: {humanize(step.outcome)}</div>}
            {markOf(step) === "void" && !step.outcome && <div>Closed without an outcome</div>}
          </Stop>
        ))}
        {ahead.map(key => (
          <Stop key={key} mark="ahead" name={stepName(dossier, key)}>
            Still to come
          </Stop>
        ))}
        {request.unattended && <Stop mark="done" name="Approved by policy, with no human decision" />}
        {execution ? (
          <Stop mark={execution[0]} name="Execution">
            {execution[1]}
          </Stop>
        ) : (
          <Stop mark={request.state === "rejected" ? "rejected" : "void"} name={humanize(request.state)}>
            <When time={request.settledAt} />
          </Stop>
        )}
      </ol>
    </Section>
  );
}

function markOf(step: Schemas["Step"]): Mark {
  if (step.open) return "open";
  return step.void || !step.outcome ? "void" : (ENDINGS[step.outcome] ?? "done");
}

function Stop({ mark, name, children }: { mark: Mark; name: string; children?: ReactNode }) {
  const Icon = MARKS[mark];
  return (
    <li data-mark={mark} aria-current={mark === "open" ? "step" : undefined}>
      <span className={classes.mark}>{Icon && <Icon size={14} stroke={2.5} aria-hidden />}</span>
      <Text size="sm" fw={mark === "open" ? 600 : 500}>
        {name}
      </Text>
      <Text component="div" size="xs" c="dimmed">
        {children}
      </Text>
    </li>
  );
}

function Seat({ seat, deciders }: { seat: Schemas["Seat"]; deciders?: Schemas["Deciders"] }) {
  const others = (deciders?.count ?? 0) - MOST_NAMES;
  return (
    <>
      {seat.kind === "value" && <div>For {seat.for}:</div>}
      {seat.decisions.map(({ by, onBehalfOf, verdict, at, stands }, index) => (
        <Text key={index} inherit td={stands ? undefined : "line-through"}>
          <Person id={by} /> {VERDICTS[verdict]}
          {onBehalfOf && (
            <>
              {" for "}
              <Person id={onBehalfOf} />
            </>
          )}{" "}
          · <When time={at} />
          {!stands && <VisuallyHidden>, which no longer counts</VisuallyHidden>}
        </Text>
      ))}
      {seat.tally && (
        <div>
          {seat.tally.approved} in favour, of {seat.tally.needed} needed
        </div>
      )}
      {deciders && (
        <div>
          {deciders.count ? (seat.claimedBy ? "Claimed by " : "Waiting for ") : "Nobody can decide it now"}
          {deciders.users.slice(0, MOST_NAMES).map((user, index) => (
            <Fragment key={user}>
              {index > 0 && ", "}
              <Person id={user} />
            </Fragment>
          ))}
          {others > 0 && ` and ${others} more`}
          {seat.kind === "signer" && " (added signer)"}
        </div>
      )}
    </>
  );
}
