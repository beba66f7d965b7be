// Values while they are being edited. What nobody has touched stays exactly as it came.

import { isRecord, readJson } from "../api/json";
import { readDecimal } from "./decimal";

/** What the server puts in the place of a value that the reader may not see. */
export const MASK = "***";

/** Text that has yet to be read as a value. */
export class Typed {
  constructor(
    readonly kind: "number" | "json",
    readonly text: string,
  ) {}

  read(): unknown {
    if (this.kind === "number") return readDecimal(this.text);
    try {
      return readJson(this.text);
    } catch (cause) {
      throw new Error(`This is not JSON: ${(cause as Error).message}.`, { cause });
    }
  }
}

/** Messages by the path of their field, written as the server writes it: `lines[0].price`. */
export type Faults = Map<string, string>;

export const pathTo = (parent: string, key: string | number) =>
  typeof key === "number" ? `${parent}[${key}]` : parent ? `${parent}.${key}` : key;

/** The value that a draft stands for. It is of use only if there are no faults. */
export function settle(draft: unknown, { refuseMask = false } = {}) {
  const faults: Faults = new Map();
  function visit(value: unknown, path: string): unknown {
    if (value instanceof Typed) {
      try {
        return value.text.trim() ? visit(value.read(), path) : undefined;
      } catch (fault) {
        return void faults.set(path, (fault as Error).message);
      }
    }
    if (refuseMask && value === MASK) faults.set(path, "This is hidden from you, so enter it again.");
    if (Array.isArray(value)) {
      const items = value.map((item, index) => visit(item, pathTo(path, index)));
      for (const at of items.map((item, index) => item === undefined && pathTo(path, index)))
        if (at && !faults.has(at)) faults.set(at, "Fill this in, or remove it.");
      return items;
    }
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).map(([key, inner]) => [key, visit(inner, pathTo(path, key))] as const);
    return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
  }
  return { value: visit(draft, ""), faults };
}
