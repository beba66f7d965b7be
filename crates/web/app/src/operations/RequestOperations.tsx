// Where a request's execution stands, for all who see it, and what its operators can do.

import { Group, Stack, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Facts } from "../ui/Facts";
import { Failure } from "../ui/Failure";
import { sentence } from "../ui/format";
import { Section } from "../ui/Page";
import { When } from "../ui/When";
import { Attempts } from "./Attempts";
import { BeginByHand, ReportByHand } from "./ByHand";
import { Corrections } from "./Corrections";
import { Reconcile, RetryExecution } from "./Reconcile";
import { WaitingCorrection } from "./WaitingCorrection";

type Request = Schemas["RequestDetail"];

const EXECUTORS = { operators: "An operator, by hand", workers: "A worker, or an operator by hand", engine: "Paraf" };

const STANDINGS: Partial<Record<Request["state"], string>> = {
  approved: "It is approved, and has not been executed yet.",
  executing: "It is being executed.",
  executed: "It has been executed.",
  unknown: "It may have been executed. Nothing is sent again until that is settled.",
};

export default function RequestOperations({ request }: { request: Request }) {
  const me = useMe();
  const { data, error, refetch } = useGet(
    "/requests/{id}/remedies",
    { id: request.id },
    { enabled: hasRole(me, "operator") },
  );
  const remedies = data?.refusal ? undefined : data;
  const { execution, state } = request;
  const attempt = execution.lastAttempt;
  const standing = execution.needsRevision
    ? "The document has changed since its approval, so it needs a new revision."
    : STANDINGS[state];
  return (
    <>
      {request.correction && (
        <WaitingCorrection key={request.correction.id} correction={request.correction} remedies={remedies} />
      )}
      {(standing || attempt) && (
        <Section title="Execution">
          <Text size="sm" fw={500}>
            {standing ?? "It has ended."}
          </Text>
          <Facts
            of={[
              ["Effect", execution.effect],
              ["Executor", state === "approved" && EXECUTORS[execution.by]],
              ["Target", execution.target],
              ["Valid until", state === "approved" && request.expiresAt && <When time={request.expiresAt} />],
              ["Next try", execution.nextTryAt && <When time={execution.nextTryAt} />],
            ]}
          />
          {state === "executing" && attempt?.manual && attempt.by === me.id && (
            <ReportByHand request={request} attempt={attempt} />
          )}
          {remedies && (remedies.executeByHand || remedies.reconcile || remedies.retry) && (
            <Group gap="xs">
              {remedies.executeByHand && <BeginByHand request={request} hasSource={remedies.hasSource} />}
              {remedies.reconcile && <Reconcile request={request} />}
              {remedies.retry && <RetryExecution request={request} />}
            </Group>
          )}
          {attempt && <Attempts request={request} />}
        </Section>
      )}
      {(data || error) && (
        <Section title="Corrections">
          <Stack gap="sm">
            <Failure error={error} retry={refetch} />
            {data?.refusal && (
              <Text size="sm">You cannot correct or execute this request. {sentence(data.refusal)}</Text>
            )}
            {remedies && <Corrections request={request} remedies={remedies} />}
          </Stack>
        </Section>
      )}
    </>
  );
}
