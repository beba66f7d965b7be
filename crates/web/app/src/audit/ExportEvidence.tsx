import { Group, TextInput } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import type { ComponentProps } from "react";
import { API, ApiError, type Query, type Schemas } from "../api/client";
import { hasRole, useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { download } from "../ui/Export";

async function exportEvidence(name: string, query: Query<"get", "/audit/export">) {
  const address = `${API}/audit/export?${new URLSearchParams(query as Record<string, string>)}`;
  const reply = await fetch(address, { headers: { "Paraf-Csrf": "1" } }).catch(() => Promise.reject(new ApiError()));
  if (!reply.ok) throw new ApiError((await reply.json().catch(() => undefined)) as Schemas["Problem"] | undefined);
  download(`evidence-${name}.zip`, await reply.blob());
}

function ExportAct(props: Pick<ComponentProps<typeof Act>, "run" | "children">) {
  return (
    hasRole(useMe(), "auditor") && (
      <Act
        label="Export evidence"
        button={{ leftSection: <IconDownload size={16} /> }}
        about="You get a ZIP file with a report, a table of decisions, and the signed proof. It can be verified anywhere, without this server."
        {...props}
      />
    )
  );
}

export function ExportDocument({ documentId, documentType }: { documentId: string; documentType: string }) {
  return <ExportAct run={() => exportEvidence(documentId, { documentId, documentType })} />;
}

export function ExportPeriod() {
  return (
    <ExportAct run={period => exportEvidence(`${period.from}-to-${period.to}`, period)}>
      <Group grow>
        <TextInput type="date" name="from" label="First day" required />
        <TextInput type="date" name="to" label="Last day" required />
      </Group>
      <TextInput name="unit" label="Unit" description="With the units below it. Leave it blank for all." />
    </ExportAct>
  );
}
