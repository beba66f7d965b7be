import { Alert, Button, List } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ApiError } from "../api/client";
import { sentence } from "./format";

/** Every reason of a refusal. It shows nothing without an error. */
export function Failure({ error, retry }: { error: ApiError | null | undefined; retry?: () => unknown }) {
  if (!error) return null;
  const { reasons = [], diagnostics = [] } = error.problem ?? {};
  const faults = diagnostics.map(fault => `${fault.file}:${fault.line}: ${fault.message}`);
  const [first = error.message, ...others] = reasons.map(reason => reason.message);
  return (
    <Alert color="red" icon={<IconAlertTriangle />} title={faults.length ? "The file has faults." : sentence(first)}>
      {faults.length + others.length > 0 && (
        <List size="sm">
          {(faults.length ? faults : others.map(sentence)).map(line => (
            <List.Item key={line}>{line}</List.Item>
          ))}
        </List>
      )}
      {retry && error.isPassing && (
        <Button variant="default" size="xs" onClick={() => retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}
