import { Button } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { hasRole, useMe } from "../shell/session";
import { Page } from "../ui/Page";
import { type Tab, Tabbed } from "../ui/Tabbed";

export function Overview({ tabs, children }: { tabs: Tab[]; children: ReactNode }) {
  const deploy = hasRole(useMe(), "admin") && (
    <Button component={Link} href="/cockpit/deploy" leftSection={<IconUpload size={16} />}>
      Deploy
    </Button>
  );
  return (
    <Page title="Cockpit" about="What is deployed, what runs, and what has failed." actions={deploy}>
      <Tabbed label="Cockpit" tabs={tabs} />
      {children}
    </Page>
  );
}
