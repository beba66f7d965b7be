import { Group, Text, Textarea } from "@mantine/core";
import { useGet, useWrite } from "../api/hooks";
import { hasRole, useMe } from "../shell/session";
import { Act } from "../ui/Act";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { When } from "../ui/When";

const REASON = (
  <Textarea
    name="reason"
    label="Reason"
    description="It stays on the record, so leave personal data out."
    required
    data-autofocus
  />
);

/** Only for those who may read and place them. */
export function Holds({ of, id }: { of: "requests" | "users"; id: string }) {
  const enabled = hasRole(useMe(), "admin", "auditor");
  const holds = useGet(`/${of}/{id}/holds`, { id }, { enabled });
  const place = useWrite("post", `/${of}/{id}/holds`, "The hold is placed.");
  const lift = useWrite("post", "/holds/{id}/lift", "The hold is lifted.");
  if (!enabled) return null;
  const kept = of === "users" ? "this person's details, or a document that they took part in," : "this document";
  return (
    <Section
      title="Legal holds"
      actions={
        <Act
          label="Place a hold"
          button={{ size: "xs" }}
          about={`Nobody can erase ${kept} until the hold is lifted.`}
          run={({ reason = "" }) => place.mutateAsync({ id, body: { reason } })}
        >
          {REASON}
        </Act>
      }
    >
      <Loaded query={holds}>
        {({ items }) =>
          items.length ? (
            items.map(hold => (
              <Group key={hold.id} justify="space-between" wrap="nowrap">
                <div>
                  <Text size="sm">{hold.reason}</Text>
                  <Text size="xs" c="dimmed">
                    <When time={hold.placedAt} />{" "}
                    {hold.user && (
                      <>
                        on <Person id={hold.user} />
                      </>
                    )}
                  </Text>
                </div>
                <Act
                  label="Lift"
                  title="Lift the hold"
                  button={{ size: "xs", flex: "none" }}
                  run={({ reason = "" }) => lift.mutateAsync({ id: hold.id, body: { reason } })}
                >
                  {REASON}
                </Act>
              </Group>
            ))
          ) : (
            <Text size="sm" c="dimmed">
              No hold stands.
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}
