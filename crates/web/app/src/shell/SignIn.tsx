import { Button, Divider, Group, Paper, PasswordInput, SimpleGrid, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import type { FormEvent } from "react";
import type { Schemas } from "../api/client";
import { Failure } from "../ui/Failure";
import mark from "./mark.svg";
import { demo, signIn } from "./session";

export function SignIn({ providers }: { providers: Schemas["IdentityProvider"][] }) {
  useDocumentTitle("Sign in · Paraf");
  const attempt = useMutation({ mutationFn: ([login, password]: [string, string]) => signIn(login, password) });
  const next = encodeURIComponent(location.pathname + location.search);

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    attempt.mutate([String(form.get("login")).trim(), String(form.get("password"))]);
  }

  return (
    <Stack>
      <Group gap="sm">
        <img src={mark} alt="" width={36} height={36} />
        <Title order={1}>Sign in to Paraf</Title>
      </Group>
      {demo && <DemoUsers {...demo} choose={login => attempt.mutate([login, demo!.password])} />}
      <Paper component="form" onSubmit={submit} withBorder p="lg">
        <Stack>
          {providers.map(provider => (
            <Button key={provider.id} component="a" href={`${provider.url}&next=${next}`}>
              Continue with {provider.label}
            </Button>
          ))}
          {providers.length > 0 && <Divider label="or" />}
          <TextInput
            name="login"
            label="User"
            description="Outside the default tenant: tenant/user"
            autoComplete="username"
            autoCapitalize="none"
            required
          />
          <PasswordInput name="password" label="Password" autoComplete="current-password" required />
          <Failure error={attempt.error} />
          <Button type="submit" variant={providers.length ? "default" : "filled"} loading={attempt.isPending}>
            Sign in
          </Button>
        </Stack>
      </Paper>
    </Stack>
  );
}

function DemoUsers({ users, choose }: NonNullable<typeof demo> & { choose: (login: string) => void }) {
  return (
    <>
      <Text size="sm">
        This is a demo, so choose who to be. To follow an order, submit one as the buyer, approve it as the supervisor
        and the budget owner, and execute it as the operator. The menu at the top right switches between them.
      </Text>
      <SimpleGrid cols={{ base: 1, xs: 2, sm: 3 }} spacing="xs">
        {users.map(user => (
          <Paper key={user.id} component="button" className="choice" withBorder p="sm" onClick={() => choose(user.id)}>
            <Text span display="block" fw={600} size="sm">
              {user.name}
            </Text>
            <Text span display="block" c="dimmed" size="xs">
              {user.about}
            </Text>
          </Paper>
        ))}
      </SimpleGrid>
    </>
  );
}
