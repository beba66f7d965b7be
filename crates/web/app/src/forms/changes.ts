// The forms library knows only floats, and hands back only the fields that it shows. What a person changed is laid over the
// exact value, so that all else keeps its digits and is not lost.

import { isRecord, writeJson } from "../api/json";

export const withFloats = (value: unknown): unknown => JSON.parse(writeJson(value));

/** Gives `exact` itself where nothing has changed. */
export function withChanges(exact: unknown, submitted: unknown): unknown {
  if (isRecord(exact) && isRecord(submitted)) {
    const changed = changesTo(exact, submitted);
    return Object.keys(changed).length ? { ...exact, ...changed } : exact;
  }
  if (Array.isArray(exact) && Array.isArray(submitted)) {
    const rows = rowsWithChanges(exact, submitted);
    return rows.length === exact.length && rows.every((row, place) => row === exact[place]) ? exact : rows;
  }
  return exact !== undefined && JSON.stringify(submitted) === JSON.stringify(withFloats(exact)) ? exact : submitted;
}

export function changesTo(exact: Record<string, unknown>, submitted: Record<string, unknown>) {
  const merged = Object.entries(submitted).map(([name, value]) => [name, withChanges(exact[name], value)] as const);
  return Object.fromEntries(merged.filter(([name, value]) => value !== exact[name]));
}

/** Rows have no ids. One is known by being unchanged or, where none was added or removed, by its place. */
function rowsWithChanges(exact: unknown[], submitted: unknown[]) {
  const free = new Set(exact.keys());
  const origins = submitted.map((row, own) => {
    const origin = [own, ...free].find(place => free.has(place) && withChanges(exact[place], row) === exact[place]);
    free.delete(origin ?? -1);
    return origin;
  });
  return submitted.map((row, own) => {
    const origin = origins[own] ?? (exact.length === submitted.length && free.has(own) ? own : undefined);
    return origin === undefined ? row : withChanges(exact[origin], row);
  });
}
