import { formatMoney } from "../ui/format";
import type { AuditEvent, Remedy } from "./event";
import { parties, party, person, say, type Sentences, step, time } from "./phrases";
import { counted, lower } from "./words";

const DECIDED = {
  approve: "approved",
  reject: "rejected",
  "request-change": "asked for changes",
  abstain: "abstained",
};
const TRIED = { approve: "approve", reject: "reject", "request-change": "ask for changes", abstain: "abstain" };
const OUTCOMES: Partial<Record<string, string>> = {
  done: "it was carried out",
  "no-effect": "it had no effect",
  refused: "it was refused",
  unknown: "its outcome is unknown",
};

function remedy(of: Remedy) {
  const [[kind, subject] = [""]] = typeof of === "string" ? [[of]] : Object.entries(of);
  const words: Partial<Record<string, string>> = {
    reopen: `reopening the request at ${step(String(subject))}`,
    "move-to-version": "moving the request to another version of its definition",
    reassign: "reassigning a task",
    "retry-service": "retrying a service step",
    "fail-service": "failing a service step",
    "cancel-duplicate": "cancelling the request as a duplicate",
    "attach-evidence": "attaching evidence",
    "retry-execution": "trying the execution again",
    reconcile: `recording that ${OUTCOMES[(subject as { outcome?: string } | undefined)?.outcome ?? ""]}`,
  };
  return words[kind] ?? lower(kind);
}

const decider = ({ evidence }: AuditEvent) =>
  say`${person(evidence?.actor)}${evidence?.onBehalfOf && say`, standing in for ${person(evidence.onBehalfOf)},`}`;

export const REQUEST_SENTENCES: Sentences = {
  "request.submitted": ({ submission: { revision, amount } }, who) =>
    say`${who} submitted revision ${revision}${amount && `, for ${formatMoney(amount)}`}.`,
  "request.carried_over": () => "The decisions on the revision before stand for this one.",
  "request.approved": e =>
    say`The request was approved${e.unattended && " with no human decision"}.${e.validUntil && say` That holds until ${time(e.validUntil)}.`}`,
  "request.rejected": () => "The request was rejected.",
  "request.changes_requested": () => "The request went back to its requester for changes.",
  "request.cancelled": (_, who) => say`${who} cancelled the request.`,
  "request.expired": () => "The request expired.",
  "request.superseded": e =>
    e.byRevision ? `Revision ${e.byRevision} replaced the one before.` : "The request lapsed, as its document changed.",
  "request.executed": () => "The request was executed.",
  "request.unknown": () => "It is not known whether the request was executed.",
  "request.released": () => "The request can be executed again.",
  "request.reopened": () => "The request was reopened.",
  "request.moved": e => `The request moved to version ${e.submission.definitionVersion} of its definition.`,
  "request.cap_reached": e =>
    `The cap on unattended approvals was reached, which adds ${e.steps.map(step).join(", ")}.`,
  "request.blocked": e => (e.step ? `The request was blocked at ${step(e.step)}.` : "Its execution was held back."),
  "request.unblocked": e => `The block on ${e.step ? step(e.step) : "its execution"} ended.`,
  "step.closed": e => `The route left ${step(e.step)}.`,
  "task.opened": e => say`It came to ${step(e.step)}${e.candidates.length > 0 && say`, for ${parties(e.candidates)}`}.`,
  "task.candidates_changed": e => say`From now on ${step(e.step)} is for ${parties(e.candidates)}.`,
  "task.quorum_convened": e => `A vote of ${counted(e.electorate.length, "member")} began at ${step(e.step)}.`,
  "task.claimed": e => say`${person(e.holder)} took on ${step(e.step)}.`,
  "task.released": e => say`${person(e.holder)} no longer holds ${step(e.step)}.`,
  "task.reassigned": (e, who) =>
    say`${who} reassigned ${step(e.step)}${e.from && say` from ${person(e.from)}`} to ${party(e.to)}.`,
  "task.reminded": e => `A reminder fell due for ${step(e.step)}.`,
  "task.overdue": e => `The deadline of ${step(e.step)} passed.`,
  "task.escalated": e => say`${person(e.by)} escalated ${step(e.step)}${e.to && say` to ${party(e.to)}`}.`,
  "task.asked": e => say`${person(e.by)} asked a question.`,
  "task.answered": e => say`${person(e.by)} answered.`,
  "task.sent_back": e => say`${decider(e)} sent it back to ${step(e.to as string)}.`,
  "task.signer_added": e => say`${person(e.by)} added ${person(e.signer)} as a signer at ${step(e.step)}.`,
  "task.settled": ({ tally, ...e }) =>
    `The outcome of ${step(e.step)} was “${lower(e.outcome)}”${tally ? `, with ${tally.approved} for and ${tally.rejected} against` : ""}.`,
  "service.answered": e => say`${person(e.by)} answered at ${step(e.step)}.`,
  "decision.recorded": e => say`${decider(e)} ${DECIDED[e.verdict]} at ${step(e.step)}.`,
  "decision.refused": e => say`${decider(e)} tried to ${TRIED[e.verdict]} at ${step(e.step)}, and was refused.`,
  "decision.voided": e => say`The decision of ${person(e.by)} at ${step(e.step)} no longer stands.`,
  "decision.taken_back": e => say`${person(e.by)} took back their decision at ${step(e.step)}.`,
  "correction.proposed": (e, who) => say`${who} proposed ${remedy(e.proposal.remedy)}.`,
  "correction.declined": e => say`${person(e.by)} declined the correction.`,
  "correction.applied": e =>
    say`${person(e.by)} made a correction by ${remedy(e.remedy)}.${e.confirmedBy && say` ${person(e.confirmedBy)} confirmed it.`}`,
  "execution.begun": e => say`${person(e.by)} began to execute it${e.manual && " by hand"}.`,
  "execution.refused": () => "The business system objected to its execution.",
  "execution.document_changed": () => "The business system has another document than the one that was approved.",
  "execution.extended": e => say`The attempt was given until ${time(e.leaseUntil)}.`,
  "execution.lapsed": () => "The attempt ran out of time without a report.",
  "execution.reported": (e, who) =>
    say`${e.witness === "probe" ? "The business system" : who} reported that ${OUTCOMES[e.outcome]}.`,
  "execution.deferred": e => say`The next attempt was put off until ${time(e.until)}.`,
  "execution.called_off": (_, who) => say`${who} called off its execution.`,
  "allowance.used": () => "It counted towards the cap on unattended approvals.",
  "hold.placed": (e, who) => say`${who} placed a legal hold${e.user && say` on ${person(e.user)}`}.`,
  "hold.lifted": (e, who) => say`${who} lifted a legal hold${e.user && say` on ${person(e.user)}`}.`,
  "document.erased": (_, who) => say`${who} erased the contents, comments and files so far.`,
  "erasure.refused": (e, who) => say`${who} tried to erase ${e.user ? person(e.user) : "it"}, and was refused.`,
};
