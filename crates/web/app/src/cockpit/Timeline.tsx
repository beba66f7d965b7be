import { Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import type { List } from "../api/hooks";
import { humanize } from "../ui/format";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { Person } from "../ui/Person";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { took } from "./Instances";
import { nameIn, type Outline } from "./outline";

type Visit = Schemas["Activity"];

export function Timeline({ history, outline }: { history: List<Visit>; outline: Outline }) {
  function element({ element, name, task, called, endedAt, assignee }: Visit) {
    const title = name || nameIn(outline, element);
    const href = called ? `/cockpit/instances/${called}` : task && !endedAt && `/tasks/${task}`;
    return (
      <>
        {href ? <To href={href}>{title}</To> : title}
        <Text size="xs" c="dimmed">
          {humanize(outline.elements.find(({ id }) => id === element)?.type.replace(/^none/, "") ?? "")}
          {assignee && " · "}
          {assignee && <Person id={assignee} />}
        </Text>
      </>
    );
  }
  const columns: Column<Visit>[] = [
    { title: "Element", cell: element },
    { title: "State", cell: it => <Status value={it.cancelled ? "cancelled" : it.endedAt ? "completed" : "active"} /> },
    { title: "Started", cell: ({ startedAt }) => <When time={startedAt} /> },
    { title: "Took", right: true, cell: visit => visit.endedAt !== visit.startedAt && took(visit) },
  ];
  return (
    <Listed list={history} empty="No history is kept for it.">
      {items => <Rows label="Timeline" items={items} columns={columns} keyOf={({ id }) => id} />}
    </Listed>
  );
}
