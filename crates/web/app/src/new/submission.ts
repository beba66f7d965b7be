// What is sent for a draft, and where the server's refusals belong.

import type { Schemas } from "../api/client";
import { isRecord } from "../api/json";
import { settle } from "../forms/draft";
import { type Locate, Unreadable } from "../forms/useSending";

export type Earlier = Schemas["RequestDetail"];

/** No field of a document has this path. */
export const ID_PATH = ".id";

export function documentOf(draft: unknown, earlier?: Earlier) {
  const { value = {}, faults } = settle(draft, { refuseMask: Boolean(earlier) });
  if (faults.size) throw new Unreadable(faults);
  if (!isRecord(value)) throw new Unreadable(new Map([["", "A document is an object of named fields."]]));
  return value;
}

/** Those who made the earlier revision stay barred from approving. */
export const makersOf = (earlier?: Earlier) => ({ createdBy: earlier?.createdBy, editors: earlier?.editors });

export function proposalOf({ proposal }: Earlier) {
  if (!proposal) return undefined;
  const { current, reason, sources, consequences } = proposal;
  if (settle(current, { refuseMask: true }).faults.size)
    throw new Error("Some of the proposal's current values are hidden from you, so it cannot be kept.");
  return { current, reason, sources, consequences };
}

export const locateFault: Locate = ({ code, message }) => {
  if (code === "REVISION_CONFLICT" || code === "STALE_REVISION")
    return [ID_PATH, "A document has this number already. Choose another, or revise that one."];
  const path = code === "INVALID_DOCUMENT" ? /`(.+?)`/.exec(message)?.[1] : undefined;
  return path ? [path, message.replace(/^In `.+?`: /, "").replace(/^`.+?`/, "This")] : undefined;
};
