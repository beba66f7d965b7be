import { Badge, Code, Group, Stack, Text } from "@mantine/core";
import { useEffect, useState } from "react";
import type { Schemas } from "../api/client";
import { humanize, sentence } from "../ui/format";

const AROUND = 80;

/** Each fault with the line that it is about. */
export function Diagnostics({ diagnostics, files }: { diagnostics: Schemas["Diagnostic"][]; files: File[] }) {
  const [lines, setLines] = useState<Map<string, string[]>>();
  useEffect(() => {
    const read = files.map(async file => [file.name, (await file.text()).split(/\r?\n/)] as const);
    // A file that has changed on disk can no longer be read, and then only the positions are shown.
    Promise.all(read).then(
      texts => setLines(new Map(texts)),
      () => setLines(undefined),
    );
  }, [files]);
  return (
    <Stack role="alert">
      {diagnostics.map(({ severity, file, line, column, message }, place) => {
        const text = lines?.get(file)?.[line - 1];
        const at = Math.max(column - 1, 0);
        return (
          <Stack key={place} gap={4}>
            <Group gap="xs">
              <Badge color={severity === "error" ? "red" : "orange"}>{humanize(severity)}</Badge>
              <Text size="sm" c="dimmed" miw={0}>
                {file}, line {line}, column {column}
              </Text>
            </Group>
            <Text size="sm">{sentence(message)}</Text>
            {text?.trim() && (
              <Code block style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
                {text.slice(Math.max(at - AROUND, 0), at).trimStart()}
                <mark>{text.charAt(at)}</mark>
                {text.slice(at + 1, at + 2 * AROUND)}
              </Code>
            )}
          </Stack>
        );
      })}
    </Stack>
  );
}
