import { Stack } from "@mantine/core";
import { isRecord } from "../api/json";
import { Facts } from "../ui/Facts";

/** A variable's value. Names and digits stay as they are, since a model refers to them. */
export function Value({ of }: { of: unknown }) {
  if (of === null || of === undefined) return "–";
  if (Array.isArray(of)) {
    if (!of.length) return "An empty list";
    return (
      <Stack gap={4}>
        {of.map((item, place) => (
          <div key={place}>
            <Value of={item} />
          </div>
        ))}
      </Stack>
    );
  }
  if (isRecord(of)) return <Facts of={Object.entries(of).map(([name, value]) => [name, <Value of={value} />])} />;
  return <span style={{ overflowWrap: "anywhere" }}>{String(of)}</span>;
}
