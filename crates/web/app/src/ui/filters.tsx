// Filters live in the address, so that a view can be bookmarked and shared.

import { NativeSelect, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { humanize } from "./format";

export function useFilters() {
  const [parameters, setParameters] = useSearchParams();
  const filters: Partial<Record<string, string>> = Object.fromEntries(parameters);
  function set(changes: Partial<Record<string, string>>) {
    const next = Object.entries({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
    setParameters(
      next.filter((pair): pair is [string, string] => Boolean(pair[1])),
      { replace: true },
    );
  }
  return [filters, set] as const;
}

export function TextFilter({ name, label, id }: { name: string; label: string; id?: string }) {
  const [filters, set] = useFilters();
  const [typed, setTyped] = useState<string>();
  const apply = useDebouncedCallback((text: string) => set({ [name]: text.trim() }), 250);
  return (
    <TextInput
      id={id}
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={16} />}
      flex="1 1 12rem"
      value={typed ?? filters[name] ?? ""}
      onChange={({ target }) => {
        setTyped(target.value);
        apply(target.value);
      }}
      onBlur={() => {
        apply.flush();
        setTyped(undefined);
      }}
    />
  );
}

/** `any` names the choice that does not filter. */
export function ChoiceFilter({
  name,
  any,
  choices,
}: {
  name: string;
  any: string;
  choices: readonly (string | { value: string; label: string })[];
}) {
  const [filters, set] = useFilters();
  const options = choices.map(choice =>
    typeof choice === "string" ? { value: choice, label: humanize(choice) } : choice,
  );
  return (
    <NativeSelect
      aria-label={humanize(name)}
      data={[{ value: "", label: any }, ...options]}
      value={filters[name] ?? ""}
      onChange={({ target }) => set({ [name]: target.value })}
    />
  );
}
