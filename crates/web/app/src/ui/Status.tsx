import { Badge } from "@mantine/core";
import { humanize } from "./format";

const COLOURS: Record<string, string[]> = {
  teal: ["approved", "executed", "completed", "resolved", "published", "done", "delivered", "verified"],
  blue: ["pending", "executing", "active", "open", "in_progress", "reopened", "running"],
  orange: ["changes_requested", "waiting", "suspended", "draft", "high", "escalated"],
  red: ["rejected", "unknown", "blocked", "failed", "overdue", "urgent", "critical", "incident", "dead"],
};

/** The same word has the same colour everywhere. */
export function Status({ value }: { value: string }) {
  const colour = Object.keys(COLOURS).find(colour => COLOURS[colour]?.includes(value.toLowerCase()));
  return <Badge color={colour ?? "gray"}>{humanize(value)}</Badge>;
}
