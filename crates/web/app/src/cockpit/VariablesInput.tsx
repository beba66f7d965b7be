import { Textarea } from "@mantine/core";
import { isRecord, readJson } from "../api/json";

export function VariablesInput({ description }: { description: string }) {
  return (
    <Textarea name="variables" label="Variables" description={description} placeholder='{ "total": 12.50 }' rows={4} />
  );
}

export function readVariables(text = "{}") {
  const variables = readJson(text);
  if (!isRecord(variables)) throw new Error("write the variables as a JSON object, with a value for each name");
  return variables;
}
