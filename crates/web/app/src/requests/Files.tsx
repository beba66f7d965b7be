import { Anchor, Badge, Group, Stack, Text, Title } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import { API } from "../api/client";
import { useGet } from "../api/hooks";
import { Failure } from "../ui/Failure";

export function Files({ request }: { request: string }) {
  const files = useGet("/requests/{id}/files", { id: request }, { live: false });
  if (!files.data?.length) return <Failure error={files.data ? null : files.error} retry={files.refetch} />;
  return (
    <Stack gap={6}>
      <Title order={3}>Files</Title>
      {files.data.map(({ name, sha256, stored, url, evidence }, index) => (
        <Group key={index} gap={6} wrap="nowrap">
          <IconPaperclip size={16} aria-hidden style={{ flex: "none" }} />
          {stored ? (
            <Anchor size="sm" miw={0} href={`${API}/requests/${request}/files/${sha256}`} download={name}>
              {name}
            </Anchor>
          ) : url && /^https?:\/\//i.test(url) ? (
            <Anchor size="sm" miw={0} href={url} target="_blank" rel="noreferrer">
              {name}
            </Anchor>
          ) : (
            <Text size="sm" miw={0}>
              {name} (kept elsewhere)
            </Text>
          )}
          {evidence && <Badge color="gray">Added later</Badge>}
        </Group>
      ))}
    </Stack>
  );
}
