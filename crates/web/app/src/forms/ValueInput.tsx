import { NativeSelect, Textarea, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { writeJson } from "../api/json";
import { MASK, Typed } from "./draft";
import classes from "./forms.module.css";
import { asText, choicesOf, type Control, type Schema } from "./schema";

interface ValueInputProps {
  control: Control;
  schema?: Schema;
  path: string;
  label: string;
  required?: boolean;
  error?: ReactNode;
  value: unknown;
  onChange: (value: unknown) => void;
}

const LONG_TEXT = /(note|description|reason|comment|remark|justification)s?$/i;

function localTime(time: string) {
  const date = new Date(time);
  return time && new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** One value that has no parts. A blank one is undefined. */
export function ValueInput({ control, schema = {}, path, label, required, error, value, onChange }: ValueInputProps) {
  const shown = value === MASK && control !== "text" ? undefined : value;
  const written = shown === undefined ? "" : control === "json" ? writeJson(shown, 2) : String(shown);
  const text = shown instanceof Typed ? shown.text : written;
  const [isLong] = useState(text.includes("\n") || Number(schema.maxLength) > 200 || LONG_TEXT.test(path));
  const common = { label, error, withAsterisk: required, description: asText(schema.description), "data-path": path };
  const reading = (read: (text: string) => unknown) => ({
    ...common,
    "aria-required": required,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value ? read(target.value) : undefined),
  });

  switch (control) {
    case "choice": {
      const choices = choicesOf(schema);
      const data = choices.map(({ label }, index) => ({ value: String(index), label }));
      const chosen = choices.findIndex(choice => shown !== undefined && writeJson(choice.value) === writeJson(shown));
      const input = reading(index => choices[Number(index)]?.value);
      return <NativeSelect {...input} data={["", ...data]} value={chosen < 0 ? "" : String(chosen)} />;
    }
    case "number":
      return <TextInput {...reading(text => new Typed("number", text))} inputMode="decimal" value={text} />;
    case "date":
      return <TextInput {...reading(String)} type="date" max="9999-12-31" value={text} />;
    case "time": {
      const input = reading(text => new Date(text).toISOString());
      return <TextInput {...input} type="datetime-local" max="9999-12-31T23:59" defaultValue={localTime(text)} />;
    }
    case "text":
      if (!isLong) return <TextInput {...reading(String)} value={text} />;
      return <Textarea {...reading(String)} className={classes.wide} rows={3} resize="vertical" value={text} />;
    default:
      return (
        <Textarea
          {...common}
          description={common.description ?? "In JSON"}
          className={classes.wide}
          classNames={{ input: classes.code }}
          rows={Math.min(Math.max(text.split("\n").length, path ? 2 : 10), 20)}
          spellCheck={false}
          value={text}
          onChange={({ target }) => onChange(new Typed("json", target.value))}
        />
      );
  }
}
