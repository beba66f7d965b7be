// Numbers as people type them. A separator that could mean two things is never guessed.

import { Exact } from "../api/json";

const PLAIN = /^(\d*)(?:[.,](\d+))?$/;
const GROUPED = /^([1-9]\d{0,2}([.,\s'’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
const AMBIGUOUS = /^([1-9]\d{0,2})[.,](\d{3})$/;

/** Throws a sentence that says what to type instead. */
export function readDecimal(typed: string): Exact {
  const text = typed.trim().replace(/^[-−]/, "");
  const sign = text === typed.trim() ? "" : "-";
  const [, thousands, rest] = AMBIGUOUS.exec(text) ?? [];
  if (rest)
    throw new Error(`This can be read in two ways. Write ${sign}${thousands}${rest} or ${sign}${thousands}.${rest}0.`);
  const [plain, grouped] = [PLAIN.exec(text), GROUPED.exec(text)];
  const [whole, fraction] = plain ? [plain[1], plain[2]] : [grouped?.[1]?.replace(/\D/g, ""), grouped?.[3]];
  if (!whole && !fraction) throw new Error("Enter a number, such as 1250.50.");
  return new Exact(`${sign}${BigInt(whole || 0)}${fraction ? `.${fraction}` : ""}`);
}
