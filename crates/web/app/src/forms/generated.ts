// Camunda's generated fields: their dates, and their constraints in words.

import type { Schemas } from "../api/client";
import type { Locate } from "./useSending";

export type Field = Schemas["GeneratedField"];

const DAY_PARTS = ["yyyy", "MM", "dd"];

/** Whether a pattern holds just a day, so that the browser's calendar can fill it. */
export const isDay = ({ type, datePattern }: Field) =>
  type === "date" &&
  datePattern
    .match(/[a-z']+/gi)
    ?.sort()
    .join() === "MM,dd,yyyy";

export const toIsoDay = (text: string, pattern: string) =>
  text && DAY_PARTS.map(part => text.slice(pattern.indexOf(part)).slice(0, part.length)).join("-");

export const fromIsoDay = (day: string, pattern: string) =>
  DAY_PARTS.reduce((text, part, index) => text.replace(part, day.split("-")[index] ?? ""), pattern);

const DEMANDS: Partial<Record<string, (bound?: string) => string>> = {
  required: () => "This is required.",
  min: bound => `Enter at least ${bound}.`,
  max: bound => `Enter less than ${bound}.`,
  minlength: bound => `Enter at least ${bound} characters.`,
  maxlength: bound => `Enter at most ${bound} characters.`,
};

export const locateField: Locate = ({ message }) => {
  const [, id, cause = ""] = /^invalid value for the form field '(.+?)': (.*)/.exec(message) ?? [];
  const [, constraint = "", bound] = /^validation of (\w+)(?:\((.*)\))?/.exec(cause) ?? [];
  const plain = cause.replace("it is not a value of this long field", "Enter a whole number").replace(/^it/, "It");
  return id ? [id, DEMANDS[constraint]?.(bound) ?? `${plain}.`] : undefined;
};
