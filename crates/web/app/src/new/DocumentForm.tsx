import { Button, Checkbox, Group, Stack, Text, TextInput } from "@mantine/core";
import { type FormEvent, type KeyboardEvent, useState } from "react";
import { useLocation } from "wouter";
import { call, type Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { writeJson } from "../api/json";
import { Typed } from "../forms/draft";
import classes from "../forms/forms.module.css";
import { blank, controlOf, resolve } from "../forms/schema";
import { SchemaField } from "../forms/SchemaField";
import { Unreadable, useSending } from "../forms/useSending";
import { Failure } from "../ui/Failure";
import { Section } from "../ui/Page";
import { type Attached, Attachments, toNewFile } from "./Attachments";
import type { Offering } from "./Offered";
import { RoutePreview } from "./RoutePreview";
import { documentOf, type Earlier, ID_PATH, locateFault, makersOf, proposalOf } from "./submission";

interface DocumentFormProps {
  offering: Offering;
  /** The revision that this one follows, and its attachments. */
  earlier?: Earlier;
  files?: Attached[];
}

/** Enter at the end of a line must not send half an order to its approvers. */
function ignoreEnter(event: KeyboardEvent) {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
}

export function DocumentForm({ offering, earlier, files: kept = [] }: DocumentFormProps) {
  const [schema, definition] = [offering.schema ?? {}, offering.definition.key];
  const [, navigate] = useLocation();
  const [documentId, setDocumentId] = useState(earlier?.documentId ?? "");
  const [draft, setDraft] = useState<unknown>(() => earlier?.document ?? blank(schema, schema) ?? {});
  const [files, setFiles] = useState(kept);
  const [keepsProposal, setKeepsProposal] = useState(true);
  const [preview, setPreview] = useState<{ of: unknown; route: Schemas["Preview"] }>();
  const { frame, send, busy, faults, error } = useSending(locateFault);
  const write = useWrite("post", "/requests", "Submitted.");

  async function foresee() {
    const body = { definition, document: documentOf(draft, earlier), ...makersOf(earlier) };
    setPreview({ of: draft, route: await call("post", "/previews", { body }) });
  }

  async function switchEditor() {
    const document = documentOf(draft);
    setDraft(draft instanceof Typed ? document : new Typed("json", writeJson(document, 2)));
  }

  function submit(event: FormEvent) {
    event.preventDefault();
    void send("submit", async () => {
      if (!documentId.trim()) throw new Unreadable(new Map([[ID_PATH, "This is required."]]));
      const body = {
        definition,
        documentId: earlier?.documentId ?? documentId.trim(),
        revision: (earlier?.revision ?? 0) + 1,
        document: documentOf(draft, earlier),
        proposal: earlier && keepsProposal ? proposalOf(earlier) : undefined,
        attachments: await Promise.all(files.map(file => toNewFile(file, earlier?.id))),
        ...makersOf(earlier),
      };
      navigate(`/requests/${(await write.mutateAsync({ body })).id}`);
    });
  }

  const editorSwitch = controlOf(resolve(schema, schema), undefined, 0) === "group" && (
    <Button variant="subtle" size="compact-xs" onClick={() => send("editor", switchEditor)}>
      {draft instanceof Typed ? "Edit as a form" : "Edit as JSON"}
    </Button>
  );
  return (
    <form ref={frame} onSubmit={submit} onKeyDown={ignoreEnter} className={classes.beside}>
      <Stack>
        <Section title="Details" actions={editorSwitch}>
          {!earlier && (
            <TextInput
              label="Document number"
              description="Your own reference, by which everybody will know it."
              withAsterisk
              aria-required
              data-path={ID_PATH}
              error={faults.get(ID_PATH)}
              value={documentId}
              onChange={({ target }) => setDocumentId(target.value)}
            />
          )}
          <SchemaField
            root={schema}
            part={schema}
            path=""
            depth={0}
            label="Document"
            required
            faults={faults}
            value={draft}
            onChange={setDraft}
          />
          {earlier?.proposal && (
            <Checkbox
              label="Keep the proposal's reason, sources, consequences and current values"
              checked={keepsProposal}
              onChange={({ target }) => setKeepsProposal(target.checked)}
            />
          )}
        </Section>
        <Attachments files={files} onChange={setFiles} />
      </Stack>
      <Section title="Route">
        {preview && preview.of === draft ? (
          <RoutePreview preview={preview.route} />
        ) : (
          <Text size="sm" c="dimmed">
            See who would be asked to approve this. Nothing is sent to them until you submit.
          </Text>
        )}
        <Failure error={error} />
        <Group gap="xs">
          <Button type="submit" loading={busy === "submit"}>
            {earlier ? "Submit revision" : "Submit"}
          </Button>
          <Button variant="default" loading={busy === "preview"} onClick={() => send("preview", foresee)}>
            Preview the route
          </Button>
        </Group>
      </Section>
    </form>
  );
}
