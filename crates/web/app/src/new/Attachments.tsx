import { Button, CloseButton, FileButton, Group, Text } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import { useRef } from "react";
import { API, type Schemas } from "../api/client";
import { Section } from "../ui/Page";

/** One that was just chosen, or one of the earlier revision. */
export type Attached = File | Schemas["RequestFile"];

const inBase64 = (content: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("An attachment could not be read. Attach it again."));
    reader.readAsDataURL(new Blob([content]));
  });

/** Each revision has its own files, so one that is kept is sent again, and the server checks its hash. */
export async function toNewFile(file: Attached, request?: string): Promise<Schemas["NewFile"]> {
  if (file instanceof File)
    return { name: file.name, mediaType: file.type || undefined, content: await inBase64(file) };
  const { name, mediaType, sha256, url } = file;
  if (!file.stored) return { name, mediaType, sha256, url };
  const reply = await fetch(`${API}/requests/${request}/files/${sha256}`);
  if (!reply.ok) throw new Error(`${name} could not be read from the earlier revision. Try again, or remove it.`);
  return { name, mediaType, sha256, url, content: await inBase64(await reply.blob()) };
}

export function Attachments({ files, onChange }: { files: Attached[]; onChange: (files: Attached[]) => void }) {
  const reset = useRef<() => void>(null);
  function add(chosen: File[]) {
    onChange([...files, ...chosen]);
    reset.current?.();
  }
  const choose = (
    <FileButton multiple resetRef={reset} onChange={add} inputProps={{ "aria-label": "Files to attach" }}>
      {button => (
        <Button {...button} variant="default" size="xs" leftSection={<IconPaperclip size={14} />}>
          Attach files
        </Button>
      )}
    </FileButton>
  );
  return (
    <Section title="Attachments" actions={choose}>
      {!files.length && (
        <Text size="sm" c="dimmed">
          Files are part of what is approved.
        </Text>
      )}
      {files.map((file, index) => (
        <Group key={index} justify="space-between" wrap="nowrap">
          <Text size="sm" style={{ overflowWrap: "anywhere" }}>
            {file.name}
          </Text>
          <CloseButton aria-label={`Remove ${file.name}`} onClick={() => onChange(files.filter(it => it !== file))} />
        </Group>
      ))}
    </Section>
  );
}
