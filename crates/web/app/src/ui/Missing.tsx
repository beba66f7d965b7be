import { Page } from "./Page";

export function Missing() {
  return (
    <Page title="No such page" back={{ to: "/tasks", label: "Inbox" }}>
      The address may be mistyped.
    </Page>
  );
}
