import { NativeSelect, SimpleGrid, Textarea, TextInput } from "@mantine/core";
import { useLocation } from "wouter";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { Act, type Fields } from "../ui/Act";
import { PersonInput } from "../ui/Person";
import { DueInput, GroupInput, instant, options, PRIORITIES, SEVERITIES, words } from "./choices";

const USUAL = { value: "", label: "As its type says" };

export function OpenCase({ choices: { types, openable, units } }: { choices: Schemas["CaseChoices"] }) {
  const open = useWrite("post", "/cases");
  const [, navigate] = useLocation();
  async function run({ type = "", title = "", dueAt, ...others }: Fields) {
    const { id } = await open.mutateAsync({ body: { ...others, type, title, dueAt: dueAt && instant(dueAt) } });
    navigate(`/cases/${id}`);
  }
  return (
    <Act label="Open a case" button={{ variant: "filled" }} run={run}>
      <NativeSelect
        name="type"
        label="Type"
        required
        data={options(types.filter(type => openable.includes(type.id)))}
      />
      <TextInput name="title" label="Title" required maxLength={255} data-autofocus />
      <Textarea name="description" label="Description" rows={3} />
      <SimpleGrid cols={2}>
        <NativeSelect name="unit" label="Unit" data={[{ value: "", label: "None" }, ...options(units)]} />
        <PersonInput name="owner" label="Owner" placeholder={USUAL.label} />
        <NativeSelect name="severity" label="Severity" data={[USUAL, ...words(SEVERITIES)]} />
        <NativeSelect name="priority" label="Priority" data={[USUAL, ...words(PRIORITIES)]} />
      </SimpleGrid>
      <GroupInput none={USUAL.label} />
      <DueInput description="Without one, its type sets the deadline." />
    </Act>
  );
}
