import { Group, Stack, Text, Timeline } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { humanize } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { Values } from "./Values";

const WITNESSES = { executor: "Reported", probe: "The status target said", operator: "An operator found" };

export function Attempts({ request }: { request: Schemas["RequestDetail"] }) {
  const attempts = useGet("/requests/{id}/attempts", { id: request.id });
  return (
    <Loaded query={attempts}>
      {({ items }) => (
        <Timeline role="list" aria-label="Attempts" bulletSize={12} lineWidth={2} mt="xs">
          {items.map(({ id, by, manual, begunAt, outcome, reported, status, reason, result, check }) => (
            <Timeline.Item key={id} role="listitem">
              <Stack gap={4}>
                <Group gap="xs">
                  <Text size="sm">
                    <Person id={by} /> began{manual && " by hand"} on <When time={begunAt} />
                  </Text>
                  <Status value={outcome ?? (request.state === "executing" ? "running" : "unknown")} />
                </Group>
                {reported && <Finding witness="executor" outcome={reported} {...{ status, reason, result }} />}
                {check && <Finding {...check} />}
              </Stack>
            </Timeline.Item>
          ))}
        </Timeline>
      )}
    </Loaded>
  );
}

function Finding({ witness, outcome, status, reason, result }: Schemas["AttemptCheck"] & { status?: number | null }) {
  return (
    <Text component="div" size="sm" c="dimmed">
      {WITNESSES[witness]}: {humanize(outcome).toLowerCase()}
      {status && ` (HTTP ${status})`}. {reason}
      {result != null && (
        <div>
          <Values of={result} />
        </div>
      )}
    </Text>
  );
}
