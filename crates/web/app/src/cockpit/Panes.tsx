import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { useFilters } from "../ui/filters";
import { Tabbed } from "../ui/Tabbed";

/** Tabs within a page, by their labels. The choice is in the address. */
export function Panes({ of }: { of: Record<string, ReactNode> }) {
  const [path] = useLocation();
  const [{ tab }] = useFilters();
  const labels = Object.keys(of).filter(label => of[label]);
  const open = labels.find(label => label.toLowerCase() === tab) ?? labels[0]!;
  const tabs = labels.map(label => ({ label, href: `${path}?tab=${label.toLowerCase()}`, active: label === open }));
  return (
    <>
      <Tabbed label="Details" tabs={tabs} />
      {of[open]}
    </>
  );
}
