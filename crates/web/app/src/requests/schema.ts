// Labels and order from a document's JSON Schema. A document may have fields that its schema does not name.

import { isRecord } from "../api/json";
import { humanize } from "../ui/format";

/** A place in a document, with what the schema says of it. */
export interface Place {
  pointer: string;
  label: string;
  schema: Record<string, unknown>;
  root: Record<string, unknown>;
}

const record = (value: unknown) => (isRecord(value) ? value : {});

export const member = (value: unknown, key: string) =>
  Object.hasOwn(record(value), key) ? record(value)[key] : undefined;

const keysOf = (pointer: string) =>
  pointer
    .split("/")
    .slice(1)
    .map(key => key.replaceAll("~1", "/").replaceAll("~0", "~"));

function resolved(root: unknown, schema: unknown) {
  const { $ref, ...own } = record(schema);
  return { ...(typeof $ref === "string" ? record(keysOf($ref).reduce(member, root)) : {}), ...own };
}

export const top = (schema: unknown): Place => ({
  pointer: "",
  label: "",
  schema: resolved(schema, schema),
  root: record(schema),
});

export function within({ pointer, schema: outer, root }: Place, key: string | number): Place {
  const isItem = typeof key === "number";
  const schema = resolved(root, isItem ? outer.items : member(outer.properties, key));
  const name = typeof schema.title === "string" ? schema.title : humanize(String(key));
  const escaped = String(key).replaceAll("~", "~0").replaceAll("/", "~1");
  return { pointer: `${pointer}/${escaped}`, label: isItem ? `no. ${key + 1}` : name, schema, root };
}

/** The keys that any of these records has: first those of the schema, in its order. */
export function fieldsOf(place: Place, records: Record<string, unknown>[]) {
  const present = new Set(records.flatMap(Object.keys));
  return [...new Set([...Object.keys(record(place.schema.properties)).filter(key => present.has(key)), ...present])];
}

/** Its label names the whole way there. */
export function placeAt(schema: unknown, pointer: string) {
  return keysOf(pointer).reduce((outer, key) => {
    const place = within(outer, /^\d+$/.test(key) && !outer.schema.properties ? Number(key) : key);
    return { ...place, label: outer.label ? `${outer.label} › ${place.label}` : place.label };
  }, top(schema));
}
