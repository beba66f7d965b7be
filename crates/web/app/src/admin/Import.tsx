import { Alert, Button, Checkbox, FileInput, Group, NativeSelect, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { type FormEvent, useState } from "react";
import type { Input, Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { counted } from "../audit/words";
import { Failure } from "../ui/Failure";
import { Empty } from "../ui/Listed";
import { Section } from "../ui/Page";
import { AdminPage } from "./AdminPage";
import { Changes } from "./Changes";
import { useAdministers } from "./directory";

const DECIMALS = [
  { value: "", label: "Tell from the numbers" },
  { value: "point", label: "Point, as in 1,250.50" },
  { value: "comma", label: "Comma, as in 1.250,50" },
];
const MOST_NAMED = 50;

function inputOf(files: File[], form: FormData): Input<"post", "/directory/import"> {
  const text = (name: string) => ((form.get(name) as string | null) ?? "").trim();
  const body = new FormData();
  files.forEach(file => body.append("file", file));
  for (const name of ["decimal", "calendar"]) if (text(name)) body.append(name, text(name));
  for (const column of text("ignore").split(",")) if (column.trim()) body.append("ignore", column.trim());
  const maxLeavers = text("maxLeavers") ? Number(text("maxLeavers")) : undefined;
  return { body, query: { sync: form.has("sync"), maxLeavers, dryRun: true } };
}

/** Only what has just been through a dry run can be imported. */
export function Import() {
  const [files, setFiles] = useState<File[]>([]);
  const [sync, setSync] = useState(false);
  const { data, variables, error, isPending, mutate, reset } = useWrite("post", "/directory/import");
  const isDry = Boolean(variables?.query?.dryRun);
  const about = "Users, roles, units and rates from CSV or YAML, and holidays from iCalendar files.";
  if (!useAdministers())
    return (
      <AdminPage about={about}>
        <Empty>Only administrators import.</Empty>
      </AdminPage>
    );

  function check(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    mutate(inputOf(files, new FormData(event.currentTarget)));
  }

  return (
    <AdminPage about={about}>
      <Section title="Files">
        <form onSubmit={check} onChange={reset}>
          <Stack>
            <FileInput
              multiple
              label="Files to import"
              description="They are merged together or not at all. A users' table has columns such as user, name, manager, role, scope and limit."
              placeholder="Choose files"
              value={files}
              onChange={setFiles}
            />
            <SimpleGrid cols={{ base: 1, sm: 3 }}>
              <NativeSelect name="decimal" label="Decimal mark" data={DECIMALS} />
              <TextInput name="ignore" label="Columns to pass over" placeholder="With commas between them" />
              <TextInput name="calendar" label="Calendar for holidays" placeholder="The file's name" />
            </SimpleGrid>
            <Checkbox
              name="sync"
              label="Deactivate the people who are in none of the files"
              checked={sync}
              onChange={({ target }) => setSync(target.checked)}
            />
            {sync && (
              <TextInput
                name="maxLeavers"
                type="number"
                min={0}
                label="At most this many"
                placeholder="A tenth of all"
                maw={220}
              />
            )}
            <Group>
              <Button
                type="submit"
                variant={data ? "default" : "filled"}
                disabled={!files.length}
                loading={isPending && isDry}
              >
                Check the files
              </Button>
            </Group>
          </Stack>
        </form>
      </Section>
      <Failure error={error} />
      {data && (
        <Section
          title={isDry ? "What would change" : "What has changed"}
          actions={
            isDry &&
            data.changes.length + data.proposed.length > 0 && (
              <Button onClick={() => mutate({ ...variables, query: { ...variables.query, dryRun: false } })}>
                Import
              </Button>
            )
          }
        >
          <Outcome of={data} isDry={isDry} />
        </Section>
      )}
    </AdminPage>
  );
}

function Outcome({
  of: { changes, proposed, leavers, stillInactive },
  isDry,
}: {
  of: Schemas["Merged"];
  isDry: boolean;
}) {
  const named = (ids: string[]) => ids.slice(0, MOST_NAMED).join(", ") + (ids.length > MOST_NAMED ? " and others" : "");
  const size = counted(changes.length, "entry", "entries");
  return (
    <>
      <Alert
        role="status"
        color={isDry ? "blue" : "teal"}
        title={isDry ? `This was a dry run. Importing changes ${size} at once.` : `The import changed ${size}.`}
      />
      {leavers.length > 0 && (
        <Alert
          color="orange"
          title={`${counted(leavers.length, "person", "people")} ${isDry ? "would be " : ""}deactivated`}
        >
          {named(leavers)}
        </Alert>
      )}
      {stillInactive.length > 0 && (
        <Alert color="gray" title="Listed, but still inactive">
          {named(stillInactive)}
        </Alert>
      )}
      {changes.length > 0 && <Changes label="Changes" of={changes} />}
      {proposed.length > 0 && (
        <>
          <Alert
            color="orange"
            title={`For a second administrator to confirm: ${counted(proposed.length, "entry", "entries")}`}
          />
          <Changes label="Proposed changes" of={proposed} />
        </>
      )}
    </>
  );
}
