// What the three kinds of a process's form have in common.

import type { ReactNode } from "react";
import type { Schemas } from "../api/client";

export interface FormProps {
  form: Schemas["ProcessForm"];
  /** The words on its button. */
  action: string;
  submit: (variables: Record<string, unknown>) => Promise<unknown>;
  /** Shown above its fields. */
  children?: ReactNode;
}

export const isWebAddress = (address: string) => /^https?:\/\//i.test(address);
