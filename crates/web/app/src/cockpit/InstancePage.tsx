import { Alert, Badge, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet, useList } from "../api/hooks";
import { Empty, Listed } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { Page, Section, To } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { DecisionTable } from "./DecisionTable";
import { type Counts, Diagram } from "./Diagram";
import { InstanceActions } from "./InstanceActions";
import { labelOf } from "./Instances";
import { counted, nameIn, type Outline, titleOf, useMayOperate, useOutline, useWhole } from "./outline";
import { Panes } from "./Panes";
import { Timeline } from "./Timeline";
import { Value } from "./Value";
import { Incidents, Jobs } from "./Work";

type Instance = Schemas["InstanceDetail"];

export function InstancePage({ id }: { id: string }) {
  return <Loaded query={useGet("/instances/{id}", { id })}>{instance => <Outlined instance={instance} />}</Loaded>;
}

function Outlined({ instance }: { instance: Instance }) {
  const outline = useOutline(instance.definition);
  return <Loaded query={outline}>{outline => <Details instance={instance} outline={outline} />}</Loaded>;
}

function Details({ instance, outline }: { instance: Instance; outline: Outline }) {
  const { id, endedAt } = instance;
  const history = useList("/instances/{id}/history", { id, query: { limit: 200 } });
  const incidents = useList("/incidents", { query: { instance: id, limit: 200 } }).items ?? [];
  const mayOperate = useMayOperate();
  useWhole(history);
  const counts: Counts = Object.create(null);
  const at = (element: string) => (counts[element] ??= { running: 0, incidents: 0 });
  instance.activities.forEach(({ element }) => at(element).running++);
  incidents.forEach(({ element }) => at(element).incidents++);
  const failing = incidents.length > 0 && <Incidents outline={outline} instance={id} />;
  const decides = outline.elements.some(({ type }) => type === "businessRuleTask");
  return (
    <Page
      title={labelOf(instance)}
      back={{ to: `/cockpit/definitions/${outline.id}`, label: `${titleOf(outline)}, version ${outline.version}` }}
      status={
        <>
          <Status value={instance.state} />
          {failing && <Badge color="red">{counted(incidents.length, "incident")}</Badge>}
        </>
      }
      about={
        <>
          Started <When time={instance.startedAt} />
          {endedAt && " · ended "}
          {endedAt && <When time={endedAt} />}
        </>
      }
      actions={mayOperate && !endedAt && <InstanceActions instance={instance} outline={outline} />}
    >
      {instance.cancelReason && (
        <Alert color="gray" title="Why it was cancelled">
          {instance.cancelReason}
        </Alert>
      )}
      <Diagram outline={outline} counts={counts} visits={history.items ?? []} />
      {failing}
      <Panes
        of={{
          Timeline: <Timeline history={history} outline={outline} />,
          Variables: <Variables of={instance.variables} />,
          Decisions: decides && <Decisions id={id} outline={outline} />,
          Jobs: !endedAt && <Jobs outline={outline} instance={id} />,
        }}
      />
    </Page>
  );
}

function Variables({ of }: { of: Instance["variables"] }) {
  const variables = Object.entries(of);
  if (!variables.length) return <Empty>It has no variables.</Empty>;
  return (
    <Rows
      label="Variables"
      items={variables}
      keyOf={([name]) => name}
      columns={[
        { title: "Name", cell: ([name]) => name },
        { title: "Value", cell: ([, value]) => <Value of={value} /> },
      ]}
    />
  );
}

function Decisions({ id, outline }: { id: string; outline: Outline }) {
  return (
    <Listed list={useList("/instances/{id}/evaluations", { id })} empty="It has evaluated no decision.">
      {evaluations =>
        evaluations.map((past, place) => (
          <Section
            key={place}
            title={nameIn(outline, past.activity)}
            actions={
              <Text size="sm" c="dimmed">
                <To href={`/cockpit/definitions/${past.definition}`}>{past.decision}</To> · <When time={past.at} />
              </Text>
            }
          >
            <DecisionTable definition={past.definition} decision={past.decision} evaluation={past} />
          </Section>
        ))
      }
    </Listed>
  );
}
