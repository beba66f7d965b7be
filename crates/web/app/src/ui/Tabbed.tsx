import { Link, useLocation } from "wouter";
import classes from "./Tabbed.module.css";

export interface Tab {
  href: string;
  label: string;
  /** By default, where the path is its own. */
  active?: boolean;
}

/** Links that look like tabs, so that each has an address. */
export function Tabbed({ label, tabs }: { label: string; tabs: Tab[] }) {
  const [path] = useLocation();
  return (
    <nav aria-label={label} className={classes.tabs}>
      {tabs.map(({ href, label, active = href === path }) => (
        <Link key={href} href={href} aria-current={active ? "page" : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}
