import "@bpmn-io/form-js-viewer/dist/assets/form-js.css";

import { Form } from "@bpmn-io/form-js-viewer";
import { Button, Group, Stack } from "@mantine/core";
import { type MouseEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { ApiError } from "../api/client";

import { Failure } from "../ui/Failure";
import { changesTo, withFloats } from "./changes";
import { type FormProps, isWebAddress } from "./filling";
import classes from "./forms.module.css";
import { NEEDS_ATTENTION, useSending } from "./useSending";

interface Submitted {
  data: Record<string, unknown>;
  errors: object;
  files: Map<string, File[]>;
}

function followOnlyWebLinks(event: MouseEvent) {
  const link = (event.target as Element).closest("a");
  if (link && !isWebAddress(link.href)) event.preventDefault();
}

export default function CamundaForm({ form, action, submit, children }: FormProps) {
  const [{ schema, known }] = useState(() => ({
    schema: withFloats(form.camundaForm) as object,
    known: Object.fromEntries(form.variables.map(({ name, value }) => [name, value])),
  }));
  const container = useRef<HTMLDivElement>(null);
  const viewer = useRef<Form>(null);
  const [broken, setBroken] = useState<ApiError>();
  const { send, busy, error } = useSending();

  const onSubmit = useEffectEvent(({ data, errors, files }: Submitted) =>
    send("submit", async () => {
      if (Object.keys(errors).length) throw new Error(NEEDS_ATTENTION);
      if ([...files.values()].flat().length) throw new Error("Files cannot be sent with this form.");
      await submit(changesTo(known, data));
    }),
  );

  useEffect(() => {
    const shown = new Form({ container: container.current });
    shown.on("submit", (submitted: Submitted) => void onSubmit(submitted));
    shown
      .importSchema(schema, withFloats(known) as Record<string, unknown>)
      .catch((cause: unknown) => setBroken(ApiError.saying(cause)));
    viewer.current = shown;
    return () => shown.destroy();
  }, [schema, known]);

  return (
    <Stack>
      {children}
      <div ref={container} className={classes.camunda} onClickCapture={followOnlyWebLinks} />
      <Failure error={broken ?? error} />
      <Group>
        <Button disabled={Boolean(broken)} loading={Boolean(busy)} onClick={() => viewer.current?.submit()}>
          {action}
        </Button>
      </Group>
    </Stack>
  );
}
