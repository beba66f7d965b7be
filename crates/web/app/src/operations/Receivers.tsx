import { Badge, Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList, useWrite } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { formatNumber, sentence } from "../ui/format";
import { Empty, Listed } from "../ui/Listed";
import { Section } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { When } from "../ui/When";

const SMALL = { size: "xs" } as const;

const RECEIVERS: Column<Schemas["Receiver"]>[] = [
  {
    title: "Receiver",
    cell: ({ id }) => (
      <Text size="sm" fw={500}>
        {id}
      </Text>
    ),
  },
  {
    title: "State",
    cell: ({ attended, failure }) => (
      <>
        <Badge color={!attended ? "orange" : failure ? "red" : "teal"}>
          {!attended ? "No server delivers to it" : failure ? "Backing off" : "Delivering"}
        </Badge>
        {failure && (
          <Text size="xs" c="dimmed">
            {sentence(failure)}
          </Text>
        )}
      </>
    ),
  },
  { title: "Backlog", right: true, cell: ({ pending }) => formatNumber(pending) },
  { title: "Oldest waiting", cell: ({ oldestPendingAt }) => <When time={oldestPendingAt} relative /> },
  { title: "Parked", right: true, cell: ({ parked }) => formatNumber(parked) },
];

export function Receivers() {
  const me = useMe();
  const enabled = hasRole(me, "admin", "operator") && !me.tenant;
  const list = useList("/receivers", {}, { enabled });
  if (!enabled) return <Empty>Receivers are for the operators and administrators of the default tenant.</Empty>;
  return (
    <Listed list={list} empty="This server sends events to no webhook, Kafka topic or mail server.">
      {items => (
        <>
          <Rows label="Receivers" items={items} columns={RECEIVERS} keyOf={({ id }) => id} />
          {items.map(({ id, parked }) => parked > 0 && <Parked key={id} id={id} />)}
        </>
      )}
    </Listed>
  );
}

function Parked({ id }: { id: string }) {
  const list = useList("/receivers/{id}/parked", { id });
  const replay = useWrite("post", "/receivers/{id}/replay", "It is being sent again.");
  const discard = useWrite("post", "/receivers/{id}/discard", "The event is discarded.");
  const columns: Column<Schemas["ParkedEvent"]>[] = [
    {
      title: "Event",
      cell: ({ type, position }) => (
        <>
          {type}
          <Text size="xs" c="dimmed">
            Position {position}
          </Text>
        </>
      ),
    },
    { title: "Happened", cell: ({ time }) => <When time={time} relative /> },
    { title: "Why", cell: ({ failure }) => sentence(failure ?? "it waits behind an earlier event of its subject") },
    { title: "Attempts", right: true, cell: ({ attempts }) => attempts },
    { title: "Next try", cell: ({ retryAt }) => <When time={retryAt} /> },
    {
      title: "Actions",
      bare: true,
      cell: ({ position, type }) => (
        <Group gap="xs" justify="flex-end" wrap="nowrap">
          <Act
            label="Replay"
            button={SMALL}
            about={`Sends this ${type} to ${id} again now.`}
            run={() => replay.mutateAsync({ id, body: { position } })}
          />
          <Act
            label="Discard"
            button={SMALL}
            danger
            about={`${id} never gets this ${type}, and the events behind it go on.`}
            run={() => discard.mutateAsync({ id, body: { position } })}
          />
        </Group>
      ),
    },
  ];
  return (
    <Section
      title={`Parked for ${id}`}
      actions={
        <Act
          label="Replay all"
          button={SMALL}
          about={`Sends all parked events to ${id} again now.`}
          run={() => replay.mutateAsync({ id, body: {} })}
        />
      }
    >
      <Listed list={list} empty="Nothing is parked any more.">
        {items => (
          <Rows label={`Events parked for ${id}`} items={items} columns={columns} keyOf={event => event.position} />
        )}
      </Listed>
    </Section>
  );
}
