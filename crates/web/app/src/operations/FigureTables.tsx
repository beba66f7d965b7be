import { Stack, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useList } from "../api/hooks";
import { formatDay, formatDuration, formatNumber, humanize } from "../ui/format";
import { Section } from "../ui/Page";
import { type Column, Rows } from "../ui/Rows";
import { useRoleEverywhere } from "./roles";

type Endings = Schemas["Endings"];
type Row = Endings & { name: string; isSum?: boolean };

export const wait = ({ waitSeconds }: Endings, which: keyof Schemas["Waits"]) =>
  waitSeconds ? formatDuration(Number(waitSeconds[which])) : "–";

/** Rounded down, so that only a clean record shows 100%. */
export const keptShare = ({ volume, overdue }: Endings) => `${Math.floor((100 * (volume - overdue)) / volume)}%`;

export function useDefinitionNames() {
  const enabled = useRoleEverywhere("admin", "operator", "auditor");
  const { items } = useList("/definitions", { query: { family: "approval", limit: 200 } }, { enabled, live: false });
  return (code: string) => items?.find(({ key }) => key === code)?.name ?? code;
}

const NUMBERS: Record<string, (row: Row) => string> = {
  Volume: row => formatNumber(row.volume),
  Approved: row => formatNumber(row.approved),
  Rejected: row => formatNumber(row.rejected),
  Pending: row => formatNumber(row.open),
  "Median wait": row => wait(row, "median"),
  "9 in 10 within": row => wait(row, "p90"),
  Overdue: row => formatNumber(row.overdue),
  "Deadlines kept": keptShare,
};

function Figures({ label, first, rows }: { label: string; first: string; rows: Row[] }) {
  const columns: Column<Row>[] = [
    {
      title: first,
      cell: ({ name, isSum }) => (
        <Text size="sm" fw={isSum ? 600 : undefined} pl={isSum === false ? "md" : undefined}>
          {name}
        </Text>
      ),
    },
    ...Object.entries(NUMBERS).map(([title, cell]) => ({ title, cell, right: true })),
  ];
  return <Rows label={label} items={rows} columns={columns} keyOf={(_, index) => index} />;
}

export function FigureTables({ figures: { days, definitions } }: { figures: Schemas["Figures"] }) {
  const nameOf = useDefinitionNames();
  const steps = definitions.flatMap(own => [
    { ...own, name: nameOf(own.definition), isSum: true },
    ...own.steps.map(step => ({ ...step, name: humanize(step.step), isSum: false })),
  ]);
  return (
    <>
      <details>
        <Text component="summary" size="sm" fw={500} style={{ cursor: "pointer" }}>
          The charts as a table, by day
        </Text>
        <Stack mt="sm">
          <Figures label="Figures by day" first="Day" rows={days.map(own => ({ ...own, name: formatDay(own.day) }))} />
        </Stack>
      </details>
      <Section title="By definition and step">
        <Figures label="Figures by step" first="Definition or step" rows={steps} />
      </Section>
    </>
  );
}
