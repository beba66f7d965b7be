// The names and the inputs that several of the views of cases share.

import { NativeSelect, type NativeSelectProps, TextInput, type TextInputProps } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { humanize } from "../ui/format";
import { Person } from "../ui/Person";

export const SEVERITIES: Schemas["CaseSeverity"][] = ["low", "medium", "high", "critical"];
export const PRIORITIES: Schemas["DocumentPriority"][] = ["low", "normal", "high", "urgent"];

export const useChoices = () => useGet("/case-choices", {}, { live: false }).data;

export const options = (choices: Schemas["CaseChoice"][] = []) =>
  choices.map(({ id, name }) => ({ value: id, label: name ?? id }));
export const words = (values: string[]) => values.map(value => ({ value, label: humanize(value) }));

export function TypeName({ id }: { id: string }) {
  return useChoices()?.types.find(type => type.id === id)?.name ?? humanize(id);
}

export function GroupName({ id }: { id: string }) {
  return useChoices()?.groups.find(group => group.id === id)?.name ?? id;
}

/** A person, or else a group. */
export function Taker({ user, group, role }: { user?: string | null; group?: string | null; role?: string }) {
  if (user) return <Person id={user} />;
  if (group) return <GroupName id={group} />;
  return role ? `The role ${role}` : "Nobody";
}

/** The engine gives its own cases no title. */
export function titleOf({ title, type, request }: Schemas["Case"]) {
  return title ?? [humanize(type), request?.documentId].filter(Boolean).join(": ");
}

export function GroupInput({ none = "None", ...props }: NativeSelectProps & { none?: string }) {
  const data = [{ value: "", label: none }, ...options(useChoices()?.groups)];
  return <NativeSelect key={data.length} name="group" label="Group" data={data} {...props} />;
}

export function DueInput(props: TextInputProps) {
  return <TextInput type="datetime-local" name="dueAt" label="Due" {...props} />;
}

/** What `DueInput` holds is in the reader's zone. */
export const instant = (local: string) => new Date(local).toISOString();
