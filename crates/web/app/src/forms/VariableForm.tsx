import { Button, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { type FormEvent, useState } from "react";
import { isNumeric, writeJson } from "../api/json";
import { Act, type Fields } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { Failure } from "../ui/Failure";
import { formatNumber, formatTime, humanize } from "../ui/format";
import { settle } from "./draft";
import type { FormProps } from "./filling";
import { FormKey } from "./FormKey";
import { asSchema, type Control } from "./schema";
import { Unreadable, useSending } from "./useSending";
import { ValueInput } from "./ValueInput";

/** A variable of any other type would lose that type if it were sent as plain JSON, so it is only shown. */
const CONTROLS: Partial<Record<string, Control>> = {
  String: "text",
  Boolean: "choice",
  Short: "number",
  Integer: "number",
  Long: "number",
  Double: "number",
  Null: "json",
};

const NEW_TYPES = [
  { value: "String", label: "Text" },
  { value: "Long", label: "Number" },
  { value: "Boolean", label: "Yes or no" },
  { value: "Null", label: "JSON" },
];

export function inWords(value: unknown, type?: string) {
  if (typeof value === "string") return type === "Date" ? formatTime(value) : value || "–";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return isNumeric(value) ? formatNumber(value) : value == null ? "–" : writeJson(value, 2);
}

/** Stands in for a form that cannot be shown, or for none. It sends only what was changed. */
export function VariableForm({ form, action, submit, children }: FormProps) {
  const [variables, setVariables] = useState(form.variables);
  const [changes, setChanges] = useState<Record<string, unknown>>({});
  const { frame, send, busy, faults, error } = useSending();

  async function add({ name = "", type = "String" }: Fields) {
    if (variables.some(variable => variable.name === name.trim())) throw new Error("There is a variable of that name.");
    setVariables([...variables, { name: name.trim(), type, value: undefined }]);
  }

  function onSubmit(event: FormEvent) {
    event.preventDefault();
    void send("submit", async () => {
      const { value, faults } = settle(changes);
      if (faults.size) throw new Unreadable(faults);
      await submit(Object.fromEntries(Object.keys(changes).map(name => [name, asSchema(value)[name] ?? null])));
    });
  }

  const fixed = variables.filter(({ type }) => !CONTROLS[type]);
  return (
    <form ref={frame} onSubmit={onSubmit}>
      <Stack maw={560}>
        <FormKey form={form} />
        {children}
        {!variables.length && (
          <Text size="sm" c="dimmed">
            There are no variables. You can add any that the process needs.
          </Text>
        )}
        {fixed.length > 0 && (
          <Facts of={fixed.map(({ name, value, type }) => [humanize(name), inWords(value, type)])} />
        )}
        {variables.map(({ name, type, value }) => {
          const control = CONTROLS[type];
          return (
            control && (
              <ValueInput
                key={name}
                control={control}
                schema={{ type: type.toLowerCase() }}
                path={name}
                label={humanize(name)}
                error={faults.get(name)}
                value={Object.hasOwn(changes, name) ? changes[name] : (value ?? undefined)}
                onChange={next => setChanges({ ...changes, [name]: next })}
              />
            )
          );
        })}
        <Failure error={error} />
        <Group gap="xs">
          <Button type="submit" loading={Boolean(busy)}>
            {action}
          </Button>
          <Act label="Add a variable" run={add}>
            <TextInput
              name="name"
              label="Name"
              description="As the process spells it"
              required
              pattern=".*\S.*"
              data-autofocus
            />
            <NativeSelect name="type" label="Type" data={NEW_TYPES} />
          </Act>
        </Group>
      </Stack>
    </form>
  );
}
