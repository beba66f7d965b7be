import { Alert, Anchor, Code } from "@mantine/core";
import type { Schemas } from "../api/client";
import { sentence } from "../ui/format";
import { isWebAddress } from "./filling";

/** Says where a form is that cannot be shown here. */
export function FormKey({ form: { key, fault } }: { form: Schemas["ProcessForm"] }) {
  if (fault)
    return (
      <Alert color="orange" title="The form cannot be shown">
        {sentence(fault)}
      </Alert>
    );
  if (!key) return null;
  return (
    <Alert color="gray" title="The form is in another application" style={{ overflowWrap: "anywhere" }}>
      {isWebAddress(key) ? (
        <Anchor href={key} target="_blank" rel="noreferrer" size="sm" underline="always">
          {key}
        </Anchor>
      ) : (
        <Code>{key}</Code>
      )}
    </Alert>
  );
}
