import { Alert } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { humanize, sentence } from "../ui/format";
import { To } from "../ui/Page";

export function BlockNotice({ request: { blocked, cases } }: { request: Schemas["RequestDetail"] }) {
  if (!blocked) return null;
  const its = cases.findLast(({ type }) => type === blocked.code);
  return (
    <Alert color="red" role="status" icon={<IconAlertTriangle />} title={humanize(blocked.code)}>
      {sentence(blocked.message)} {its && <To href={`/cases/${its.id}`}>Open its case</To>}
    </Alert>
  );
}
