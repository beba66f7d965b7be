import { Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { humanize } from "../ui/format";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { Reason } from "./inputs";

interface Props {
  correction: Schemas["WaitingCorrection"];
  /** Only for those who may correct the request. */
  remedies?: Schemas["Remedies"];
}

function describe({ reopen, moveTo }: Props["correction"]) {
  if (reopen) return `Reopen the step “${humanize(reopen)}”, and void the decisions from there on.`;
  if (moveTo) return "Move the request to the current version of its definition, and route it again.";
  return "Count the attempt as having had no effect, so that it may be executed again.";
}

export function WaitingCorrection({ correction, remedies }: Props) {
  const { id, by } = correction;
  const isOwn = by === useMe().id;
  const confirm = useWrite("post", "/corrections/{id}/confirm", "The correction is applied.");
  const decline = useWrite("post", "/corrections/{id}/decline", "The correction is dropped.");
  return (
    <Section title="Waiting for a second operator">
      <Text size="sm" fw={500}>
        {describe(correction)}
      </Text>
      <Facts
        of={[
          ["Proposed by", <Person id={by} />],
          ["Reason", remedies?.proposedBecause],
        ]}
      />
      {remedies && (
        <Group gap="xs">
          {!isOwn && (
            <Act
              label="Confirm"
              title="Confirm the correction"
              button={{ variant: "filled" }}
              about={describe(correction)}
              run={() => confirm.mutateAsync({ id })}
            />
          )}
          <Act
            label={isOwn ? "Withdraw the proposal" : "Decline"}
            about="The request stays as it is."
            run={({ reason }) => decline.mutateAsync({ id, body: { reason } })}
          >
            <Reason required={false} />
          </Act>
          {isOwn && (
            <Text size="sm" c="dimmed">
              You proposed it, so another operator must confirm it.
            </Text>
          )}
        </Group>
      )}
    </Section>
  );
}
