// JSON whose fractions and large numbers never pass through a binary float.

import { LosslessNumber, parse, stringify } from "lossless-json";

/** A number with its own digits. Where the API's types say `number` and it need not be whole, take `Number(…)` of it. */
export const Exact = LosslessNumber;
export type Exact = LosslessNumber;

export const isNumeric = (value: unknown): value is number | Exact =>
  typeof value === "number" || value instanceof Exact;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Exact);

export const readJson = (text: string): unknown =>
  parse(text, null, digits => (/^-?\d{1,15}$/.test(digits) ? Number(digits) : new Exact(digits)));

export const writeJson = (value: unknown, indent?: number) => stringify(value, undefined, indent) ?? "null";
