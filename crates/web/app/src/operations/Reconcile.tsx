import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { OutcomeInput, Reason } from "./inputs";

export function Reconcile({ request: { id, documentId, operationId } }: { request: Schemas["RequestDetail"] }) {
  const reconcile = useWrite("post", "/requests/{id}/reconcile", "Your finding is on record.");
  return (
    <Act
      label="Reconcile"
      button={{ variant: "filled" }}
      about="Look in the business system, and say what you found."
      run={({ outcome, reason = "" }) =>
        reconcile.mutateAsync({ id, body: { outcome: outcome as Schemas["FoundOutcome"], reason } })
      }
    >
      <Facts
        of={[
          ["Document", documentId],
          ["Reference", operationId],
        ]}
      />
      <OutcomeInput
        of={[
          ["done", "It happened", "The request becomes executed."],
          ["no-effect", "It did not happen", "A second operator must confirm this before it is tried again."],
        ]}
      />
      <Reason label="How do you know?" />
    </Act>
  );
}

export function RetryExecution({ request: { id } }: { request: Schemas["RequestDetail"] }) {
  const retry = useWrite("post", "/requests/{id}/retry", "It can be executed again.");
  return (
    <Act
      label="Retry"
      about="Lifts its block or pause, so that its executor tries again now."
      run={({ reason }) => retry.mutateAsync({ id, body: { reason } })}
    >
      <Reason />
    </Act>
  );
}
