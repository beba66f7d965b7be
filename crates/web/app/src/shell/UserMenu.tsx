import { Button, Menu, useMantineColorScheme } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconCheck, IconChevronDown } from "@tabler/icons-react";
import { sentence } from "../ui/format";
import { demo, signIn, signOut, useMe } from "./session";

const THEMES = [
  ["light", "Light"],
  ["dark", "Dark"],
  ["auto", "As the system"],
] as const;

const tick = (chosen: boolean) => chosen && <IconCheck size={14} aria-label="chosen" />;
const report = (error: Error) =>
  notifications.show({ color: "red", message: sentence(error.message), withCloseButton: false });

export function UserMenu() {
  const me = useMe();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="bottom-end" width={220} withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <Button variant="subtle" color="gray" rightSection={<IconChevronDown size={14} />}>
          {me.name ?? me.id}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {demo && <Menu.Label>Switch to</Menu.Label>}
        {demo?.users.map(user => (
          <Menu.Item
            key={user.id}
            rightSection={tick(user.id === me.id)}
            onClick={() => signIn(user.id, demo!.password).catch(report)}
          >
            {user.name}
          </Menu.Item>
        ))}
        <Menu.Label>Theme</Menu.Label>
        {THEMES.map(([scheme, label]) => (
          <Menu.Item key={scheme} rightSection={tick(scheme === colorScheme)} onClick={() => setColorScheme(scheme)}>
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item onClick={() => signOut().catch(report)}>Sign out</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
