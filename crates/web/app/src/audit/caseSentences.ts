import type { AuditEvent } from "./event";
import { party, person, say, type Sentences, time } from "./phrases";
import { lower } from "./words";

const holder = (user: string | null, group: string | null) =>
  user ? person(user) : group ? party({ group }) : "nobody";

const due = ({ deadline }: AuditEvent) => deadline.due && say` It is due on ${time(deadline.due)}.`;

export const CASE_SENTENCES: Sentences = {
  "case.opened": (e, who) => say`${who} opened a case.${due(e)}`,
  "case.commented": (_, who) => say`${who} commented.`,
  "case.attached": (_, who) => say`${who} attached a file.`,
  "case.assigned": (e, who) => say`${who} assigned the case to ${holder(e.owner, e.group)}.`,
  "case.classified": (e, who) => say`${who} set the severity to ${e.severity} and the priority to ${e.priority}.`,
  "case.status_changed": (e, who) => say`${who} marked the case as ${lower(e.status)}.`,
  "case.root_cause_given": (_, who) => say`${who} gave the root cause.`,
  "case.resolved": (e, who) =>
    e.comment || e.commentErased ? say`${who} resolved the case.` : "The case was resolved, as its cause has gone.",
  "case.closed": (_, who) => say`${who} closed the case.`,
  "case.reopened": (e, who) => say`${who} reopened the case.${due(e)}`,
  "case.carried_over": () => "The case passed to the document's next revision.",
  "case.linked": ({ link, started }, who) =>
    say`${who} ${started ? "started" : "linked"} ${link.document ? `the document ${link.document.id}` : `a ${Object.keys(link).join()}`}.`,
  "case.task_opened": (e, who) => say`${who} added a task for ${holder(e.assignee, e.group)}.`,
  "case.task_assigned": (e, who) =>
    e.assignee ? say`A task is now with ${person(e.assignee)}.` : say`${who} released a task.`,
  "case.task_completed": (_, who) => say`${who} completed a task.`,
  "case.task_cancelled": (_, who) => say`${who} cancelled a task.`,
  "case.rescheduled": (e, who) => say`${who} changed the deadline.${due(e)}`,
  "case.overdue": () => "The case's deadline passed.",
  "case.escalated": (e, who) => say`${who} escalated the case to ${party(e.to)}.`,
};
