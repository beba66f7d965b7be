import { Badge, Checkbox, Group, Text } from "@mantine/core";
import { IconClipboardCheck } from "@tabler/icons-react";
import { Link } from "wouter";
import type { Schemas } from "../api/client";
import { isPast } from "../ui/format";
import { Money } from "../ui/Money";
import { Person } from "../ui/Person";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import classes from "./inbox.module.css";

const PRESSING: Partial<Record<number, string>> = { 75: "high", 100: "urgent" };

export function TaskRow({ task, selected, toggle }: { task: Schemas["Task"]; selected: boolean; toggle: () => void }) {
  const { request, dueAt, claimedBy } = task;
  const overdue = Boolean(dueAt && isPast(dueAt));
  const pressing = PRESSING[task.priority];
  const about = request
    ? [request.documentId, request.revision > 1 && `revision ${request.revision}`, task.summary && task.name]
    : [task.case ? "Case" : "Process", task.summary ?? task.instance?.businessKey];
  return (
    <li data-task={task.id} data-selected={selected || undefined} className={classes.row}>
      <div className={classes.pick}>
        {request ? (
          <Checkbox aria-label={`Select ${request.documentId}`} checked={selected} onChange={toggle} />
        ) : (
          <IconClipboardCheck size={20} stroke={1.5} aria-hidden />
        )}
      </div>
      <div className={classes.what}>
        <Group gap="2px 8px">
          <Link href={`/tasks/${task.id}`}>{(request && task.summary) ?? task.name}</Link>
          {pressing && <Status value={pressing} />}
          {task.escalated && <Status value="escalated" />}
          {task.standsInFor.map(holder => (
            <Badge key={holder}>
              For <Person id={holder} />
            </Badge>
          ))}
          {request && claimedBy && (
            <Badge color="gray">
              Claimed by <Person id={claimedBy} />
            </Badge>
          )}
        </Group>
        <Text size="xs" c="dimmed">
          {about.filter(Boolean).join(" · ")}
          {(request ?? claimedBy) && (
            <>
              {request ? " · from " : " · with "}
              <Person id={request?.requester ?? claimedBy} />
            </>
          )}
        </Text>
      </div>
      <div className={classes.figures}>
        {request?.amount && (
          <Text size="sm" fw={600}>
            <Money value={request.amount} />
          </Text>
        )}
        <Text size="xs" c={overdue ? "red" : "dimmed"} fw={overdue ? 600 : undefined}>
          {dueAt ? (overdue ? "Was due " : "Due ") : "Opened "}
          <When time={dueAt ?? task.createdAt} relative />
        </Text>
      </div>
    </li>
  );
}
