// Numbers, money, times and names as the reader writes them.

import type { Exact } from "../api/json";

/** All digits are kept: `Intl` formats a decimal's text exactly. */
export function formatNumber(value: number | Exact | string, leastDecimals = 0) {
  const text = String(value);
  if (!/^-?\d+(\.\d+)?$/.test(text)) return text;
  const decimals = Math.max(text.split(".")[1]?.length ?? 0, leastDecimals);
  return new Intl.NumberFormat(undefined, { minimumFractionDigits: decimals }).format(text as `${number}`);
}

/** Takes the API's `1250.5 EUR`. */
export function formatMoney(money: string) {
  const [amount = "", currency = ""] = money.split(" ");
  const usual = /^[A-Z]{3}$/.test(currency) ? new Intl.NumberFormat("en", { style: "currency", currency }) : undefined;
  return `${formatNumber(amount, usual?.resolvedOptions().minimumFractionDigits)}\u00a0${currency}`;
}

export const formatTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A day such as 2027-03-01 is the same in every zone. */
export const formatDay = (day: string) =>
  new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

function inLargestUnit(seconds: number) {
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? (["second", 1] as const);
  return [Math.round(seconds / length), unit] as const;
}

export function formatDuration(seconds: number) {
  const [count, unit] = inLargestUnit(seconds);
  return new Intl.NumberFormat("en", { style: "unit", unit, unitDisplay: "long" }).format(count);
}

export function formatRelative(time: string) {
  const [count, unit] = inLargestUnit((Date.parse(time) - Date.now()) / 1000);
  return unit === "second" ? "just now" : new Intl.RelativeTimeFormat("en").format(count, unit);
}

export const isPast = (time: string) => Date.parse(time) <= Date.now();

/** `costCenter`, `cost_center` and `COST_CENTER` all read "Cost center". */
export function humanize(name: string) {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[_.-]+/g, " ")
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The server's messages begin in lower case and have no full stop. */
export const sentence = (message: string) =>
  message.charAt(0).toUpperCase() + message.slice(1).replace(/[^.?!]$/, "$&.");
