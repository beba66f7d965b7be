// The changes of a case's status.

import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Reason } from "../operations/inputs";
import { Act } from "../ui/Act";

const MOVES = {
  waiting: {
    label: "Wait",
    path: "wait",
    text: "comment",
    about: "Says that it waits for somebody else. Its deadline stays.",
  },
  in_progress: { label: "Start work", path: "start", text: "comment", about: "Says that it is being worked on." },
  resolved: { label: "Resolve", path: "resolve", text: "resolution", about: "None of its tasks may be open." },
  reopened: { label: "Reopen", path: "reopen", text: "reason", about: "It gets a new deadline from its type." },
  closed: { label: "Close the case", path: "close", text: "comment", about: "A closed case can only be reopened." },
} as const;

const LABELS = { comment: "Comment", resolution: "Resolution", reason: "Reason" };

export function Moves({ id, statuses }: { id: string; statuses: Schemas["CaseStatus"][] }) {
  const open = Object.entries(MOVES).filter(([status]) => statuses.some(allowed => allowed === status));
  return open.map(([status, move], index) => (
    <Move key={status} id={id} move={move} isMain={index === open.length - 1} />
  ));
}

function Move({ id, move, isMain }: { id: string; move: (typeof MOVES)[keyof typeof MOVES]; isMain: boolean }) {
  const { label, path, text, about } = move;
  const write = useWrite("post", `/cases/{id}/${path}`);
  return (
    <Act
      label={label}
      about={about}
      button={isMain ? { variant: "filled" } : undefined}
      run={body => write.mutateAsync({ id, body })}
    >
      <Reason name={text} label={LABELS[text]} required={text !== "comment"} />
    </Act>
  );
}
