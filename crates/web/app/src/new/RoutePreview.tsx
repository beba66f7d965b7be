import { Stack, Text, Timeline } from "@mantine/core";
import { Fragment } from "react";
import type { Schemas } from "../api/client";
import { Facts } from "../ui/Facts";
import { humanize, sentence } from "../ui/format";
import { Money } from "../ui/Money";
import { Person } from "../ui/Person";

const nameOf = (step: Schemas["PreviewStep"]) => step.name ?? humanize(step.key);

export function RoutePreview({ preview: { steps, amount, unit } }: { preview: Schemas["Preview"] }) {
  const own = steps.filter(step => step.kind !== "parallel");
  const met = own.filter(step => step.course === "applies" || step.course === "overCap");
  const passedOver = own.filter(step => step.course === "passedOver");
  return (
    <Stack gap="sm" role="status">
      <Facts
        of={[
          ["Amount", amount && <Money value={amount} />],
          ["Unit", unit],
        ]}
      />
      {!met.length && <Text size="sm">It would be approved without anybody being asked.</Text>}
      <Timeline bulletSize={22} lineWidth={2}>
        {met.map((step, index) => (
          <Timeline.Item
            key={step.key}
            bullet={<Text size="xs">{index + 1}</Text>}
            title={
              <Text size="sm" fw={600}>
                {nameOf(step)}
              </Text>
            }
          >
            {step.within && (
              <Text size="xs" c="dimmed">
                In parallel with other steps
              </Text>
            )}
            {step.kind === "service" ? (
              <Text size="sm">An automatic check</Text>
            ) : (
              step.seats.map((seat, index) => <Seat key={index} seat={seat} />)
            )}
          </Timeline.Item>
        ))}
      </Timeline>
      {passedOver.length > 0 && (
        <Text size="sm" c="dimmed">
          Not needed: {passedOver.map(nameOf).join(", ")}
        </Text>
      )}
    </Stack>
  );
}

function Seat({ seat: { each, deciders, complete, quorum, block } }: { seat: Schemas["PreviewSeat"] }) {
  return (
    <>
      <Text size="sm">
        {each && `${each}: `}
        {deciders.map(({ user, onBehalfOf }, index) => (
          <Fragment key={index}>
            {index > 0 && ", "}
            <Person id={user} />
            {onBehalfOf && (
              <>
                {" "}
                for <Person id={onBehalfOf} />
              </>
            )}
          </Fragment>
        ))}
        {!complete && !deciders.length && !block && "Those who have the authority"}
        {quorum && Number(quorum.needed) > 1 && ` (${quorum.needed} of ${quorum.available} votes needed)`}
      </Text>
      {block && (
        <Text size="sm" c="var(--mantine-color-error)">
          It would be blocked here. {sentence(block.message)}
        </Text>
      )}
    </>
  );
}
