import { ActionIcon, Button, Fieldset, Group, Input, Stack } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { humanize } from "../ui/format";
import { type Faults, pathTo } from "./draft";
import classes from "./forms.module.css";
import { asList, asSchema, asText, blank, controlOf, resolve, type Schema } from "./schema";
import { ValueInput } from "./ValueInput";

interface FieldProps {
  root: Schema;
  faults: Faults;
  part: unknown;
  path: string;
  depth: number;
  label: string;
  required?: boolean;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** The controls for one part of a schema, and for all that lies within it. */
export function SchemaField(props: FieldProps) {
  const { root, part, faults, path, depth, value } = props;
  const schema = resolve(part, root);
  const control = controlOf(schema, value, depth);
  if (control === "group" && !path) return <Members {...props} schema={schema} />;
  if (control !== "group" && control !== "list")
    return <ValueInput {...props} control={control} schema={schema} error={faults.get(path)} />;
  const Parts = control === "group" ? Members : Lines;
  return (
    <Frame {...props} about={asText(schema.description)}>
      <Parts {...props} schema={schema} />
    </Frame>
  );
}

function Frame({ label, path, faults, about, children }: FieldProps & { about?: string; children: ReactNode }) {
  return (
    <Fieldset legend={label} className={classes.wide} p="sm" data-path={path} tabIndex={-1}>
      <Stack gap="xs">
        {about && <Input.Description>{about}</Input.Description>}
        {children}
        {faults.has(path) && <Input.Error role="alert">{faults.get(path)}</Input.Error>}
      </Stack>
    </Fieldset>
  );
}

/** Fields that the schema does not name are shown too. */
function Members({ schema, value, onChange, ...field }: FieldProps & { schema: Schema }) {
  const [properties, given] = [asSchema(schema.properties), asSchema(value)];
  function change(key: string, inner: unknown) {
    const next = { ...given, [key]: inner };
    onChange(field.required || Object.values(next).some(it => it !== undefined) ? next : undefined);
  }
  return (
    <div className={classes.grid}>
      {Object.keys({ ...properties, ...given }).map(key => (
        <SchemaField
          {...field}
          key={key}
          part={properties[key]}
          path={pathTo(field.path, key)}
          depth={field.depth + 1}
          label={asText(resolve(properties[key], field.root).title) ?? humanize(key)}
          required={asList(schema.required).includes(key)}
          value={Object.hasOwn(given, key) ? given[key] : undefined}
          onChange={inner => change(key, inner)}
        />
      ))}
    </div>
  );
}

function Lines({ schema, value, onChange, ...field }: FieldProps & { schema: Schema }) {
  const lines = asList(value);
  const noun = asText(resolve(schema.items, field.root).title) ?? "Line";
  const replace = (next: unknown[]) => onChange(next.length || field.required ? next : undefined);
  return (
    <>
      {lines.map((line, index) => (
        <Group key={`${index} of ${lines.length}`} gap={4} wrap="nowrap" align="flex-start">
          <div className={classes.line}>
            <SchemaField
              {...field}
              part={schema.items}
              path={pathTo(field.path, index)}
              depth={field.depth + 1}
              label={`${noun} ${index + 1}`}
              required
              value={line}
              onChange={next => replace(lines.map((old, at) => (at === index ? next : old)))}
            />
          </div>
          <ActionIcon
            variant="subtle"
            color="gray"
            mt={28}
            aria-label={`Remove ${noun.toLowerCase()} ${index + 1}`}
            onClick={() => replace(lines.filter((_, at) => at !== index))}
          >
            <IconTrash size={16} />
          </ActionIcon>
        </Group>
      ))}
      <Group>
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} />}
          onClick={() => replace([...lines, blank(schema.items, field.root, field.depth + 1)])}
        >
          Add {noun.toLowerCase()}
        </Button>
      </Group>
    </>
  );
}
