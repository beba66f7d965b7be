import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { Facts } from "../ui/Facts";
import { humanize } from "../ui/format";
import { Section, To } from "../ui/Page";
import { AddLink } from "./AddLink";
import type { CaseProps } from "./CasePage";
import { titleOf } from "./choices";

export function Links({ item: { id, links, request }, rights }: CaseProps) {
  const all = [...(request ? [{ request: request.id }] : []), ...links.map(link => link.to)];
  return (
    <Section title="Links" actions={rights?.contribute && <AddLink id={id} />}>
      {all.length ? (
        <Facts of={all.map(describe)} />
      ) : (
        <Text size="sm" c="dimmed">
          Nothing is linked.
        </Text>
      )}
    </Section>
  );
}

function describe(link: Schemas["Link"]): [string, ReactNode] {
  if ("document" in link) return [humanize(link.document.type), link.document.id];
  if ("request" in link) return ["Request", <RequestLink id={link.request} />];
  if ("case" in link) return ["Case", <CaseLink id={link.case} />];
  return ["Process", <To href={`/cockpit/instances/${link.process}`}>Open the instance</To>];
}

const unseen = (error: { isPassing: boolean } | null) =>
  !error ? "…" : error.isPassing ? "Could not be read" : "One that you may not see";

function RequestLink({ id }: { id: string }) {
  const { data, error } = useGet("/requests/{id}", { id }, { live: false });
  return data ? <To href={`/requests/${id}`}>{data.documentId}</To> : unseen(error);
}

function CaseLink({ id }: { id: string }) {
  const { data, error } = useGet("/cases/{id}", { id }, { live: false });
  return data ? <To href={`/cases/${id}`}>{titleOf(data)}</To> : unseen(error);
}
