import { FileInput, NativeSelect, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Body, Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { type Dossier, stepName, VERDICTS } from "../requests/dossier";
import { Outdated } from "../requests/Notices";
import classes from "../requests/request.module.css";
import { ActDialog, type Fields } from "../ui/Act";
import { formatMoney } from "../ui/format";
import { Person, PersonInput } from "../ui/Person";
import { type Action, ACTIONS } from "./actions";

interface ActionDialogProps {
  action: Action;
  task: string;
  options: Schemas["ApprovalOptions"];
  dossier: Dossier;
  holder?: string;
  onClose: () => void;
}

export function ActionDialog({ action, task, options, dossier, holder, onClose }: ActionDialogProps) {
  const { request } = dossier;
  const { label, about, done, needs } = ACTIONS[action];
  const [files, setFiles] = useState<File[]>([]);
  const path = `/tasks/{id}/${action}` as const;
  const write = useWrite("post", path, done);
  const [isVerdict, isBare] = [action in VERDICTS, action === "claim" || action === "release"];

  async function run(fields: Fields) {
    const seen = !isBare && action !== "take-back" && { revision: request.revision, for: holder };
    const evidence = files.length > 0 && { attachments: await Promise.all(files.map(encoded)) };
    // The form's fields are named as the body's, and an action has only those that it takes.
    return write.mutateAsync({ id: task, body: { ...fields, ...seen, ...evidence } as Body<"post", typeof path> });
  }

  const { authority } = options;
  return (
    <ActDialog
      title={`${label}: ${request.documentId}`}
      confirm={label}
      danger={action === "reject"}
      {...{ run, onClose }}
    >
      <Stack gap={4} className={classes.sheet}>
        <Text fw={600}>
          {request.amount ? `${formatMoney(request.amount)} · revision` : "Revision"} {request.revision}
        </Text>
        <Text size="sm" c="dimmed">
          {about}
          {action === "approve" && request.execution.effect && ` Once all have approved: ${request.execution.effect}`}
        </Text>
        {(authority?.delegation ?? authority?.substitute) && (
          <Text size="sm">
            You act for <Person id={authority?.holder} />.
          </Text>
        )}
      </Stack>
      <Outdated dossier={dossier} />
      {action === "send-back" && (
        <NativeSelect
          name="to"
          label="To the step"
          data={options.sendBackTo.toReversed().map(key => ({ value: key, label: stepName(dossier, key) }))}
        />
      )}
      {action === "add-signer" && <PersonInput name="to" label="Signer" required />}
      {!isBare && (
        <Textarea name="reason" label={needs ?? "Comment"} required={!!needs} rows={3} data-autofocus={needs && true} />
      )}
      {isVerdict && (
        <details>
          <Text component="summary" size="sm" c="dimmed" style={{ cursor: "pointer" }}>
            Add files or a reason code
          </Text>
          <FileInput label="Files" placeholder="Choose files" multiple value={files} onChange={setFiles} mt="xs" />
          <TextInput name="reasonCode" label="Reason code" mt="xs" />
        </details>
      )}
    </ActDialog>
  );
}

function encoded(file: File) {
  return new Promise<Schemas["NewFile"]>((resolve, reject) => {
    const reader = new FileReader();
    const content = () => String(reader.result).split(",").at(-1);
    reader.onload = () => resolve({ name: file.name, mediaType: file.type || undefined, content: content() });
    reader.onerror = () => reject(new Error(`${file.name} could not be read`));
    reader.readAsDataURL(file);
  });
}
