import type { ReactNode } from "react";
import { Page } from "../ui/Page";
import { Tabbed } from "../ui/Tabbed";

const TABS = [
  { href: "/audit", label: "Documents" },
  { href: "/audit/decisions", label: "Decisions" },
  { href: "/audit/refusals", label: "Refusals" },
  { href: "/audit/authority", label: "Authority" },
  { href: "/audit/directory", label: "Directory" },
];

export function AuditPage({ children, ...page }: { about: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <Page title="Audit" {...page}>
      <Tabbed label="Audit" tabs={TABS} />
      {children}
    </Page>
  );
}
