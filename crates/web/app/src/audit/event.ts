// Audit events come as they are stored, so the API describes only their type. These are the fields that are shown.

import type { Schemas } from "../api/client";

export interface Evidence {
  actor: string;
  onBehalfOf: string | null;
  credential: string;
  authority: {
    holder: string;
    candidate: Schemas["Candidate"];
    grant: Schemas["Grant"] | null;
    rate: Schemas["Rate"] | null;
    appointed: boolean;
    standIn: "substitution" | { delegation: string } | null;
  } | null;
  amount: string | null;
  definitionVersion: number;
  definitionChecksum: string;
  directoryVersion: number;
  revision: number;
  fingerprint: string;
  reasonCode: string | null;
  attachments?: unknown[];
}

export type Remedy = string | Record<string, unknown>;

/** Each type has a few of them. */
export interface AuditEvent {
  type: string;
  comment?: string;
  commentErased?: boolean;
  step: string;
  steps: string[];
  submission: { revision: number; amount: string | null; definitionVersion: number };
  evidence?: Evidence;
  verdict: Schemas["Verdict"];
  reason?: string | { message: string };
  reasons?: { message: string }[];
  block?: { message: string };
  candidates: Schemas["Candidate"][];
  electorate: unknown[];
  tally: Schemas["Tally"] | null;
  outcome: string;
  witness: Schemas["Witness"];
  unattended: boolean;
  manual: boolean;
  started: boolean;
  byRevision: number | null;
  by: string | null;
  confirmedBy: string | null;
  from: string | null;
  to: string | Schemas["Candidate"] | null;
  holder: string;
  signer: string;
  user: string | null;
  owner: string | null;
  assignee: string | null;
  group: string | null;
  validUntil: string | null;
  leaseUntil: string;
  until: string;
  deadline: { due: string | null };
  remedy: Remedy;
  proposal: { remedy: Remedy };
  status: string;
  severity: string;
  priority: string;
  link: { document?: { id: string }; request?: string; process?: string; case?: string };
  entry: Record<string, Record<string, unknown>>;
  delegation: Schemas["Delegation"];
  definition: { key: string; name: string | null; version: number };
  keys: string[];
  proposer: string;
  provider: string;
  tenant: string;
}
