import { Button, type ButtonProps, Group, Modal, Stack, Text } from "@mantine/core";
import { type FormEvent, type ReactNode, useState } from "react";
import { ApiError } from "../api/client";
import { Failure } from "./Failure";

/** A form's fields by name. One that is blank is absent. */
export type Fields = Partial<Record<string, string>>;

interface DialogProps {
  title: string;
  /** What it will do. */
  about?: ReactNode;
  confirm: string;
  danger?: boolean;
  run: (fields: Fields, form: FormData) => Promise<unknown>;
  onClose: () => void;
  /** Inputs with a `name`. */
  children?: ReactNode;
}

/** Asks before an action. A refusal is shown in place, and what was typed stays. */
export function ActDialog({ title, about, confirm, danger, run, onClose, children }: DialogProps) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError>();

  async function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    event.stopPropagation();
    const form = new FormData(event.currentTarget);
    const texts = [...form].filter(([, value]) => typeof value === "string" && value.trim());
    setBusy(true);
    try {
      await run(Object.fromEntries(texts) as Fields, form);
      onClose();
    } catch (failure) {
      setError(failure instanceof ApiError ? failure : ApiError.saying(failure));
    } finally {
      setBusy(false);
    }
  }

  return (
    <Modal opened onClose={() => busy || onClose()} title={title}>
      <form onSubmit={submit}>
        <Stack>
          {about && (
            <Text component="div" size="sm">
              {about}
            </Text>
          )}
          {children}
          <Failure error={error} />
          <Group justify="flex-end">
            <Button variant="default" disabled={busy} onClick={onClose}>
              Back
            </Button>
            <Button type="submit" color={danger ? "red" : undefined} loading={busy}>
              {confirm}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

type ActProps = Omit<DialogProps, "title" | "confirm" | "onClose"> & {
  label: string;
  title?: string;
  button?: ButtonProps;
};

/** A button that opens such a dialog. */
export function Act({ label, title = label, button, ...dialog }: ActProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="default" {...button} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && <ActDialog title={title} confirm={label} onClose={() => setOpen(false)} {...dialog} />}
    </>
  );
}
