// Reading and changing the directory. A change names only the fields that it changes, and the server keeps the rest.

import { notifications } from "@mantine/notifications";
import { call, type Schemas } from "../api/client";
import { useGet, useWrite } from "../api/hooks";
import { writeJson } from "../api/json";
import { useMe } from "../shell/session";

export const useAdministers = () => Boolean(useMe().roles?.some(grant => grant.role === "admin" && !grant.scope));

export const WITHOUT_USERS = { query: { withoutUsers: true } };

export const useDirectory = () => useGet("/directory", WITHOUT_USERS, { live: false });

/** An id may hold any character, so it is no part of the path. */
export const userPath = (id: string) => `/admin/user?${new URLSearchParams({ id })}`;

export function announce(done: string, proposal: string | null | undefined) {
  notifications.show({
    message: proposal ? "This waits for a second administrator, under Proposals." : done,
    color: proposal ? "orange" : "teal",
    closeButtonProps: { "aria-label": "Dismiss" },
  });
}

export function useMerge() {
  const write = useWrite("patch", "/directory");
  async function merge(body: Schemas["Directory"]) {
    const merged = await write.mutateAsync({ body });
    announce(merged.changed ? "Saved." : "Nothing has changed.", merged.proposal);
    return merged;
  }
  /** A merge would overwrite an entry of the same id, so a dry run comes first. */
  async function create(body: Schemas["Directory"]) {
    const { changes, proposed } = await call("patch", "/directory", { body, query: { dryRun: true } });
    if (![...changes, ...proposed].some(change => change.new)) throw new Error("this exists already; edit it instead");
    return merge(body);
  }
  return { merge, create };
}

/** The fields of `after` that differ from `before`. Null clears one. */
export function changed<T extends object>(before: Partial<T> | undefined, after: T) {
  const differs = ([name, value]: [string, unknown]) => writeJson(before?.[name as keyof T]) !== writeJson(value);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<T>;
}
