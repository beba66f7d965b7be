import { NativeSelect, TagsInput, TextInput } from "@mantine/core";
import { useState } from "react";
import { useLocation } from "wouter";
import type { Schemas } from "../api/client";
import { ActDialog, type Fields } from "../ui/Act";
import { changed, useDirectory, useMerge, userPath } from "./directory";
import type { Editing } from "./Edit";
import { ChosenPerson } from "./inputs";

const KINDS = [
  { value: "person", label: "A person" },
  { value: "service", label: "A service account, which never decides" },
];

export function UserDialog({ before, onClose }: Editing<Schemas["User"]>) {
  const { merge, create } = useMerge();
  const [, navigate] = useLocation();
  const [groups, setGroups] = useState(before?.groups ?? []);
  const knownGroups = useDirectory().data?.groups?.map(group => group.id);

  async function save({ id = "", kind, name, email, manager }: Fields) {
    const fields = changed(before, { name: name ?? null, email: email ?? null, manager: manager ?? null, groups });
    if (before) return merge({ users: [{ id: before.id, ...fields }] });
    const { proposal } = await create({ users: [{ id: id.trim(), kind: kind as Schemas["UserKind"], ...fields }] });
    if (!proposal) navigate(userPath(id.trim()));
  }

  return (
    <ActDialog
      title={before ? `Edit ${before.name ?? before.id}` : "New user"}
      confirm="Save"
      run={save}
      onClose={onClose}
    >
      {!before && (
        <>
          <TextInput
            name="id"
            label="Id"
            description="They sign in with it. It can never be changed or erased."
            required
            data-autofocus
          />
          <NativeSelect name="kind" label="Kind" data={KINDS} />
        </>
      )}
      <TextInput name="name" label="Name" defaultValue={before?.name ?? ""} />
      <TextInput name="email" label="Email" inputMode="email" defaultValue={before?.email ?? ""} />
      <ChosenPerson name="manager" label="Manager" before={before?.manager} />
      <TagsInput
        label="Groups"
        description="Press Enter after each."
        data={knownGroups}
        limit={20}
        splitChars={[]}
        value={groups}
        onChange={setGroups}
      />
    </ActDialog>
  );
}
