import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconShieldCheck, IconShieldQuestion, IconShieldX } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { formatTime, sentence } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { counted } from "./words";

function verdictOn({ faults, unchecked, entries, unsealedEntries, erasedParts, checkpoint }: Schemas["Verification"]) {
  if (faults.length) {
    const advice = "Do not rely on this record. Have “paraf audit verify” run on the whole database.";
    return { title: "Altered", color: "red", Icon: IconShieldX, lines: [...faults.map(sentence), advice] };
  }
  const lines = [
    `The chain of ${counted(entries, "entry", "entries")} is unbroken, and the stored contents, comments and files match it.`,
    checkpoint &&
      unsealedEntries < entries &&
      `Checkpoint ${checkpoint.number} seals ${unsealedEntries ? `the first ${entries - unsealedEntries}` : "all of it"}. It was signed on ${formatTime(checkpoint.at)} with the key ${checkpoint.key.slice(0, 16)}…`,
    unsealedEntries > 0 && `No signed checkpoint covers ${counted(unsealedEntries, "entry", "entries")} yet.`,
    erasedParts > 0 && `Erased on the record: ${counted(erasedParts, "part")}.`,
    checkpoint?.lastBreak && `An operator resumed sealing at checkpoint ${checkpoint.lastBreak}, after a break.`,
    ...unchecked.map(what => `Not checked: ${what}.`),
  ].filter(line => typeof line === "string");
  if (!unsealedEntries && !unchecked.length)
    return { title: "Verified and sealed", color: "teal", Icon: IconShieldCheck, lines };
  const title = unsealedEntries ? "Intact, but not yet sealed" : "Intact, as far as it could be checked";
  return { title, color: "orange", Icon: IconShieldQuestion, lines };
}

/** The server reads the whole record for this, so it is not polled. */
export function Verification({ id }: { id: string }) {
  const verification = useGet("/requests/{id}/verification", { id }, { live: false });
  return (
    <Loaded query={verification}>
      {found => {
        const { title, color, Icon, lines } = verdictOn(found);
        return (
          <Alert role="status" title={title} color={color} icon={<Icon />}>
            <Group justify="space-between" align="flex-end">
              <Stack gap={2} flex="1 1 20rem" miw={0}>
                {lines.map(line => (
                  <Text key={line} size="sm">
                    {line}
                  </Text>
                ))}
                <Text size="sm">Checked on {formatTime(new Date(verification.dataUpdatedAt).toJSON())}.</Text>
              </Stack>
              <Button
                variant="default"
                size="xs"
                loading={verification.isFetching}
                onClick={() => verification.refetch()}
              >
                Check again
              </Button>
            </Group>
          </Alert>
        );
      }}
    </Loaded>
  );
}
