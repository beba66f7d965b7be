import { Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { humanize, sentence } from "../ui/format";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { When } from "../ui/When";

export const nameOf = (message: Schemas["InboxMessage"]) => message.name ?? "Unreadable message";

export function Outcome({ attempt: { outcome, error } }: { attempt: Schemas["InboxAttempt"] }) {
  return (
    <>
      {humanize(outcome)}
      {error && (
        <Text size="xs" c="dimmed" maw="32rem">
          {sentence(error.message)}
        </Text>
      )}
    </>
  );
}

const COLUMNS: Column<Schemas["InboxMessage"]>[] = [
  {
    title: "Message",
    cell: message => (
      <>
        <To href={`/operations/messages/${message.id}`}>{nameOf(message)}</To>
        <Text size="xs" c="dimmed">
          {message.messageId}
        </Text>
      </>
    ),
  },
  { title: "Business key", cell: message => message.businessKey },
  { title: "Last attempt", cell: ({ lastAttempt }) => lastAttempt && <Outcome attempt={lastAttempt} /> },
  { title: "Attempts", right: true, cell: message => message.attempts },
  { title: "Received", cell: message => <When time={message.receivedAt} relative /> },
];

export function Messages() {
  const [{ state = "dead", name, businessKey }] = useFilters();
  const list = useList("/inbox", { query: { state: state as Schemas["InboxState"], name, businessKey } });
  return (
    <>
      <Group gap="xs">
        <TextFilter name="name" label="Message name" />
        <TextFilter name="businessKey" label="Business key" />
        <ChoiceFilter name="state" any="Dead letters" choices={["waiting", "delivered", "discarded"]} />
      </Group>
      <Listed list={list} empty={state === "dead" ? "There is no such dead letter." : "There is no such message."}>
        {items => <Rows label="Messages" items={items} columns={COLUMNS} keyOf={message => message.id} />}
      </Listed>
    </>
  );
}
