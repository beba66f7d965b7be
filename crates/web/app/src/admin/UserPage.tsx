import { Grid, Group, PasswordInput, Stack } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet, useWrite } from "../api/hooks";
import { Holds } from "../audit/Holds";
import { describe } from "../audit/words";
import { Facts } from "../ui/Facts";
import { useFilters } from "../ui/filters";
import { formatDay } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section, To } from "../ui/Page";
import { Person } from "../ui/Person";
import { announce, useAdministers, useMerge, userPath } from "./directory";
import { AdminAct, Edit, SMALL } from "./Edit";
import { Grants } from "./Grants";
import { Tokens } from "./Tokens";
import { UserDialog } from "./UserDialog";
import { Standing } from "./Users";

type OfUser = { user: Schemas["User"] };

export function UserPage() {
  const [{ id = "admin" }] = useFilters();
  const query = useGet("/users/{id}", { id });
  const administers = useAdministers();
  return (
    <Page
      title={query.data?.name ?? id}
      status={query.data && <Standing user={query.data} />}
      back={{ to: "/admin", label: "Users" }}
      actions={query.data && <Account user={query.data} />}
    >
      <Loaded query={query}>
        {user => (
          <Grid>
            <Grid.Col span={{ base: 12, lg: 4 }}>
              <Stack>
                <Profile user={user} />
                <Holds of="users" id={id} />
              </Stack>
            </Grid.Col>
            <Grid.Col span={{ base: 12, lg: 8 }}>
              <Stack>
                <Grants user={user} />
                {administers && <Tokens key={id} user={id} />}
              </Stack>
            </Grid.Col>
          </Grid>
        )}
      </Loaded>
    </Page>
  );
}

function Profile({ user }: OfUser) {
  const { manager, absent } = user;
  const permissions = user.permissions?.map(({ may, process, topic }) => `${may.join(", ")} on ${process ?? topic}`);
  return (
    <Section
      title="Profile"
      actions={<Edit label="Edit" button={SMALL} of={user} dialog={props => <UserDialog {...props} />} />}
    >
      <Facts
        of={[
          ["Id", user.id],
          ["Email", user.email ?? "–"],
          [
            "Manager",
            manager ? (
              <To href={userPath(manager)}>
                <Person id={manager} />
              </To>
            ) : (
              "–"
            ),
          ],
          ["Groups", describe(user.groups) || "–"],
          ["Absent", absent && `${formatDay(absent.from)} to ${formatDay(absent.until)}`],
          ["Substitute", absent?.substitute && <Person id={absent.substitute} />],
          ["Permissions", permissions?.join("\n") || null],
          ["Tenants", describe(user.tenants) || null],
        ]}
      />
    </Section>
  );
}

function Account({ user: { id, active } }: OfUser) {
  const { merge } = useMerge();
  const setPassword = useWrite("put", "/users/{id}/password");
  const unlock = useWrite("post", "/users/{id}/unlock", "Their failed logins are forgotten.");
  return (
    <Group gap="xs">
      <AdminAct
        label="Set password"
        about="This ends their sessions. Their API tokens stay valid."
        run={async ({ password = "" }) => {
          const reply = await setPassword.mutateAsync({ id, body: { password } });
          announce("The password is set.", reply?.proposal);
        }}
      >
        <PasswordInput
          name="password"
          label="New password"
          description="At least 8 characters."
          autoComplete="new-password"
          required
          data-autofocus
        />
      </AdminAct>
      <AdminAct
        label="Unlock"
        about="After too many wrong passwords, this lets them try again at once."
        run={() => unlock.mutateAsync({ id })}
      />
      <AdminAct
        label={active ? "Deactivate" : "Reactivate"}
        danger={active}
        about={
          active
            ? "They can no longer sign in or decide, and their tokens stop working. Their record stays."
            : "They get back the roles that they had."
        }
        run={() => merge({ users: [{ id, active: !active }] })}
      />
    </Group>
  );
}
