import { Select, type SelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call, type Schemas } from "../api/client";
import { useList } from "../api/hooks";

const AT_ONCE = 50;

let gathering: { ids: string[]; found: Promise<Schemas["Person"][]> } | undefined;

/** The names that a page asks for together are fetched together. */
async function nameOf(id: string) {
  if (!gathering || gathering.ids.length === AT_ONCE) {
    const ids: string[] = [];
    const found = new Promise(later => setTimeout(later)).then(async () => {
      if (gathering?.ids === ids) gathering = undefined;
      return (await call("get", "/people", { query: { ids: JSON.stringify(ids) } })).items;
    });
    gathering = { ids, found };
  }
  gathering.ids.push(id);
  return (await gathering.found).find(person => person.id === id)?.name ?? id;
}

/** A user's name. Nobody is the engine itself. */
export function Person({ id }: { id: string | null | undefined }) {
  const name = useQuery({
    queryKey: ["name", id],
    queryFn: () => nameOf(id!),
    enabled: Boolean(id),
    staleTime: "static",
  });
  return id ? <span title={id}>{name.data ?? id}</span> : "Paraf";
}

/** Searches the active people. In a form, its value is the id. */
export function PersonInput(props: SelectProps) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed.replace(/ \(.*/, ""), 150);
  const people = useList("/people", { query: { search, limit: 20 } }, { live: false });
  const data = people.items?.map(({ id, name }) => ({ value: id, label: name ? `${name} (${id})` : id }));
  return (
    <Select
      searchable
      data={data}
      filter={({ options }) => options}
      onSearchChange={setTyped}
      nothingFoundMessage="Nobody of that name"
      {...props}
    />
  );
}
