import { Stack } from "@mantine/core";
import { isNumeric, isRecord } from "../api/json";
import { Facts } from "../ui/Facts";
import { formatNumber, humanize } from "../ui/format";

/** JSON without a schema, as labelled values. */
export function Values({ of }: { of: unknown }) {
  if (isRecord(of))
    return <Facts of={Object.entries(of).map(([name, value]) => [humanize(name), <Values of={value} />])} />;
  if (Array.isArray(of))
    return (
      <Stack gap="xs">
        {of.map((item, index) => (
          <div key={index}>
            <Values of={item} />
          </div>
        ))}
      </Stack>
    );
  if (typeof of === "boolean") return of ? "Yes" : "No";
  return isNumeric(of) ? formatNumber(of) : String(of ?? "–");
}
