import { Group, SimpleGrid, Text, TextInput } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useGet, useWrite } from "../api/hooks";
import { Act, type Fields } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { formatDay } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Person, PersonInput } from "../ui/Person";

export function Absence() {
  const me = useGet("/me");
  const absent = me.data?.absent;
  const set = useWrite("put", "/me/absence");
  const clear = useWrite("delete", "/me/absence", "Your absence is removed.");

  async function save({ from = "", until = "", substitute }: Fields) {
    const { proposal } = await set.mutateAsync({ body: { from, until, substitute } });
    const message = proposal ? "Your absence waits for an administrator to confirm it." : "Your absence is saved.";
    notifications.show({ message, color: "teal", closeButtonProps: { "aria-label": "Dismiss" } });
  }

  const actions = me.data && (
    <Group gap="xs">
      <Act label={absent ? "Change absence" : "Set absence"} run={save}>
        <SimpleGrid cols={2}>
          <TextInput type="date" name="from" label="First day away" required defaultValue={absent?.from} />
          <TextInput type="date" name="until" label="Last day away" required defaultValue={absent?.until} />
        </SimpleGrid>
        <PersonInput
          name="substitute"
          label="Substitute"
          description="Decides in your place, where the approval's rules allow that."
          defaultValue={absent?.substitute}
        />
      </Act>
      {absent && <Act label="Remove absence" about="Approvals come to you again." run={() => clear.mutateAsync({})} />}
    </Group>
  );
  return (
    <Section title="Absence" actions={actions}>
      <Loaded query={me}>
        {() =>
          absent ? (
            <Facts
              of={[
                ["Away", `${formatDay(absent.from)} to ${formatDay(absent.until)}`],
                ["Substitute", absent.substitute ? <Person id={absent.substitute} /> : "Nobody"],
              ]}
            />
          ) : (
            <Text size="sm" c="dimmed">
              You have no absence planned.
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}
