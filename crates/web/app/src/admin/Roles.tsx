import { type Item, useList } from "../api/hooks";
import { counted } from "../audit/words";
import { Listed } from "../ui/Listed";
import { To } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { AdminPage } from "./AdminPage";
import { GRANT_COLUMNS } from "./Grants";

type Held = Item<"/roles">;

const BOUNDS = GRANT_COLUMNS.map(column => ({ ...column, cell: (held: Held) => column.cell(held.grant) }));

const holders = ({ grant: { role } }: Held) => (
  <To href={`/admin?${new URLSearchParams({ role, status: "active" })}`}>All with this role</To>
);

export function Roles() {
  const roles = useList("/roles", undefined, { live: false });
  return (
    <AdminPage about="Each role that active users hold, with its bounds. A role is given on its user's page.">
      <Listed list={roles} empty="Nobody holds a role.">
        {items => (
          <Rows
            label="Roles and limits"
            items={items}
            keyOf={(_, index) => index}
            columns={[
              ...BOUNDS,
              { title: "Held by", right: true, cell: held => counted(held.holders, "user") },
              { title: "Users", bare: true, cell: holders },
            ]}
          />
        )}
      </Listed>
    </AdminPage>
  );
}
