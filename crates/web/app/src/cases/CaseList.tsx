import { Group, Text } from "@mantine/core";
import type { Query, Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { Export } from "../ui/Export";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { Listed } from "../ui/Listed";
import { Page, To } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { Tabbed } from "../ui/Tabbed";
import { When } from "../ui/When";
import { options, SEVERITIES, Taker, titleOf, TypeName, useChoices } from "./choices";
import { OpenCase } from "./OpenCase";

type Filter = Query<"get", "/cases">;

const VIEWS: { view: string; label: string; filter: Filter }[] = [
  { view: "", label: "Open", filter: { open: true } },
  { view: "mine", label: "Mine", filter: { open: true, mine: true } },
  { view: "overdue", label: "Overdue", filter: { open: true, overdue: true } },
  { view: "escalated", label: "Escalated", filter: { open: true, escalated: true } },
  { view: "ended", label: "Ended", filter: { open: false } },
];

const COLUMNS: Column<Schemas["Case"]>[] = [
  {
    title: "Case",
    cell: item => (
      <>
        <To href={`/cases/${item.id}`}>{titleOf(item)}</To>
        <Text size="xs" c="dimmed">
          {item.request ? "Opened by Paraf" : <TypeName id={item.type} />}
        </Text>
      </>
    ),
  },
  { title: "Status", cell: item => <Status value={item.status} /> },
  { title: "Severity", cell: item => <Status value={item.severity} /> },
  { title: "With", cell: item => <Taker user={item.owner} group={item.group} /> },
  { title: "Opened", cell: item => <When time={item.openedAt} relative /> },
  {
    title: "Due",
    cell: ({ dueAt, overdue, resolvedAt }) =>
      dueAt &&
      !resolvedAt && (
        <Group gap="xs" wrap="nowrap">
          <When time={dueAt} relative />
          {overdue && <Status value="overdue" />}
        </Group>
      ),
  },
];

export function CaseList() {
  const [{ view, summary, type, severity }] = useFilters();
  const shown = VIEWS.find(own => own.view === view) ?? VIEWS[0]!;
  const query = { ...shown.filter, summary, type, severity: severity as Filter["severity"] };
  const list = useList("/cases", { query });
  const choices = useChoices();
  return (
    <Page
      title="Cases"
      about="Exceptions that have an owner and a deadline, and no fixed route."
      actions={choices && choices.openable.length > 0 && <OpenCase choices={choices} />}
    >
      <Tabbed
        label="Cases"
        tabs={VIEWS.map(own => ({
          href: own.view ? `/cases?view=${own.view}` : "/cases",
          label: own.label,
          active: own === shown,
        }))}
      />
      <Group gap="xs">
        <TextFilter name="summary" label="Search titles" />
        <ChoiceFilter name="type" any="Any type" choices={options(choices?.types)} />
        <ChoiceFilter
          name="severity"
          any="Any severity"
          choices={SEVERITIES.slice(1).map(value => ({ value, label: `At least ${value}` }))}
        />
        <Export
          name="cases"
          path="/cases"
          input={{ query }}
          columns={{
            Title: titleOf,
            Type: item => item.type,
            Status: item => item.status,
            Severity: item => item.severity,
            Owner: item => item.owner,
            Group: item => item.group,
            Opened: item => item.openedAt,
            Due: item => item.dueAt,
          }}
        />
      </Group>
      <Listed list={list} empty="You have a part in no such case.">
        {items => <Rows label="Cases" items={items} columns={COLUMNS} keyOf={item => item.id} />}
      </Listed>
    </Page>
  );
}
