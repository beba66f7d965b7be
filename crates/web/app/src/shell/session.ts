import { createContext, useContext } from "react";
import { call, type Schemas } from "../api/client";

export const Signed = createContext<Schemas["Me"] | null>(null);

export const useMe = () => useContext(Signed)!;

/** Only for what to offer. The server decides what is allowed. */
export const hasRole = (me: Schemas["Me"], ...roles: string[]) =>
  Boolean(me.roles?.some(grant => roles.includes(grant.role)));

/** Present where `paraf demo` serves the page. */
export const demo = JSON.parse(document.getElementById("demo")!.textContent.replace('"DEMO"', "null")) as {
  password: string;
  users: { id: string; name: string; about: string }[];
} | null;

// The page is loaded afresh, so that nothing of the last user's stays in memory.
export async function signIn(login: string, password: string) {
  await call("post", "/session", { body: { login, password } });
  location.reload();
}

export async function signOut() {
  await call("delete", "/session");
  location.assign("/");
}
