import { Autocomplete, Button, Group, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { ActDialog, type Fields } from "../ui/Act";
import { changed, useMerge } from "./directory";
import type { Editing } from "./Edit";

const OFFICE_HOURS = { "mon-fri": ["09:00-17:00"] };

export function CalendarDialog({ id, before, onClose }: Editing<Schemas["Calendar"]> & { id?: string }) {
  const { merge, create } = useMerge();
  const [rows, setRows] = useState(Object.entries(before?.hours ?? OFFICE_HOURS));

  function save(form: Fields) {
    const hours = new Map<string, string[]>();
    for (const index of rows.keys()) {
      const [days, spans] = [form[`days${index}`]?.trim().toLowerCase(), form[`spans${index}`]];
      if (!spans) continue;
      if (!days) throw new Error(`say on which days ${spans} holds`);
      hours.set(days, [...(hours.get(days) ?? []), ...spans.split(",").map(span => span.trim())]);
    }
    const calendar = changed(before, { zone: form.zone, hours: Object.fromEntries(hours) });
    return (id ? merge : create)({ calendars: { [id ?? form.id?.trim() ?? ""]: calendar } });
  }

  return (
    <ActDialog
      title={id ? `Edit ${id}` : "New calendar"}
      about="Days are such as fri or mon-thu, and hours such as 09:00-12:00, 13:00-17:00. Days without hours are free."
      confirm="Save"
      run={save}
      onClose={onClose}
    >
      {!id && <TextInput name="id" label="Id" required data-autofocus />}
      <Autocomplete
        name="zone"
        label="Time zone"
        required
        limit={20}
        data={Intl.supportedValuesOf("timeZone")}
        defaultValue={before?.zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
      />
      {rows.map(([days, spans], index) => (
        <Group key={index} wrap="nowrap">
          <TextInput name={`days${index}`} label="Days" flex={1} defaultValue={days} />
          <TextInput name={`spans${index}`} label="Hours" flex={2} defaultValue={spans.join(", ")} />
        </Group>
      ))}
      <Button variant="default" size="xs" w="fit-content" onClick={() => setRows([...rows, ["", []]])}>
        Add other days
      </Button>
    </ActDialog>
  );
}
