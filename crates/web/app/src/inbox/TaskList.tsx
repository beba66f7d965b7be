import { Button, Checkbox, Group, Paper } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import type { List } from "../api/hooks";
import { Listed } from "../ui/Listed";
import shared from "../requests/request.module.css";
import classes from "./inbox.module.css";
import { Keys } from "./Keys";
import { type Batch, Several } from "./Several";
import { TaskRow } from "./TaskRow";

export const SEARCH_BOX = "inbox-search";

const focusedRow = () => document.activeElement?.closest<HTMLElement>("[data-task]");

function moveFocus(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-task]")];
  const now = rows.indexOf(focusedRow()!);
  rows[now < 0 ? 0 : now + by]?.querySelector("a")?.focus();
}

export function TaskList({ tasks, empty }: { tasks: List<Schemas["Task"]>; empty: string }) {
  const [marked, setMarked] = useState<string[]>([]);
  const [batch, setBatch] = useState<Batch>();
  const approvals = tasks.items?.filter(task => task.request) ?? [];
  const selected = approvals.filter(task => marked.includes(task.id));
  const all = selected.length === approvals.length;

  const toggle = (id = "") => setMarked(ids => (ids.includes(id) ? ids.filter(other => other !== id) : [...ids, id]));
  const decide = (verdict: Batch["verdict"]) => selected.length > 0 && setBatch({ verdict, tasks: selected });
  return (
    <>
      <Listed list={tasks} empty={empty}>
        {items => (
          <Paper withBorder className={classes.frame}>
            {approvals.length > 0 && (
              <Group className={classes.head} gap="xs">
                <Checkbox
                  flex={1}
                  label={selected.length ? `${selected.length} selected` : "Select all"}
                  checked={all}
                  indeterminate={selected.length > 0 && !all}
                  onChange={() => setMarked(all ? [] : approvals.map(task => task.id))}
                />
                {selected.length > 0 && (
                  <div className={shared.bar}>
                    <Button variant="default" size="xs" onClick={() => decide("reject")}>
                      Reject {selected.length}
                    </Button>
                    <Button size="xs" onClick={() => decide("approve")}>
                      Approve {selected.length}
                    </Button>
                  </div>
                )}
              </Group>
            )}
            <ul aria-label="Tasks" className={classes.rows}>
              {items.map(task => (
                <TaskRow key={task.id} task={task} selected={selected.includes(task)} toggle={() => toggle(task.id)} />
              ))}
            </ul>
          </Paper>
        )}
      </Listed>
      {batch && <Several batch={batch} onDecided={() => setMarked([])} onClose={() => setBatch(undefined)} />}
      <Keys
        shortcuts={[
          ["j", "Next task", () => moveFocus(1)],
          ["k", "Previous task", () => moveFocus(-1)],
          ["Enter", "Open it"],
          ["x", "Select it", () => toggle(focusedRow()?.dataset.task)],
          ["a", "Approve the selected", () => decide("approve")],
          ["r", "Reject the selected", () => decide("reject")],
          ["/", "Search", () => document.getElementById(SEARCH_BOX)?.focus()],
        ]}
      />
    </>
  );
}
