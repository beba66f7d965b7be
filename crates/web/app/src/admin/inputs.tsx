import { Autocomplete, type AutocompleteProps } from "@mantine/core";
import { useState } from "react";
import { PersonInput } from "../ui/Person";
import { useDirectory } from "./directory";

export function UnitInput(props: AutocompleteProps) {
  const units = useDirectory().data?.units?.map(unit => unit.id);
  return <Autocomplete data={units} limit={20} {...props} />;
}

/** Whoever is chosen stays, and is shown, even where the search does not find them. */
export function ChosenPerson({ name, label, before }: { name: string; label: string; before?: string | null }) {
  const [id, setId] = useState(before ?? null);
  return <PersonInput name={name} label={label} value={id} onChange={setId} placeholder={id ?? "Nobody"} clearable />;
}
