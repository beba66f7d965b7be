import type { Schemas } from "../api/client";
import { sentence } from "../ui/format";

/** A question is answered by the requester, beside the question. */
export type Action = Exclude<Schemas["TaskAction"], "answer">;

interface Wording {
  label: string;
  about: string;
  done: string;
  /** What must be written with it. */
  needs?: string;
}

export const ACTIONS: Record<Action, Wording> = {
  approve: { label: "Approve", about: "You sign for this revision.", done: "You have approved it." },
  reject: {
    label: "Reject",
    about: "You turn the request down, and the requester is told why.",
    done: "You have rejected it.",
    needs: "Reason",
  },
  "request-change": {
    label: "Request a change",
    about: "It goes back to the requester for a new revision.",
    done: "You have asked for a change.",
    needs: "What should change",
  },
  ask: {
    label: "Ask a question",
    about: "The clock stops until the requester answers. You can still decide.",
    done: "Your question has been sent.",
    needs: "Question",
  },
  "send-back": {
    label: "Send back",
    about: "An earlier step opens again, and the decisions since then no longer count.",
    done: "You have sent it back.",
    needs: "Reason",
  },
  "add-signer": {
    label: "Add a signer",
    about: "Somebody else must approve this step as well.",
    done: "The signer has been added.",
  },
  escalate: { label: "Escalate", about: "Somebody higher up may decide too.", done: "You have escalated it." },
  abstain: {
    label: "Abstain",
    about: "You leave it to the others, and have no further say.",
    done: "You have abstained.",
  },
  claim: { label: "Claim", about: "Nobody else can decide it while you hold it.", done: "You have claimed it." },
  release: { label: "Release", about: "The others can decide it again.", done: "You have released it." },
  "take-back": {
    label: "Take back",
    about: "Your decision no longer counts, and the step is open again.",
    done: "You have taken your decision back.",
  },
};

/** The server's reasons, which are none where the action is allowed. */
export function whyNot(options: Schemas["ApprovalOptions"], action: Action) {
  const refusals = options.actions.find(option => option.action === action)?.refusals ?? [];
  return refusals.map(reason => sentence(reason.message)).join(" ");
}
