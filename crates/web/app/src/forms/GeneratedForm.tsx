import { Button, Checkbox, Group, Stack } from "@mantine/core";
import { type FormEvent, useState } from "react";
import { Facts } from "../ui/Facts";
import { Failure } from "../ui/Failure";
import { humanize } from "../ui/format";
import { settle } from "./draft";
import type { FormProps } from "./filling";
import { FormKey } from "./FormKey";
import { type Field, fromIsoDay, isDay, locateField, toIsoDay } from "./generated";
import { asSchema, type Control } from "./schema";
import { Unreadable, useSending } from "./useSending";
import { ValueInput } from "./ValueInput";
import { inWords } from "./VariableForm";

const CONTROLS: Partial<Record<string, Control>> = { long: "number", enum: "choice" };

/** An application's own type may hold anything. */
const controlOf = (field: Field, value: unknown) =>
  isDay(field) ? "date" : (CONTROLS[field.type] ?? (typeof (value ?? "") === "string" ? "text" : "json"));

const labelOf = (field: Field) => field.label ?? humanize(field.id);
const isFixed = (field: Field) => "readonly" in field.constraints;

const schemaOf = (field: Field) => ({
  oneOf: field.choices.map(({ id, name }) => ({ const: id, title: name })),
  description: field.type === "date" && !isDay(field) ? `As ${field.datePattern}` : undefined,
});

/** The fields of `camunda:formData`. The server checks their constraints. */
export function GeneratedForm({ form, action, submit, children }: FormProps) {
  const known = new Map(form.variables.map(({ name, value }) => [name, value]));
  const open = form.fields.filter(field => !isFixed(field));
  const [draft, setDraft] = useState<Record<string, unknown>>(() => {
    const first = (field: Field) => known.get(field.id) ?? (field.type === "boolean" ? false : undefined);
    return Object.fromEntries(
      open.map(field => [
        field.id,
        isDay(field) ? toIsoDay(String(first(field) ?? ""), field.datePattern) : first(field),
      ]),
    );
  });
  const { frame, send, busy, faults, error } = useSending(locateField);

  function onSubmit(event: FormEvent) {
    event.preventDefault();
    void send("submit", async () => {
      const { value, faults } = settle(draft);
      const values = open.map(field => {
        const given = asSchema(value)[field.id] ?? "";
        // The server takes an empty value for "as it was", and does not check the business key.
        if (given === "" && "required" in field.constraints && !faults.has(field.id))
          faults.set(field.id, "This is required.");
        return [field.id, given === "" ? null : isDay(field) ? fromIsoDay(String(given), field.datePattern) : given];
      });
      if (faults.size) throw new Unreadable(faults);
      await submit(Object.fromEntries(values) as Record<string, unknown>);
    });
  }

  const fixed = form.fields.filter(isFixed);
  const shown = (field: Field) => field.choices.find(it => it.id === known.get(field.id))?.name ?? known.get(field.id);
  return (
    <form ref={frame} onSubmit={onSubmit}>
      <Stack maw={560}>
        <FormKey form={form} />
        {children}
        {fixed.length > 0 && <Facts of={fixed.map(field => [labelOf(field), inWords(shown(field))])} />}
        {open.map(field => {
          const [label, error] = [labelOf(field), faults.get(field.id)];
          const change = (value: unknown) => setDraft({ ...draft, [field.id]: value });
          return field.type === "boolean" ? (
            <Checkbox
              key={field.id}
              {...{ label, error }}
              data-path={field.id}
              checked={draft[field.id] === true}
              onChange={({ target }) => change(target.checked)}
            />
          ) : (
            <ValueInput
              key={field.id}
              {...{ label, error }}
              control={controlOf(field, known.get(field.id))}
              schema={schemaOf(field)}
              path={field.id}
              required={"required" in field.constraints}
              value={draft[field.id]}
              onChange={change}
            />
          );
        })}
        <Failure error={error} />
        <Group>
          <Button type="submit" loading={Boolean(busy)}>
            {action}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
