import { Alert, Grid, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import Trail from "../audit/Trail";
import { Facts } from "../ui/Facts";
import { Failure } from "../ui/Failure";
import { humanize, sentence } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section, To } from "../ui/Page";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { GroupName, Taker, titleOf, TypeName } from "./choices";
import { Comments } from "./Comments";
import { Files } from "./Files";
import { Links } from "./Links";
import { Manage, RootCause } from "./Manage";
import { Moves } from "./Moves";
import { Tasks } from "./Tasks";

export interface CaseProps {
  item: Schemas["Case"];
  /** Absent until they have been read. */
  rights?: Schemas["CaseRights"];
}

export function CasePage({ id }: { id: string }) {
  const query = useGet("/cases/{id}", { id });
  const { data: rights, error, refetch } = useGet("/cases/{id}/rights", { id }, { enabled: query.isSuccess });
  const item = query.data;
  return (
    <Page
      title={item ? titleOf(item) : "Case"}
      status={
        item && (
          <>
            <Status value={item.status} />
            {item.overdue && !item.resolvedAt && <Status value="overdue" />}
          </>
        )
      }
      about={
        item && (
          <>
            Opened by <Person id={item.openedBy} /> on <When time={item.openedAt} />
          </>
        )
      }
      back={{ to: "/cases", label: "Cases" }}
      actions={rights && <Moves id={id} statuses={rights.statuses} />}
    >
      <Loaded query={query}>
        {item => (
          <>
            <Failure error={error} retry={refetch} />
            {item.message && item.request && (
              <Alert color="red" role="status" icon={<IconAlertTriangle />} title={sentence(item.message)}>
                The case cannot be resolved while that lasts.{" "}
                <To href={`/requests/${item.request.id}`}>Open the request</To>
              </Alert>
            )}
            <Grid>
              <Grid.Col span={{ base: 12, md: 7 }}>
                <Stack>
                  <Story item={item} rights={rights} />
                  <Comments item={item} rights={rights} />
                  <Files item={item} rights={rights} />
                  <Tasks item={item} rights={rights} />
                </Stack>
              </Grid.Col>
              <Grid.Col span={{ base: 12, md: 5 }}>
                <Stack>
                  <Details item={item} rights={rights} />
                  <Links item={item} rights={rights} />
                </Stack>
              </Grid.Col>
            </Grid>
            <Section title="Timeline">
              <Trail of="cases" id={id} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Story({ item, rights }: CaseProps) {
  const { description, rootCause, resolution } = item;
  return (
    <Section title="What happened" actions={rights?.rootCause && <RootCause item={item} />}>
      <Text size="sm" c={description ? undefined : "dimmed"} style={{ whiteSpace: "pre-line" }}>
        {description ?? (item.request ? `${item.request.documentId} was blocked.` : "It has no description.")}
      </Text>
      {(rootCause ?? resolution) && (
        <Facts
          of={[
            ["Root cause", rootCause],
            ["Resolution", resolution],
          ]}
        />
      )}
    </Section>
  );
}

function Details({ item, rights }: CaseProps) {
  const escalatedTo = item.escalatedTo.map((to, index) => (
    <div key={index}>
      <Taker {...to} />
    </div>
  ));
  return (
    <Section title="Details">
      <Facts
        of={[
          ["Type", <TypeName id={item.type} />],
          ["Key", item.key],
          ["Owner", <Taker user={item.owner} />],
          ["Group", item.group && <GroupName id={item.group} />],
          ["Severity", <Status value={item.severity} />],
          ["Priority", humanize(item.priority)],
          ["Unit", item.unit],
          ["Step", item.step && humanize(item.step)],
          ["Due", item.dueAt && <When time={item.dueAt} />],
          ["Escalated to", escalatedTo.length > 0 && escalatedTo],
          ["Escalates", item.nextEscalationAt && <When time={item.nextEscalationAt} />],
          ["Resolved", item.resolvedAt && <When time={item.resolvedAt} />],
        ]}
      />
      {rights?.manage && <Manage item={item} />}
    </Section>
  );
}
