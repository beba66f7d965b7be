import { Button, Textarea } from "@mantine/core";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { Link } from "wouter";
import { useWrite } from "../api/hooks";
import { useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Failure } from "../ui/Failure";
import { Loading } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { type Dossier, useDossier } from "./dossier";
import { Question } from "./Question";
import classes from "./request.module.css";
import { Sheet } from "./Sheet";

const RequestOperations = lazy(() => import("../operations/RequestOperations"));
const Trail = lazy(() => import("../audit/Trail"));

const BACK = { to: "/requests", label: "Requests" };

export function RequestPage({ id }: { id: string }) {
  const { dossier, error, retry } = useDossier(id);
  const failure = <Failure error={error} retry={retry} />;
  if (dossier) return <Followed dossier={dossier} failure={failure} />;
  if (!error) return <Loading />;
  return (
    <Page title="Request" back={BACK}>
      {failure}
    </Page>
  );
}

function Followed({ dossier, failure }: { dossier: Dossier; failure: ReactNode }) {
  const { request, outline } = dossier;
  const me = useMe();
  const [trailShown, setTrailShown] = useState(false);
  const [toDecide] = Object.entries(request.deciders).find(([, { users }]) => users.includes(me.id)) ?? [];
  const decided = request.steps
    .flatMap(step => step.seats)
    .findLast(seat => request.state === "pending" && seat.decisions.some(({ by, stands }) => stands && by === me.id));
  const task = toDecide ?? decided?.task;
  const underWay = ["executing", "unknown", "executed"].includes(request.state);
  const revises = outline.isMaker && request.latest === request.id && !request.erased && !underWay;
  const withdraws = outline.isMaker && !outline.cancelRefusals.length;
  const isUrged = request.state === "changes_requested" || request.execution.needsRevision;
  const actions = (task || revises || withdraws) && (
    <>
      {withdraws && <Withdraw id={request.id} />}
      {revises && (
        <Button component={Link} href={`/new/revise/${request.id}`} variant={isUrged ? "filled" : "default"}>
          Revise
        </Button>
      )}
      {task && (
        <Button component={Link} href={`/tasks/${task}`} variant={toDecide ? "filled" : "default"}>
          {toDecide ? "Decide" : "Your decision"}
        </Button>
      )}
    </>
  );
  const questions = request.steps.filter(step => step.asked);
  return (
    <Sheet
      dossier={dossier}
      back={BACK}
      actions={actions}
      dueAt={request.steps.find(step => step.dueAt)?.dueAt}
      notices={
        <>
          {failure}
          {questions.map(step => (
            <Question key={step.task} dossier={dossier} step={step} />
          ))}
        </>
      }
    >
      <Suspense fallback={<Loading />}>
        <RequestOperations request={request} />
      </Suspense>
      <Section
        title="Audit trail"
        actions={
          <Button variant="default" size="xs" aria-expanded={trailShown} onClick={() => setTrailShown(!trailShown)}>
            {trailShown ? "Hide the trail" : "Show the trail"}
          </Button>
        }
      >
        {trailShown && (
          <Suspense fallback={<Loading />}>
            <Trail of="requests" id={request.id} />
          </Suspense>
        )}
      </Section>
    </Sheet>
  );
}

function Withdraw({ id }: { id: string }) {
  const cancel = useWrite("post", "/requests/{id}/cancel", "The request has been withdrawn.");
  return (
    <Act
      label="Withdraw"
      danger
      about="The request ends, and any approval of it lapses. A new revision would start the route again."
      run={({ reason = "" }) => cancel.mutateAsync({ id, body: { reason } })}
    >
      <Textarea name="reason" label="Reason" required rows={3} data-autofocus className={classes.sheet} />
    </Act>
  );
}
