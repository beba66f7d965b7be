import { useRef, useState } from "react";
import { ApiError } from "../api/client";
import type { Faults } from "./draft";

/** The field that a reason is about, and what to say there. */
export type Locate = (reason: { code: string; message: string }) => [path: string, message: string] | undefined;

export const NEEDS_ATTENTION = "Some fields need your attention.";

/** Thrown by a form that cannot read what was typed. */
export class Unreadable extends Error {
  constructor(readonly faults: Faults) {
    super(NEEDS_ATTENTION);
  }
}

/** Sends a form. Each fault is shown at the control that has its `data-path`, and any other in `error`. */
export function useSending(locate?: Locate) {
  const frame = useRef<HTMLFormElement>(null);
  const [state, setState] = useState<{ busy?: string; faults: Faults; error?: ApiError }>({ faults: new Map() });
  const control = (path: string) => frame.current?.querySelector<HTMLElement>(`[data-path="${CSS.escape(path)}"]`);

  function show(failure: unknown) {
    const error = failure instanceof ApiError ? failure : ApiError.saying(failure);
    const found = failure instanceof Unreadable ? [...failure.faults] : error.problem?.reasons.map(it => locate?.(it));
    const placed = (found ?? []).flatMap(fault => (fault && control(fault[0]) ? [fault] : []));
    if (placed[0]) control(placed[0][0])?.focus();
    let summary = error;
    if (placed.length && placed.length === found?.length) summary = ApiError.saying(NEEDS_ATTENTION);
    else if (failure instanceof Unreadable)
      summary = ApiError.saying([...failure.faults].map(([path, message]) => `In ${path}: ${message}`).join(" "));
    setState({ faults: new Map(placed), error: summary });
  }

  /** `name` says which button is busy. */
  async function send(name: string, work: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: name, faults: new Map() });
    await work().then(() => setState({ faults: new Map() }), show);
  }

  return { frame, send, ...state };
}
