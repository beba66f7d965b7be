import { Alert, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconVersions } from "@tabler/icons-react";
import { useGet } from "../api/hooks";
import { useMe } from "../shell/session";
import { sentence } from "../ui/format";
import { To } from "../ui/Page";
import { Changes, Differences } from "./Changes";
import type { Dossier } from "./dossier";

/** Shows nothing while the revision on screen is the latest. */
export function Outdated({ dossier }: { dossier: Dossier }) {
  const { request } = dossier;
  const [me, outdated] = [useMe(), request.latest !== request.id];
  const latest = useGet("/requests/{id}", { id: request.latest }, { enabled: outdated }).data;
  if (!outdated) return null;
  const [task] = Object.entries(latest?.deciders ?? {}).find(([, { users }]) => users.includes(me.id)) ?? [];
  return (
    <Alert color="orange" icon={<IconVersions />} title={`Revision ${request.revision} is no longer the latest`}>
      <Stack gap="xs">
        <Changes dossier={dossier} of={request.latest} since={request.revision} />
        {latest && <To href={task ? `/tasks/${task}` : `/requests/${latest.id}`}>Open revision {latest.revision}</To>}
      </Stack>
    </Alert>
  );
}

export function Notices({ dossier }: { dossier: Dossier }) {
  const { blocked, execution, differences } = dossier.request;
  return (
    <>
      <Outdated dossier={dossier} />
      {blocked && (
        <Alert color="red" icon={<IconAlertTriangle />} title="This request cannot move">
          {sentence(blocked.message)}
        </Alert>
      )}
      {execution.needsRevision && (
        <Alert color="orange" icon={<IconAlertTriangle />} title="The document changed after it was approved">
          <Text size="sm">It needs a new revision.</Text>
          {differences.length > 0 && (
            <Differences dossier={dossier} fields={differences} sides={["Approved", "Found"]} />
          )}
        </Alert>
      )}
    </>
  );
}
