import { Badge, Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { describe } from "../audit/words";
import { ChoiceFilter, TextFilter, useFilters } from "../ui/filters";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { Person } from "../ui/Person";
import { Rows } from "../ui/Rows";
import { AdminPage } from "./AdminPage";
import { userPath } from "./directory";
import { Edit, PRIMARY } from "./Edit";
import { UserDialog } from "./UserDialog";

export function Standing({ user }: { user: Schemas["User"] }) {
  return (
    <Group gap={4} display="inline-flex">
      <Badge color={user.active ? "teal" : "gray"}>{user.active ? "Active" : "Inactive"}</Badge>
      {user.kind === "service" && <Badge color="blue">Service</Badge>}
    </Group>
  );
}

export function Users() {
  const [{ search, role, status }] = useFilters();
  const query = { search, role, active: status ? status === "active" : undefined };
  const users = useList("/users", { query }, { live: false });
  return (
    <AdminPage
      about="People and service accounts. Open one for their roles, password and API tokens."
      actions={<Edit<Schemas["User"]> label="New user" button={PRIMARY} dialog={props => <UserDialog {...props} />} />}
    >
      <Group gap="xs">
        <TextFilter name="search" label="Name or id" />
        <TextFilter name="role" label="Role" />
        <ChoiceFilter name="status" any="Active or not" choices={["active", "inactive"]} />
      </Group>
      <Listed list={users} empty="No user matches.">
        {items => (
          <Rows
            label="Users"
            items={items}
            keyOf={user => user.id}
            columns={[
              { title: "User", cell: user => <To href={userPath(user.id)}>{user.name ?? user.id}</To> },
              { title: "Id", cell: user => user.id },
              {
                title: "Roles",
                cell: user => (
                  <Text size="sm" lineClamp={3}>
                    {describe(user.roles) || "–"}
                  </Text>
                ),
              },
              { title: "Manager", cell: user => (user.manager ? <Person id={user.manager} /> : "–") },
              { title: "Status", cell: user => <Standing user={user} /> },
            ]}
          />
        )}
      </Listed>
    </AdminPage>
  );
}
