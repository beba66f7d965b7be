import { Alert, Text } from "@mantine/core";
import { IconPlayerPause } from "@tabler/icons-react";
import { useGet, useWrite } from "../api/hooks";
import { useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { Empty } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Status } from "../ui/Status";
import { useRoleEverywhere } from "./roles";

const WHILE_PAUSED = "No replica takes jobs, timers, delegates or executions until it is resumed.";

function useExecutor() {
  return useGet("/executor", {}, { enabled: useRoleEverywhere("admin", "operator", "auditor") });
}

export function PauseNotice() {
  if (!useExecutor().data?.paused) return null;
  return (
    <Alert color="orange" role="status" icon={<IconPlayerPause />} title="The executor is paused">
      {WHILE_PAUSED}
    </Alert>
  );
}

export function Executor() {
  const executor = useExecutor();
  const { tenant } = useMe();
  const mayPause = useRoleEverywhere("admin") && !tenant;
  const pause = useWrite("post", "/executor/pause");
  const resume = useWrite("post", "/executor/resume", "The executor runs again.");
  if (!executor.isEnabled) return <Empty>The executor is for those whose role covers every unit.</Empty>;
  return (
    <Loaded query={executor}>
      {({ paused, running, busy, slots }) => (
        <Section
          title="Job executor"
          actions={
            mayPause &&
            (paused ? (
              <Act
                key="resume"
                label="Resume"
                button={{ variant: "filled" }}
                about="All that has fallen due meanwhile runs now."
                run={() => resume.mutateAsync({})}
              />
            ) : (
              <Act
                key="pause"
                label="Pause"
                danger
                about={`${WHILE_PAUSED} This affects every tenant.`}
                run={() => pause.mutateAsync({})}
              />
            ))
          }
        >
          <Text size="sm" c="dimmed">
            It fires timers and deadlines, runs jobs, and calls targets.
            {!mayPause && " An administrator of the default tenant can pause and resume it."}
          </Text>
          <Facts
            of={[
              ["All replicas", <Status value={paused ? "paused" : "active"} />],
              ["This replica", running ? `Takes jobs, with ${busy} of ${slots} slots in use` : "Takes no jobs"],
            ]}
          />
        </Section>
      )}
    </Loaded>
  );
}
