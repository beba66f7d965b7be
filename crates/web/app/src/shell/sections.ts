// The parts of the app. Each is loaded when it is first opened, and routes all that lies below its paths.

import {
  IconActivityHeartbeat,
  IconBriefcase,
  IconCalendarUser,
  IconFileText,
  IconHistory,
  IconInbox,
  IconPlus,
  IconSettings,
  IconSitemap,
} from "@tabler/icons-react";
import { lazy } from "react";
import type { Schemas } from "../api/client";
import { hasRole } from "./session";

const everybody = () => true;
const overseers = (me: Schemas["Me"]) => hasRole(me, "admin", "operator", "auditor");

export const SECTIONS = [
  { path: "/tasks", label: "Inbox", icon: IconInbox, offered: everybody, View: lazy(() => import("../inbox")) },
  {
    path: "/requests",
    label: "Requests",
    icon: IconFileText,
    offered: everybody,
    View: lazy(() => import("../requests")),
  },
  { path: "/new", label: "New", icon: IconPlus, offered: everybody, View: lazy(() => import("../new")) },
  { path: "/cases", label: "Cases", icon: IconBriefcase, offered: everybody, View: lazy(() => import("../cases")) },
  {
    path: "/me",
    label: "My settings",
    icon: IconCalendarUser,
    offered: everybody,
    View: lazy(() => import("../me")),
  },
  {
    path: "/cockpit",
    label: "Cockpit",
    icon: IconSitemap,
    offered: (me: Schemas["Me"]) =>
      overseers(me) ||
      hasRole(me, "worker") ||
      Boolean(me.permissions?.some(given => given.may.some(right => right !== "start"))),
    View: lazy(() => import("../cockpit")),
  },
  {
    path: "/operations",
    label: "Operations",
    icon: IconActivityHeartbeat,
    offered: overseers,
    View: lazy(() => import("../operations")),
  },
  { path: "/audit", label: "Audit", icon: IconHistory, offered: overseers, View: lazy(() => import("../audit")) },
  {
    path: "/admin",
    label: "Administration",
    icon: IconSettings,
    offered: overseers,
    View: lazy(() => import("../admin")),
  },
];
