// Parts of the directory, in words.

import type { Schemas } from "../api/client";
import { isNumeric, isRecord } from "../api/json";
import { formatMoney, humanize } from "../ui/format";

export const describeGrant = ({ role, scope, commodity, limit }: Schemas["Grant"]) =>
  [role, scope && `in ${scope}`, commodity && `for ${commodity}`, limit && `up to ${formatMoney(limit)}`]
    .filter(Boolean)
    .join(" ");

/** Any value, without JSON's punctuation. It is empty for nothing. */
export function describe(value: unknown): string {
  if (Array.isArray(value)) return value.map(describe).join(value.some(isRecord) ? "; " : ", ");
  if (isRecord(value)) {
    if (typeof value.role === "string") return describeGrant(value as Schemas["Grant"]);
    const fields = Object.entries(value).map(([name, field]) => [name, describe(field)]);
    return fields.flatMap(([name, text]) => (text ? `${name}: ${text}` : [])).join(", ");
  }
  if (typeof value === "boolean") return value ? "yes" : "no";
  return isNumeric(value) || typeof value === "string" ? String(value) : "";
}

export function describeCredential(credential: string): string {
  const [, account, own] = /^via:([^/]*)\/(.*)$/.exec(credential) ?? [];
  if (own) return `The service account ${account}. ${describeCredential(own)}`;
  const names: Partial<Record<string, string>> = {
    password: "A password",
    "session:password": "A password, in a browser",
    "session:oidc": "Single sign-on, in a browser",
    jwt: "An identity provider's token",
    vouched: "The word of the program that embeds Paraf",
  };
  return names[credential] ?? credential.replace(/^token:/, "The API token ");
}

/** For the middle of a sentence. */
export const lower = (name: string) => humanize(name).toLowerCase();

export const counted = (count: number, one: string, many = `${one}s`) =>
  `${count.toLocaleString()} ${count === 1 ? one : many}`;
