import { Stack, Text, Title } from "@mantine/core";
import { isNumeric, isRecord } from "../api/json";
import { Facts } from "../ui/Facts";
import { formatDay, formatNumber } from "../ui/format";
import { Money } from "../ui/Money";
import { Section } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { When } from "../ui/When";
import type { Dossier } from "./dossier";
import { Files } from "./Files";
import { fieldsOf, member, type Place, top, within } from "./schema";

export function Document({ dossier }: { dossier: Dossier }) {
  const { request, outline } = dossier;
  return (
    <Section title="Document">
      {request.document ? (
        <Value value={request.document} place={top(outline.schema)} dossier={dossier} />
      ) : (
        <Text size="sm" c="dimmed">
          Its contents have been erased.
        </Text>
      )}
      {!request.erased && <Files request={request.id} />}
    </Section>
  );
}

interface ValueProps<T = unknown> {
  value: T;
  place: Place;
  /** Given where the value is this revision's own, so that its amount and unit are known. */
  dossier?: Dossier;
}

const isTable = (value: unknown): value is Record<string, unknown>[] =>
  Array.isArray(value) && value.length > 0 && value.every(isRecord);

export function Value({ value, place, dossier }: ValueProps) {
  const { type, format } = place.schema;
  if (value == null || value === "") return "–";
  if (isRecord(value)) return <Fields value={value} place={place} dossier={dossier} />;
  if (isTable(value)) return <Lines value={value} place={place} />;
  if (Array.isArray(value)) {
    if (!value.length) return "None";
    return value.map((item, index) => (
      <div key={index}>
        <Value value={item} place={within(place, index)} />
      </div>
    ));
  }
  if (typeof value === "boolean") return value ? "Yes" : "No";
  const text = String(value);
  if (place.pointer === dossier?.outline.amountField) return <Money value={dossier.request.amount} />;
  if (isNumeric(value) || type === "number") return type === "integer" ? text : formatNumber(text);
  if (format === "date" && Date.parse(text)) return formatDay(text);
  if (format === "date-time" && Date.parse(text)) return <When time={text} />;
  const unitName = text === dossier?.request.unit && dossier.outline.unitName;
  return unitName ? `${unitName} (${text})` : text;
}

function Fields({ value, place, dossier }: ValueProps<Record<string, unknown>>) {
  const fields = fieldsOf(place, [value]).map(key => ({ value: value[key], place: within(place, key), dossier }));
  const plain = fields.filter(field => !isTable(field.value));
  return (
    <Stack gap="sm">
      <Facts of={plain.map(field => [field.place.label, <Value key={field.place.pointer} {...field} />])} />
      {fields
        .filter(field => isTable(field.value))
        .map(field => (
          <Stack key={field.place.pointer} gap={6}>
            <Title order={3}>{field.place.label}</Title>
            <Value {...field} />
          </Stack>
        ))}
    </Stack>
  );
}

function Lines({ value, place }: ValueProps<Record<string, unknown>[]>) {
  const line = within(place, 0);
  const columns = fieldsOf(line, value).map(key => ({
    title: within(line, key).label,
    right: value.some(item => isNumeric(member(item, key))) || undefined,
    cell: (item: Record<string, unknown>) => <Value value={member(item, key)} place={within(line, key)} />,
  }));
  return <Rows label={place.label} items={value} columns={columns} keyOf={(_, index) => index} />;
}
