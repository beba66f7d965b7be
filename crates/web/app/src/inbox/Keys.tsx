import { Button, Kbd, Modal } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useState } from "react";
import { Facts } from "../ui/Facts";

/** Without `run`, it is the browser that acts on the key. */
export type Shortcut = [key: string, does: string, run?: () => unknown];

const TYPING = "input:not([type=checkbox]), textarea, select";

/** Listens for single keys, and lists them on `?`. */
export function Keys({ shortcuts }: { shortcuts: Shortcut[] }) {
  const [shown, setShown] = useState(false);
  const all: Shortcut[] = [...shortcuts, ["?", "Show this list", () => setShown(true)]];
  useWindowEvent("keydown", event => {
    const run = all.find(([key]) => key === event.key)?.[2];
    const isBusy = document.activeElement?.matches(TYPING) || document.querySelector("[role=dialog], [role=menu]");
    if (!run || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    run();
  });
  return (
    <>
      <Button variant="subtle" size="xs" visibleFrom="sm" w="fit-content" onClick={() => setShown(true)}>
        Keyboard shortcuts
      </Button>
      <Modal opened={shown} onClose={() => setShown(false)} title="Keyboard shortcuts" size="sm">
        <Facts of={all.map(([key, does]) => [does, <Kbd key={key}>{key}</Kbd>])} />
      </Modal>
    </>
  );
}
