import type { AuditEvent } from "./event";
import { person, say, type Sentences, strong, time } from "./phrases";
import { counted, describe, lower } from "./words";

function entry(event: AuditEvent) {
  const [[kind, { id, from, to }] = ["", {}]] = Object.entries(event.entry);
  if (kind === "user") return say`the user ${person(describe(id))}`;
  if (kind === "rate") return `a rate from ${describe(from)} to ${describe(to)}`;
  if (kind === "delegation") return say`a delegation to ${person(describe(to))}`;
  return say`the ${lower(kind)}${id !== undefined && say` ${strong(describe(id))}`}`;
}

const version = ({ definition }: AuditEvent) =>
  say`version ${definition.version} of ${strong(definition.name ?? definition.key)}`;

export const DIRECTORY_SENTENCES: Sentences = {
  "directory.changed": (e, who) => say`${who} saved ${entry(e)}.`,
  "delegation.given": ({ delegation }, who) =>
    say`${who} delegated to ${person(delegation.to)} until ${time(delegation.until)}.`,
  "delegation.approved": (_, who) => say`${who} approved a delegation.`,
  "delegation.revoked": (_, who) => say`${who} revoked a delegation.`,
  "proposal.made": (e, who) => say`${who} proposed ${counted(e.keys.length, "change")} to a second person.`,
  "proposal.confirmed": (e, who) => say`${who} confirmed a proposal of ${person(e.proposer)}.`,
  "proposal.rejected": (_, who) => say`${who} rejected a proposal.`,
  "password.set": (e, who) => say`${who} set the password of ${person(e.user)}.`,
  "token.issued": (e, who) => say`${who} issued an API token to ${person(e.user)}.`,
  "token.revoked": (e, who) => say`${who} revoked an API token of ${person(e.user)}.`,
  "user.provisioned": e => say`${person(e.user)} was brought in line with the identity provider ${e.provider}.`,
  "user.unlocked": (e, who) => say`${who} unlocked ${person(e.user)}.`,
  "user.erased": (e, who) => say`${who} erased the name and email of ${person(e.user)}.`,
  "tenant.created": (e, who) => say`${who} created the tenant ${strong(e.tenant)}.`,
  "definition.drafted": (e, who) => say`${who} drafted ${version(e)}.`,
  "definition.published": (e, who) => say`${who} published ${version(e)}.`,
  "definition.retirement_asked": (e, who) => say`${who} asked to retire ${version(e)}.`,
  "definition.retired": (e, who) => say`${who} retired ${version(e)}.`,
  "definition.deleted": (_, who) => say`${who} deleted a definition.`,
  "deployment.deleted": (_, who) => say`${who} deleted a deployment.`,
};
