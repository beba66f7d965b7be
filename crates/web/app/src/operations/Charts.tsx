import { Group, Paper, SimpleGrid, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { ChoiceFilter, useFilters } from "../ui/filters";
import { formatNumber } from "../ui/format";
import { Empty } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { DayChart } from "./DayChart";
import { FigureTables, keptShare, useDefinitionNames, wait } from "./FigureTables";

const PERIODS = ["7", "90"];

/** Each with its midnight in the reader's zone. Today is the last. */
function lastDays(count: number) {
  const now = new Date();
  return Array.from({ length: count }, (_, index) => {
    const parts = [now.getFullYear(), now.getMonth(), now.getDate() - count + 1 + index] as const;
    return { day: new Date(Date.UTC(...parts)).toISOString().slice(0, 10), start: new Date(...parts).toISOString() };
  });
}

export function Charts() {
  const [{ period = "", definition }] = useFilters();
  const days = lastDays(PERIODS.includes(period) ? Number(period) : 30);
  const query = { from: days[0]!.start, zone: Intl.DateTimeFormat().resolvedOptions().timeZone, definition: undefined };
  const nameOf = useDefinitionNames();
  const all = useGet("/figures", { query }, { live: false });
  const chosen = useGet("/figures", { query: { ...query, definition } }, { live: false });
  return (
    <>
      <Group gap="xs">
        <ChoiceFilter
          name="period"
          any="Last 30 days"
          choices={PERIODS.map(value => ({ value, label: `Last ${value} days` }))}
        />
        <ChoiceFilter
          name="definition"
          any="All definitions"
          choices={all.data?.definitions.map(own => ({ value: own.definition, label: nameOf(own.definition) })) ?? []}
        />
      </Group>
      <Loaded query={chosen}>
        {figures =>
          figures.total.volume ? (
            <Drawn figures={figures} days={days.map(({ day }) => day)} />
          ) : (
            <Empty>No request {definition && `under ${nameOf(definition)} `}was submitted in this period.</Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Drawn({ figures, days }: { figures: Schemas["Figures"]; days: string[] }) {
  const { total } = figures;
  const series = (name: string, colour: string, value: (day: Schemas["DayFigures"]) => number) => {
    const values = new Map(figures.days.map(own => [own.day, value(own)]));
    return { name, colour, values: days.map(day => values.get(day) ?? 0) };
  };
  const longest = Math.max(...figures.days.map(day => Number(day.waitSeconds?.median ?? 0)));
  const [unit, seconds] = longest >= 7200 ? ["hours", 3600] : ["minutes", 60];
  const headlines = [
    ["Requests", formatNumber(total.volume)],
    ["Still pending", formatNumber(total.open)],
    ["Median wait", wait(total, "median")],
    ["Within their deadlines", keptShare(total)],
  ];
  return (
    <>
      <SimpleGrid cols={{ base: 2, sm: 4 }}>
        {headlines.map(([label, value]) => (
          <Paper key={label} role="group" aria-label={label} withBorder p="md">
            <Text size="xs" c="dimmed">
              {label}
            </Text>
            <Text fz="xl" fw={600}>
              {value}
            </Text>
          </Paper>
        ))}
      </SimpleGrid>
      <DayChart
        title="Volume"
        unit="Requests, by day of submission"
        days={days}
        series={[
          series("Approved", "teal", day => day.approved),
          series("Rejected", "red", day => day.rejected),
          series("Ended otherwise", "gray", day => day.changesRequested + day.expired + day.other),
          series("Pending", "blue", day => day.open),
        ]}
      />
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <DayChart
          title="Waiting time"
          unit={`In ${unit}, by day of submission`}
          days={days}
          series={[
            series(
              "Median until decided",
              "indigo",
              day => Math.round((Number(day.waitSeconds?.median ?? 0) / seconds) * 10) / 10,
            ),
          ]}
        />
        <DayChart
          title="Deadlines kept"
          unit="Requests, by day of submission"
          days={days}
          series={[
            series("Missed none", "teal", day => day.volume - day.overdue),
            series("Missed one or more", "orange", day => day.overdue),
          ]}
        />
      </SimpleGrid>
      <FigureTables figures={figures} />
    </>
  );
}
