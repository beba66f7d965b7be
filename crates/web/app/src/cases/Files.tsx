import { Anchor, Group, Text } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import { API } from "../api/client";
import { useWrite } from "../api/hooks";
import { chosenFile, OneFile } from "../operations/inputs";
import { Act } from "../ui/Act";
import { Section } from "../ui/Page";
import type { CaseProps } from "./CasePage";
import { OptionalComment, SMALL } from "./Manage";

export function Files({ item: { id, files }, rights }: CaseProps) {
  const attach = useWrite("post", "/cases/{id}/attach");
  return (
    <Section
      title="Attachments"
      actions={
        rights?.contribute && (
          <Act
            label="Attach a file"
            button={SMALL}
            run={async ({ comment }, form) =>
              attach.mutateAsync({ id, body: { file: await chosenFile(form), comment } })
            }
          >
            <OneFile />
            <OptionalComment />
          </Act>
        )
      }
    >
      {files.length === 0 && (
        <Text size="sm" c="dimmed">
          Nothing is attached.
        </Text>
      )}
      {files.map(({ sha256, name, stored, url }, index) => (
        <Group key={index} gap="xs" wrap="nowrap">
          <IconPaperclip size={16} style={{ flex: "none" }} aria-hidden />
          {stored ? (
            <Anchor size="sm" href={`${API}/cases/${id}/files/${sha256}`} download={name}>
              {name}
            </Anchor>
          ) : url && /^https?:\/\//i.test(url) ? (
            <Anchor size="sm" href={url} target="_blank" rel="noreferrer">
              {name} (kept elsewhere)
            </Anchor>
          ) : (
            <Text size="sm">{name} (not stored here)</Text>
          )}
        </Group>
      ))}
    </Section>
  );
}
