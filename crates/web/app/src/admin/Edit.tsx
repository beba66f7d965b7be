import { Button, type ButtonProps } from "@mantine/core";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Act } from "../ui/Act";
import { useAdministers } from "./directory";

export const PRIMARY: ButtonProps = { variant: "filled" };
export const SMALL: ButtonProps = { size: "xs" };
export const IN_ROW: ButtonProps = { size: "compact-sm", variant: "transparent", c: "var(--mantine-color-anchor)" };

/** An action that only administrators are offered. */
export function AdminAct(props: ComponentProps<typeof Act>) {
  return useAdministers() && <Act {...props} />;
}

interface EditProps<T> {
  label: string;
  button?: ButtonProps;
  of?: T;
  /** Gets what is edited as it was when the dialog opened, so that a colleague's change is not taken for one's own. */
  dialog: (props: { before: T | undefined; onClose: () => void }) => ReactNode;
}

/** The same, for a dialog with state of its own. */
export function Edit<T>({ label, button, of, dialog }: EditProps<T>) {
  const [opened, setOpened] = useState<{ before: T | undefined }>();
  if (!useAdministers()) return null;
  return (
    <>
      <Button variant="default" {...button} onClick={() => setOpened({ before: of })}>
        {label}
      </Button>
      {opened && dialog({ ...opened, onClose: () => setOpened(undefined) })}
    </>
  );
}

export interface Editing<T> {
  before?: T;
  onClose: () => void;
}
