import { Autocomplete, Fieldset, Group, Stack, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { Exact } from "../api/json";
import { ActDialog, type Fields } from "../ui/Act";
import { changed, useDirectory, useMerge } from "./directory";
import type { Editing } from "./Edit";
import { ChosenPerson, UnitInput } from "./inputs";

/** A parameter that was a text stays one, even where it looks like a number. */
function parameter(typed: string | undefined, before?: unknown) {
  if (typed === undefined || typeof before === "string") return typed ?? null;
  const text = typed.trim();
  if (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return new Exact(text);
  if (text === "true" || text === "false") return text === "true";
  if (before !== undefined)
    throw new Error(`“${text}” must be ${typeof before === "boolean" ? "true or false" : "a number such as 1250.50"}`);
  return text;
}

export function UnitDialog({ before, onClose }: Editing<Schemas["Unit"]>) {
  const { merge, create } = useMerge();
  const { units = [], calendars = {} } = useDirectory().data ?? {};
  const held = Object.entries<unknown>(before?.parameters ?? {});

  function save(form: Fields) {
    const shown = Object.fromEntries(
      ["name", "kind", "parent", "owner", "calendar"].map(name => [name, form[name] ?? null]),
    );
    const edited = held.flatMap(([name, value], index) => {
      const typed = form[`parameter${index}`];
      return (typed ?? "") === String(value) ? [] : [[name, parameter(typed, value)]];
    });
    if (!form.newName !== !form.newValue) throw new Error("give the new parameter both a name and a value");
    if (form.newName) edited.push([form.newName.trim(), parameter(form.newValue)]);
    const parameters = edited.length ? (Object.fromEntries(edited) as Schemas["Unit"]["parameters"]) : undefined;
    const unit = {
      id: before?.id ?? form.id?.trim() ?? "",
      ...changed<Record<string, unknown>>(before, shown),
      parameters,
    };
    return (before ? merge : create)({ units: [unit] });
  }

  return (
    <ActDialog
      title={before ? `Edit ${before.name ?? before.id}` : "New unit"}
      confirm="Save"
      run={save}
      onClose={onClose}
    >
      {!before && <TextInput name="id" label="Id" required data-autofocus />}
      <TextInput name="name" label="Name" defaultValue={before?.name ?? ""} />
      <Group grow>
        <Autocomplete
          name="kind"
          label="Kind"
          data={[...new Set(units.flatMap(unit => unit.kind ?? []))]}
          defaultValue={before?.kind ?? ""}
        />
        <UnitInput name="parent" label="Part of" defaultValue={before?.parent ?? ""} />
      </Group>
      <ChosenPerson name="owner" label="Owner" before={before?.owner} />
      <Autocomplete
        name="calendar"
        label="Calendar"
        placeholder="That of the unit above"
        data={Object.keys(calendars)}
        defaultValue={before?.calendar ?? ""}
      />
      <Fieldset legend="Parameters for rules">
        <Stack gap="xs">
          {held.map(([name, value], index) => (
            <TextInput
              key={name}
              name={`parameter${index}`}
              label={name}
              placeholder="Removed"
              defaultValue={String(value)}
            />
          ))}
          <Group grow>
            <TextInput name="newName" label="New parameter" />
            <TextInput name="newValue" label="Its value" />
          </Group>
        </Stack>
      </Fieldset>
    </ActDialog>
  );
}
