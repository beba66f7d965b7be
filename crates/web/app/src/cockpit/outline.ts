// What the cockpit's pages share about definitions and their elements.

import { useEffect } from "react";
import type { Schemas } from "../api/client";
import { type List, useGet } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { humanize } from "../ui/format";

export type Outline = Schemas["Outline"];
export type Element = Schemas["OutlineElement"];

export const titleOf = (definition: { name?: string | null; key: string }) => definition.name || definition.key;

export const isSame = (one: Schemas["Definition"], other: Schemas["Definition"]) =>
  one.key === other.key && one.family === other.family && one.tenant === other.tenant;

/** The body of a loop has no shape or name of its own. */
export const shapeOf = (element: string) => element.replace("#multiInstanceBody", "");

export function nameIn(outline: Outline | undefined, id: string) {
  const shape = shapeOf(id);
  const name = outline?.elements.find(element => element.id === shape)?.name || humanize(shape);
  return shape === id ? name : `${name} (all items)`;
}

export const useOutline = (id: string) => useGet("/definitions/{id}", { id }, { live: false });

/** Newest first. */
export function useVersions(definition: Schemas["Definition"]) {
  const { data } = useGet("/statistics", { query: { key: definition.key } });
  return data?.definitions.filter(version => isSame(version, definition));
}

export function useMayOperate() {
  const me = useMe();
  return hasRole(me, "admin", "operator") || Boolean(me.permissions?.length);
}

/** Reads on to the end of a list, up to a number of items that a page can still show. */
export function useWhole<T>({ items, hasNextPage, isFetching, isError, fetchNextPage }: List<T>) {
  const wantsMore = hasNextPage && !isFetching && !isError && (items?.length ?? 0) < 1000;
  useEffect(() => {
    if (wantsMore) fetchNextPage();
  }, [wantsMore, fetchNextPage]);
}

export const counted = (count: number, noun: string) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
