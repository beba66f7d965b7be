// Which control suits a part of a JSON Schema. Whether a document is valid is the server's to say.

import { isNumeric, isRecord, writeJson } from "../api/json";
import { MASK, Typed } from "./draft";

export type Schema = Record<string, unknown>;
export type Control = "group" | "list" | "choice" | "number" | "date" | "time" | "text" | "json";

/** A schema may refer to itself. Below this depth the rest is edited as JSON. */
const DEEPEST = 5;
const MOST_REFERENCES = 8;

export const asSchema = (value: unknown): Schema => (isRecord(value) ? value : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asText = (value: unknown) => (typeof value === "string" ? value : undefined);

/** Follows references within the same schema. */
export function resolve(part: unknown, root: Schema, followed = 0): Schema {
  const { $ref, ...own } = asSchema(part);
  const pointer = asText($ref);
  if (!pointer?.startsWith("#") || followed > MOST_REFERENCES) return own;
  const keys = decodeURIComponent(pointer).split("/").slice(1);
  const target = keys.reduce<unknown>((at, key) => asSchema(at)[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
  return { ...resolve(target, root, followed + 1), ...own };
}

function typeOf(schema: Schema) {
  const types = [schema.type ?? (schema.properties ? "object" : [])].flat().filter(type => type !== "null");
  return types.length === 1 ? types[0] : undefined;
}

export function choicesOf(schema: Schema): { value: unknown; label: string }[] {
  const choice = (value: unknown, title?: unknown) => ({
    value,
    label: asText(title) ?? asText(value) ?? writeJson(value),
  });
  const branches = asList(schema.oneOf ?? schema.anyOf).map(asSchema);
  if (schema.enum) return asList(schema.enum).map(value => choice(value));
  if ("const" in schema) return [choice(schema.const)];
  if (branches.length && branches.every(it => "const" in it)) return branches.map(it => choice(it.const, it.title));
  return typeOf(schema) === "boolean" ? [choice(true, "Yes"), choice(false, "No")] : [];
}

/** A value that does not fit its schema's control is shown as JSON, so that nothing is hidden or lost. */
export function controlOf(schema: Schema, value: unknown, depth: number): Control {
  if (value instanceof Typed) return value.kind;
  const fits = (truth: boolean) => truth || value === undefined || value === MASK;
  const choices = choicesOf(schema);
  if (choices.length) return fits(choices.some(it => writeJson(it.value) === writeJson(value))) ? "choice" : "json";
  const [type, text] = [typeOf(schema), asText(value)];
  if (type === "object" && schema.properties && depth < DEEPEST && fits(isRecord(value))) return "group";
  if (type === "array" && isRecord(schema.items) && depth < DEEPEST && fits(Array.isArray(value))) return "list";
  if ((type === "number" || type === "integer") && fits(isNumeric(value) || text !== undefined)) return "number";
  if (type !== "string" || !fits(text !== undefined)) return "json";
  const isTime = fits(!Number.isNaN(Date.parse(text ?? "")));
  if (schema.format === "date" && isTime) return "date";
  return schema.format === "date-time" && isTime ? "time" : "text";
}

/** The schema's defaults. */
export function blank(part: unknown, root: Schema, depth = 0): unknown {
  const schema = resolve(part, root);
  if ("default" in schema) return schema.default;
  if (controlOf(schema, undefined, depth) !== "group") return undefined;
  const entries = Object.entries(asSchema(schema.properties)).flatMap(([key, inner]) => {
    const isWanted = asList(schema.required).includes(key) || "default" in resolve(inner, root);
    return isWanted ? [[key, blank(inner, root, depth + 1)] as const] : [];
  });
  return Object.fromEntries(entries);
}
