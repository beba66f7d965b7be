import { FileInput, Radio, Stack, Textarea, type TextareaProps } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import type { Schemas } from "../api/client";

export function Reason(props: TextareaProps) {
  return <Textarea name="reason" label="Reason" required rows={3} maxLength={10_000} data-autofocus {...props} />;
}

/** What became of an action. None is chosen in advance. */
export function OutcomeInput({ of }: { of: [value: Schemas["Outcome"], label: string, description: string][] }) {
  return (
    <Radio.Group name="outcome" label="What happened?" required>
      <Stack gap="xs" mt="xs">
        {of.map(([value, label, description]) => (
          <Radio key={value} value={value} label={label} description={description} required />
        ))}
      </Stack>
    </Radio.Group>
  );
}

const MOST_BYTES = 20 << 20;

export function OneFile() {
  const icon = <IconPaperclip size={16} />;
  return (
    <FileInput name="file" label="File" placeholder="Choose a file" description="Up to 20 MiB" leftSection={icon} />
  );
}

/** What was chosen in `OneFile`. */
export async function chosenFile(form: FormData): Promise<Schemas["NewFile"]> {
  const file = form.get("file");
  if (!(file instanceof File) || !file.name) throw new Error("choose a file");
  if (file.size > MOST_BYTES) throw new Error("a file may have 20 MiB");
  const content = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split("base64,").at(-1)!);
    reader.onerror = () => reject(new Error("the file could not be read"));
    reader.readAsDataURL(file);
  });
  return { name: file.name, mediaType: file.type || undefined, content };
}
