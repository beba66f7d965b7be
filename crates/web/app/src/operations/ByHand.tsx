// An operator executes through the same two calls as a worker: begin, then report.

import { Alert, Button, Checkbox, Group, Paper, Stack, Text, Textarea } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { isRecord, readJson, writeJson } from "../api/json";
import { Act, type Fields } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { Failure } from "../ui/Failure";
import { When } from "../ui/When";
import { OutcomeInput, Reason } from "./inputs";
import { Values } from "./Values";

type Request = Schemas["RequestDetail"];

export function BeginByHand({ request, hasSource }: { request: Request; hasSource: boolean }) {
  const begin = useWrite("post", "/requests/{id}/begin");
  // Presenting a mask would count as a change, and void the approval.
  const isMasked = writeJson(request.document).includes('"***"');
  function present(typed = "") {
    if (hasSource) return undefined;
    const document = isMasked ? readJson(typed) : request.document;
    if (!isRecord(document) || writeJson(document).includes('"***"'))
      throw new Error("give the whole document as a JSON object");
    return document;
  }
  return (
    <Act
      label="Execute by hand"
      button={{ variant: "filled" }}
      about="This reserves the request for you, so that nobody else executes it. Then do it in the business system, and report here."
      run={({ reason, document }) =>
        begin.mutateAsync({ id: request.id, body: { manual: true, reason, document: present(document) } })
      }
    >
      <Paper withBorder p="sm">
        <Values of={request.document} />
      </Paper>
      {!hasSource && !isMasked && <Checkbox required label="The business system still has these values" />}
      {!hasSource && isMasked && (
        <Textarea
          name="document"
          label="The document as it is now, in JSON"
          description="Some fields are hidden from you, so copy it from the business system. If it differs, the approval is void."
          required
          rows={6}
        />
      )}
      <Reason placeholder="Why it is done by hand" data-autofocus={undefined} />
    </Act>
  );
}

export function ReportByHand({
  request,
  attempt: { id, leaseUntil },
}: {
  request: Request;
  attempt: Schemas["Attempt"];
}) {
  const report = useWrite("post", "/attempts/{id}/report", "Your report is on record.");
  const extend = useWrite("post", "/attempts/{id}/extend", "You have more time.");
  const send = ({ outcome = "done", reason }: Fields) =>
    report.mutateAsync({ id, body: { outcome: outcome as Schemas["Outcome"], reason } });
  return (
    <Alert color="blue" role="status" title="Do it in the business system now, then report here">
      <Stack gap="sm">
        <Text size="sm">
          Without a report by <When time={leaseUntil} />, its outcome counts as unknown.
        </Text>
        <Facts of={[["Reference", request.operationId]]} />
        <Group gap="xs">
          <Act
            label="Report as done"
            button={{ variant: "filled" }}
            about="The request becomes executed, for good."
            run={send}
          >
            <Reason label="Note" required={false} placeholder="Such as its number in the business system" />
          </Act>
          <Act label="Report a problem" run={send}>
            <OutcomeInput
              of={[
                ["no-effect", "It did not happen", "It can be executed again."],
                ["refused", "The business system refused it", "It is blocked until an operator retries."],
                ["unknown", "I cannot tell", "Nothing is sent again until it is reconciled."],
              ]}
            />
            <Reason />
          </Act>
          <Button variant="default" loading={extend.isPending} onClick={() => extend.mutate({ id })}>
            I need more time
          </Button>
        </Group>
        <Failure error={extend.error} />
      </Stack>
    </Alert>
  );
}
