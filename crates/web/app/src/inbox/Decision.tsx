import { Alert, Button, type ButtonProps, Text } from "@mantine/core";
import { IconCircleCheck, IconInfoCircle } from "@tabler/icons-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import type { Schemas } from "../api/client";
import { stepName, stepOf, useDossier, VERDICTS } from "../requests/dossier";
import { Question } from "../requests/Question";
import { Sheet } from "../requests/Sheet";
import { useMe } from "../shell/session";
import { Failure } from "../ui/Failure";
import { Loading } from "../ui/Loaded";
import { To } from "../ui/Page";
import { When } from "../ui/When";
import { ActionDialog } from "./ActionDialog";
import { type Action, ACTIONS, whyNot } from "./actions";
import { AllActions } from "./AllActions";
import { Authority } from "./Authority";
import { Keys } from "./Keys";

export const INBOX = { to: "/tasks", label: "Inbox" };

interface DecisionProps {
  task: string;
  options: Schemas["ApprovalOptions"];
  /** Whether the reader may no longer see the request. */
  lost: boolean;
  holder?: string;
  actFor: (holder: string) => void;
}

export function Decision({ task, options, lost, holder, actFor }: DecisionProps) {
  const me = useMe();
  const [, navigate] = useLocation();
  const [chosen, choose] = useState<Action | "any">();
  const { dossier, error, retry } = useDossier(options.request, !lost);
  if (!dossier) return error ? <Failure error={error} retry={retry} /> : <Loading />;

  const step = dossier.request.steps.find(({ seats }) => seats.some(seat => seat.task === task));
  const seat = step?.seats.find(seat => seat.task === task);
  const own = seat?.decisions.find(({ by, stands }) => stands && by === me.id);
  const allows = (action: Action) => !lost && !whyNot(options, action);
  const decides = allows("approve") || allows("reject");
  const button = (action: Action, props: ButtonProps) => (
    <Button disabled={!allows(action)} onClick={() => choose(action)} {...props}>
      {ACTIONS[action].label}
    </Button>
  );
  const actions = (
    <>
      {!lost && (
        <Button variant="default" onClick={() => choose("any")}>
          More
        </Button>
      )}
      {allows("take-back") && button("take-back", { variant: "default" })}
      {decides ? (
        <>
          {button("request-change", { variant: "default", visibleFrom: "sm" })}
          {button("reject", { variant: "default" })}
          {button("approve", { miw: 140 })}
        </>
      ) : (
        <Button component={Link} href="/tasks">
          Back to inbox
        </Button>
      )}
    </>
  );
  const isOutdated = dossier.request.latest !== dossier.request.id;
  const obstacle = lost ? "It has been decided, revised or withdrawn meanwhile." : whyNot(options, "approve");
  const notices = (
    <>
      {!lost && <Failure error={error} retry={retry} />}
      {own && !isOutdated && (
        <Alert color="teal" icon={<IconCircleCheck />} title={`You ${VERDICTS[own.verdict]}`}>
          On <When time={own.at} />, for revision {options.revision}.
        </Alert>
      )}
      {obstacle && !own && !isOutdated && (
        <Alert color="blue" icon={<IconInfoCircle />} title="You cannot approve this">
          {obstacle}
        </Alert>
      )}
      {step?.asked && <Question dossier={dossier} step={step} />}
    </>
  );
  return (
    <Sheet
      dossier={dossier}
      back={INBOX}
      actions={actions}
      notices={notices}
      dueAt={step?.dueAt}
      lead={
        <Text size="sm" c="dimmed">
          <Text span inherit fw={600} c="var(--mantine-color-anchor)" mr={6}>
            {stepName(dossier, options.step)}
          </Text>{" "}
          {stepOf(dossier, options.step)?.description}
        </Text>
      }
      aside={!lost && <Authority options={options} holder={holder} actFor={actFor} />}
    >
      {!lost && <To href={`/requests/${options.request}`}>Open the request, with its audit trail</To>}
      <Keys
        shortcuts={[
          ["a", "Approve", () => allows("approve") && choose("approve")],
          ["r", "Reject", () => allows("reject") && choose("reject")],
          ["m", "More actions", () => !lost && choose("any")],
          ["u", "Back to the inbox", () => navigate("/tasks")],
        ]}
      />
      {chosen === "any" && <AllActions options={options} claimed={seat?.claimedBy === me.id} choose={choose} />}
      {chosen && chosen !== "any" && (
        <ActionDialog action={chosen} {...{ task, options, dossier, holder }} onClose={() => choose(undefined)} />
      )}
    </Sheet>
  );
}
