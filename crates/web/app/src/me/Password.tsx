import { Text, TextInput } from "@mantine/core";
import { call } from "../api/client";
import { useMe } from "../shell/session";
import { Act, type Fields } from "../ui/Act";
import { Section } from "../ui/Page";

export function Password() {
  const { id } = useMe();

  async function change({ password = "", again }: Fields) {
    if (password !== again) throw new Error("The two passwords differ.");
    await call("put", "/users/{id}/password", { id, body: { password } });
    location.reload();
  }

  const input = { type: "password", autoComplete: "new-password", required: true, minLength: 8 };
  const action = (
    <Act label="Change password" run={change}>
      <TextInput {...input} name="password" label="New password" description="At least 8 characters" data-autofocus />
      <TextInput {...input} name="again" label="Once more" />
    </Act>
  );
  return (
    <Section title="Password" actions={action}>
      <Text size="sm" c="dimmed">
        Changing it signs you out everywhere. Your tokens stay valid.
      </Text>
    </Section>
  );
}
