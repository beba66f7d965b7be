import { Code, SimpleGrid, Text, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet, useList, useWrite } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { Listed } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { Page, Section, To } from "../ui/Page";
import { Person } from "../ui/Person";
import { type Column, Rows } from "../ui/Rows";
import { Status } from "../ui/Status";
import { When } from "../ui/When";
import { Reason } from "./inputs";
import { nameOf, Outcome } from "./Messages";

const ATTEMPTS: Column<Schemas["InboxAttempt"]>[] = [
  { title: "When", cell: attempt => <When time={attempt.at} /> },
  { title: "Outcome", cell: attempt => <Outcome attempt={attempt} /> },
  { title: "By", cell: attempt => <Person id={attempt.operator} /> },
  {
    title: "Receiver",
    bare: true,
    cell: ({ instance }) => instance && <To href={`/cockpit/instances/${instance}`}>Open the instance</To>,
  },
];

export function MessagePage({ id }: { id: string }) {
  const query = useGet("/inbox/{id}", { id });
  const attempts = useList("/inbox/{id}/attempts", { id });
  const message = query.data;
  const mayHandle =
    hasRole(useMe(), "admin", "operator") && (message?.state === "dead" || message?.state === "waiting");
  return (
    <Page
      title={message ? nameOf(message) : "Message"}
      status={message && <Status value={message.state} />}
      back={{ to: "/operations/messages", label: "Dead letters" }}
      actions={mayHandle && <Handling message={message} />}
    >
      <Loaded query={query}>
        {message => (
          <>
            <SimpleGrid cols={{ base: 1, md: 2 }}>
              <Section title="Message">
                <Facts
                  of={[
                    ["Sender's id", message.messageId],
                    ["Business key", message.businessKey],
                    ["Tenant", message.tenant],
                    ["Came by", message.source === "http" ? "HTTP" : message.source],
                    ["In the name of", <Person id={message.sender} />],
                    ["Received", <When time={message.receivedAt} />],
                    ["Waits until", message.state === "waiting" && <When time={message.expiresAt} />],
                  ]}
                />
              </Section>
              <Section title={message.payloadBase64 ? "Payload, in Base64" : "Payload, as it arrived"}>
                {(message.payload ?? message.payloadBase64) == null ? (
                  <Text size="sm" c="dimmed">
                    It is not kept once a message is delivered or discarded.
                  </Text>
                ) : (
                  <Code block tabIndex={0} mah="24rem" style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
                    {message.payload ?? message.payloadBase64}
                  </Code>
                )}
              </Section>
            </SimpleGrid>
            <Section title="Attempts">
              <Listed list={attempts} empty="It has not been tried yet.">
                {items => <Rows label="Attempts" items={items} columns={ATTEMPTS} keyOf={(_, index) => index} />}
              </Listed>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Handling({ message: { id, name } }: { message: Schemas["InboxMessage"] }) {
  const retry = useWrite("post", "/inbox/{id}/retry", "It is tried again.");
  const discard = useWrite("post", "/inbox/{id}/discard", "It is discarded.");
  return (
    <>
      {name && (
        <Act
          label="Retry"
          button={{ variant: "filled" }}
          about="It is delivered in your name, and waits for a receiver as long as it did at first."
          run={({ instance, reason }) => retry.mutateAsync({ id, body: { instance: instance?.trim(), reason } })}
        >
          <Reason required={false} />
          <TextInput
            name="instance"
            label="Process instance"
            description="Its id, to deliver the message there whatever its keys say."
          />
        </Act>
      )}
      <Act
        label="Discard"
        danger
        about="It is never delivered, and its payload is dropped for good."
        run={({ reason }) => discard.mutateAsync({ id, body: { reason } })}
      >
        <Reason required={false} />
      </Act>
    </>
  );
}
