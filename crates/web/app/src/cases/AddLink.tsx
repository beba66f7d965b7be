import { NativeSelect, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { readPage, useWrite } from "../api/hooks";
import { Act, type Fields } from "../ui/Act";
import { Failure } from "../ui/Failure";
import { formatTime } from "../ui/format";
import { titleOf, words } from "./choices";
import { OptionalComment, SMALL } from "./Manage";

/** By what each kind is searched. Without a search, the newest are offered. */
const SEARCHES = {
  request: {
    label: "Document number",
    find: async (documentId?: string) =>
      (await readPage("/requests", { query: { documentId } })).items.map(it => ({
        value: it.id,
        label: `${it.documentId}, revision ${it.revision}`,
      })),
  },
  case: {
    label: "Part of its title",
    find: async (summary?: string) =>
      (await readPage("/cases", { query: { summary } })).items.map(it => ({ value: it.id, label: titleOf(it) })),
  },
  process: {
    label: "Business key",
    find: async (businessKey?: string) =>
      (await readPage("/instances", { query: { businessKey } })).items.map(it => ({
        value: it.id,
        label: [it.process, it.businessKey, formatTime(it.startedAt)].filter(Boolean).join(", "),
      })),
  },
};

type Kind = keyof typeof SEARCHES;

export function AddLink({ id }: { id: string }) {
  const link = useWrite("post", "/cases/{id}/link");
  function run({ kind = "", target = "", type = "", comment }: Fields) {
    const to = { [kind]: kind === "document" ? { type: type.trim(), id: target.trim() } : target } as Schemas["Link"];
    return link.mutateAsync({ id, body: { to, comment } });
  }
  return (
    <Act label="Add a link" button={SMALL} run={run}>
      <Target own={id} />
      <OptionalComment />
    </Act>
  );
}

function Target({ own }: { own: string }) {
  const [kind, setKind] = useState<Kind | "document">("request");
  return (
    <>
      <NativeSelect
        name="kind"
        label="Link to"
        data={[...words(Object.keys(SEARCHES)), { value: "document", label: "Document in a business system" }]}
        value={kind}
        onChange={({ target }) => setKind(target.value as Kind)}
      />
      {kind === "document" ? (
        <>
          <TextInput name="type" label="Document type" placeholder="invoice" required />
          <TextInput name="target" label="Document number" required />
        </>
      ) : (
        <Search key={kind} kind={kind} own={own} />
      )}
    </>
  );
}

function Search({ kind, own }: { kind: Kind; own: string }) {
  const [typed, setTyped] = useState("");
  const [text] = useDebouncedValue(typed.trim() || undefined, 250);
  const { data, error } = useQuery({ queryKey: ["linkable", kind, text], queryFn: () => SEARCHES[kind].find(text) });
  const found = data?.filter(({ value }) => value !== own) ?? [];
  const prompt = { value: "", label: !data && !error ? "Searching…" : found.length ? "Choose one" : "None found" };
  return (
    <>
      <TextInput
        type="search"
        label={SEARCHES[kind].label}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <NativeSelect name="target" label="Which one" required data={[prompt, ...found]} />
      <Failure error={error} />
    </>
  );
}
