import { Group } from "@mantine/core";
import type { Query } from "../api/client";
import { useList } from "../api/hooks";
import { PRIORITIES, useSearch } from "../requests/search";
import { useMe } from "../shell/session";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { humanize } from "../ui/format";
import { Page } from "../ui/Page";
import { Tabbed } from "../ui/Tabbed";
import { SEARCH_BOX, TaskList } from "./TaskList";

type TaskQuery = Query<"get", "/tasks">;

const VIEWS = [
  { name: "", label: "Mine", query: {}, empty: "Nothing waits for you." },
  { name: "groups", label: "Groups", query: {}, empty: "Nothing waits for this group." },
  {
    name: "delegated",
    label: "Delegated",
    query: { view: "standing-in" },
    empty: "Nothing waits for you as a stand-in.",
  },
  { name: "overdue", label: "Overdue", query: { overdue: true }, empty: "Nothing is overdue." },
  { name: "claimed", label: "Claimed", query: { view: "claimed" }, empty: "You have claimed nothing." },
] as const;

export function Inbox() {
  const me = useMe();
  const [filters] = useFilters();
  const { search, priority } = filters;
  const queues = [
    ...(me.groups ?? []).map(group => ({ value: `group:${group}`, label: humanize(group), query: { group } })),
    ...[...new Set(me.roles?.map(grant => grant.role))].map(role => ({
      value: `role:${role}`,
      label: `${humanize(role)} role`,
      query: { role },
    })),
  ];
  const views = VIEWS.filter(({ name }) => name !== "groups" || queues.length);
  const view = views.find(({ name }) => name === filters.view) ?? VIEWS[0];
  const queue = view.name === "groups" ? (queues.find(({ value }) => value === filters.queue) ?? queues[0]) : undefined;
  const query = { ...view.query, ...queue?.query, ...useSearch("/tasks", search), priority } as TaskQuery;
  const tasks = useList("/tasks", { query });

  const tabs = views.map(({ name, label }) => {
    const kept = Object.entries({ view: name, search, priority }).filter((pair): pair is [string, string] => !!pair[1]);
    return { label, active: name === view.name, href: kept.length ? `/tasks?${new URLSearchParams(kept)}` : "/tasks" };
  });
  return (
    <Page title="Inbox">
      <Tabbed label="Views" tabs={tabs} />
      <Group gap="xs">
        <TextFilter id={SEARCH_BOX} name="search" label="Search by title or id" />
        {queue && <ChoiceFilter name="queue" any={queues[0]!.label} choices={queues.slice(1)} />}
        <ChoiceFilter name="priority" any="Any priority" choices={PRIORITIES} />
      </Group>
      <TaskList tasks={tasks} empty={search || priority ? "No task matches." : view.empty} />
    </Page>
  );
}
