import { Alert, Checkbox, Group, NativeSelect, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { call, type Schemas } from "../api/client";
import { useGet, useWrite } from "../api/hooks";
import { Act } from "../ui/Act";
import { useFilters } from "../ui/filters";
import { sentence } from "../ui/format";
import { Empty } from "../ui/Listed";
import { Loaded, Loading } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { counted, type Element, nameIn, type Outline, titleOf, useOutline, useVersions } from "./outline";
import { InstanceLink } from "./Work";

type Pair = Schemas["MigrationPair"];

/** The row already says which pair a fault is about. */
const reasonIn = (fault: string) => sentence(fault.replace(/^'.*?' cannot be mapped to '.*?': /, ""));

export function MigrationPage({ id }: { id: string }) {
  return <Loaded query={useOutline(id)}>{source => <Migration source={source} />}</Loaded>;
}

function Migration({ source }: { source: Outline }) {
  const [{ instance, to }, set] = useFilters();
  const versions = useVersions(source);
  const others = versions?.filter(({ id }) => id !== source.id) ?? [];
  const target = others.find(({ id }) => id === to) ?? others[0];
  const count = instance ? 1 : (versions?.find(({ id }) => id === source.id)?.running ?? 0);
  const choice = target && (
    <NativeSelect
      label="Migrate to"
      value={target.id}
      data={others.map(({ id, version }) => ({ value: id, label: `Version ${version}` }))}
      onChange={event => set({ to: event.target.value })}
    />
  );
  return (
    <Page
      title="Migrate instances"
      back={{ to: `/cockpit/definitions/${source.id}`, label: `${titleOf(source)}, version ${source.version}` }}
      about={instance ? <InstanceLink id={instance} /> : `All that run on version ${source.version}.`}
      actions={choice}
    >
      {!versions && <Loading />}
      {versions && !target && <Empty>There is no other version to migrate to.</Empty>}
      {target && <Plan key={target.id} source={source} targetId={target.id} instance={instance} count={count} />}
    </Page>
  );
}

function Plan(props: { source: Outline; targetId: string; instance?: string; count: number }) {
  const { source, targetId, instance, count } = props;
  const [, navigate] = useLocation();
  const [adjusted, setAdjusted] = useState<Pair[]>();
  const target = useOutline(targetId).data;
  const everywhere = useGet("/definitions/{id}/statistics", { id: source.id }, { enabled: !instance }).data?.elements;
  const own = useGet("/instances/{id}", { id: instance }, { enabled: Boolean(instance) }).data?.activities;
  const migrate = useWrite("post", "/migrations");
  const body = { source: source.id, target: targetId, pairs: adjusted };
  const plan = useQuery({
    queryKey: ["/migration-plans", body],
    queryFn: ({ signal }) => call("post", "/migration-plans", { body }, { signal }),
    placeholderData: keepPreviousData,
  });
  const checked = plan.data?.pairs ?? [];
  const pairs = adjusted ?? checked.map(({ pair }) => pair);
  const pairOf = (id: string) => pairs.find(pair => pair.source === id);
  const waitingAt = (id: string) => own?.filter(it => it.element === id).length ?? everywhere?.[id]?.running ?? 0;
  const replace = (id: string, pair?: Pair) => setAdjusted(pairs.filter(it => it.source !== id).concat(pair ?? []));
  const stranded = source.elements.filter(({ id }) => waitingAt(id) && !pairOf(id));
  const choices = target?.elements.map(({ id }) => ({ value: id, label: nameIn(target, id) })) ?? [];

  const columns: Column<Element>[] = [
    { title: `In version ${source.version}`, cell: ({ id }) => nameIn(source, id) },
    { title: "Waiting", right: true, cell: ({ id }) => waitingAt(id) || null },
    {
      title: "Becomes",
      cell: ({ id }) => (
        <NativeSelect
          aria-label={`${nameIn(source, id)} becomes`}
          value={pairOf(id)?.target ?? ""}
          data={[{ value: "", label: "Not paired" }, ...choices]}
          error={checked
            .find(({ pair }) => pair.source === id)
            ?.faults.map(reasonIn)
            .join(" ")}
          onChange={({ target: { value } }) => replace(id, value ? { source: id, target: value } : undefined)}
        />
      ),
    },
    {
      title: "Trigger",
      cell: ({ id, type }) =>
        pairOf(id) &&
        /timer|message|signal|conditional|receive/i.test(type) && (
          <Checkbox
            label="Set anew"
            miw={100}
            checked={Boolean(pairOf(id)?.updateTrigger)}
            onChange={({ target }) => replace(id, { ...pairOf(id)!, updateTrigger: target.checked })}
          />
        ),
    },
  ];
  const isFaulty = checked.some(({ faults }) => faults.length);
  return (
    <Loaded query={plan}>
      {() => (
        <>
          <Text size="sm">
            Elements that are the same in both versions are paired. One where nothing waits needs no pair.
          </Text>
          <Rows label="Plan" items={source.elements} columns={columns} keyOf={({ id }) => id} />
          {stranded.length > 0 && (
            <Alert color="orange" title="Some instances may stay behind.">
              They wait at an element that is not paired: {stranded.map(({ id }) => nameIn(source, id)).join(", ")}.
            </Alert>
          )}
          <Group justify="flex-end">
            <Text size="sm" c="dimmed" role="status">
              {plan.isPlaceholderData ? "Checking…" : isFaulty ? "The plan has faults." : "The plan is valid."}
            </Text>
            <Act
              label={`Migrate ${counted(count, "instance")}`}
              button={{ variant: "filled", disabled: isFaulty || plan.isPlaceholderData || !count }}
              about="Each moves on its own. One that the plan does not fit stays as it is, and is listed."
              run={async () => {
                const batch = await migrate.mutateAsync({
                  body: { ...body, pairs, instances: instance ? [instance] : null },
                });
                navigate(`/cockpit/batches/${batch.id}`);
              }}
            />
          </Group>
        </>
      )}
    </Loaded>
  );
}
