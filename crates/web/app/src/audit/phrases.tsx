// What the sentences of a trail are made of.

import { Fragment, type ReactNode } from "react";
import type { Schemas } from "../api/client";
import { humanize } from "../ui/format";
import { Person } from "../ui/Person";
import { When } from "../ui/When";
import type { AuditEvent } from "./event";

/** For each type of event, its sentence. `who` issued the command. */
export type Sentences = Record<string, (event: AuditEvent, who: ReactNode) => ReactNode>;

/** A template whose gaps may hold elements. */
export const say = (texts: TemplateStringsArray, ...gaps: ReactNode[]) =>
  texts.map((text, index) => (
    <Fragment key={index}>
      {text}
      {gaps[index]}
    </Fragment>
  ));

export const strong = (text: ReactNode) => <span style={{ fontWeight: 600 }}>{text}</span>;
export const person = (id: string | null | undefined) => strong(<Person id={id} />);
export const time = (at: string) => <When time={at} />;
export const step = (key: string) => `the step “${humanize(key)}”`;

export function party(of: Schemas["Candidate"] | string | null): ReactNode {
  if (of === null || typeof of === "string") return person(of);
  if ("user" in of) return person(of.user);
  return "group" in of ? say`the group ${strong(of.group)}` : say`the role ${strong(of.role)}`;
}

export const parties = (all: Schemas["Candidate"][]) =>
  all.length
    ? all.map((one, index) => <Fragment key={index}>{say`${index ? ", " : ""}${party(one)}`}</Fragment>)
    : "nobody";
