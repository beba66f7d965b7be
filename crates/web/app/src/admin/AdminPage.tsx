import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import { Page } from "../ui/Page";
import { Tabbed } from "../ui/Tabbed";
import { useAdministers } from "./directory";

const TABS = [
  { href: "/admin", label: "Users" },
  { href: "/admin/roles", label: "Roles and limits" },
  { href: "/admin/units", label: "Units" },
  { href: "/admin/calendars", label: "Calendars" },
  { href: "/admin/rates", label: "Rates" },
  { href: "/admin/proposals", label: "Proposals" },
];

export function AdminPage({ children, ...page }: { about: string; actions?: ReactNode; children: ReactNode }) {
  const administers = useAdministers();
  return (
    <Page title="Administration" status={!administers && <Badge color="gray">Read only</Badge>} {...page}>
      <Tabbed
        label="Administration"
        tabs={administers ? [...TABS, { href: "/admin/import", label: "Import" }] : TABS}
      />
      {children}
    </Page>
  );
}
