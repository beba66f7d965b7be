import { useMe } from "../shell/session";

/** A role that is confined to a unit reaches neither the executor nor the definitions. */
export function useRoleEverywhere(...roles: string[]) {
  return Boolean(useMe().roles?.some(({ role, scope }) => roles.includes(role) && !scope));
}
