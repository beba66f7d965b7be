import { TextInput } from "@mantine/core";
import { useFilters } from "../ui/filters";
import { PersonInput } from "../ui/Person";

export function DayFilter({ name, label }: { name: string; label: string }) {
  const [filters, set] = useFilters();
  return (
    <TextInput
      type="date"
      aria-label={label}
      leftSection={label}
      leftSectionWidth={52}
      leftSectionProps={{ style: { fontSize: "var(--mantine-font-size-sm)" } }}
      max="9999-12-31"
      defaultValue={filters[name]}
      onChange={({ target }) => set({ [name]: target.value })}
    />
  );
}

export function PersonFilter({ name, any }: { name: string; any: string }) {
  const [filters, set] = useFilters();
  return (
    <PersonInput
      aria-label="Person"
      placeholder={filters[name] ?? any}
      flex="1 1 12rem"
      clearable
      value={filters[name] ?? null}
      onChange={id => set({ [name]: id ?? undefined })}
    />
  );
}

/** The moment at which a day, or one some days later, begins in the reader's zone. */
export function startOf(day: string | undefined, daysLater = 0) {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return start.toJSON() ?? undefined;
}
