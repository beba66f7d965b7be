// Stacked bars by day, drawn in real pixels so that its text has one size at any width.

import { ColorSwatch, Group, Text } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { formatDay, formatNumber } from "../ui/format";
import { Section } from "../ui/Page";

export interface Series {
  name: string;
  colour: string;
  /** One for each day. */
  values: number[];
}

const [HEIGHT, TOP, BOTTOM, LEFT, RIGHT] = [190, 8, 24, 40, 18];
const DAY_LABEL_WIDTH = 70;
const LINE = "var(--mantine-color-default-border)";

const ink = (colour: string) => `var(--mantine-color-${colour}-6)`;
const shortDay = (day: string) =>
  new Date(day).toLocaleDateString(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

/** Up to five round, whole values from zero, the last of which is at least `most`. */
function ticksFor(most: number) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  const step = magnitude * [1, 2, 5, 10].find(factor => factor * magnitude * 4 >= most)!;
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, index) => index * step);
}

export function DayChart({
  title,
  unit,
  days,
  series,
}: {
  title: string;
  unit: string;
  days: string[];
  series: Series[];
}) {
  const { ref, width } = useElementSize();
  const below = (layer: number, day: number) =>
    series.slice(0, layer).reduce((sum, { values }) => sum + values[day]!, 0);
  const ticks = ticksFor(Math.max(...days.map((_, day) => below(series.length, day))));
  const slot = Math.max(width - LEFT - RIGHT, 1) / days.length;
  const y = (value: number) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / ticks.at(-1)!);
  const labelEvery = Math.ceil(DAY_LABEL_WIDTH / slot);
  return (
    <Section
      title={title}
      actions={
        <Text size="xs" c="dimmed">
          {unit}
        </Text>
      }
    >
      <div ref={ref}>
        <svg
          role="img"
          aria-label={`${title}. ${unit}. The table by day has its numbers.`}
          width="100%"
          viewBox={`0 0 ${width || 1} ${HEIGHT}`}
          preserveAspectRatio="none"
          height={HEIGHT}
          display="block"
          fontSize={11}
          fill="var(--mantine-color-dimmed)"
        >
          {ticks.map(tick => (
            <g key={tick}>
              <line
                x1={LEFT}
                x2="100%"
                y1={y(tick)}
                y2={y(tick)}
                stroke={LINE}
                strokeDasharray={tick ? "2 3" : undefined}
              />
              <text x={LEFT - 8} y={y(tick) + 4} textAnchor="end">
                {formatNumber(tick)}
              </text>
            </g>
          ))}
          {days.map((day, index) => (
            <g key={day} transform={`translate(${LEFT + slot * index})`}>
              <title>
                {[formatDay(day), ...series.map(({ name, values }) => `${name}: ${formatNumber(values[index]!)}`)].join(
                  "\n",
                )}
              </title>
              {series.map(({ name, colour, values }, layer) => (
                <rect
                  key={name}
                  x={slot * 0.15}
                  width={slot * 0.7}
                  y={y(below(layer + 1, index))}
                  height={y(0) - y(values[index]!)}
                  fill={ink(colour)}
                />
              ))}
              {(days.length - 1 - index) % labelEvery === 0 && (
                <text x={slot / 2} y={HEIGHT - 6} textAnchor="middle">
                  {shortDay(day)}
                </text>
              )}
            </g>
          ))}
        </svg>
      </div>
      <Group gap="md">
        {series.map(({ name, colour }) => (
          <Group key={name} gap={6}>
            <ColorSwatch color={ink(colour)} size={10} radius={2} withShadow={false} />
            <Text size="xs">{name}</Text>
          </Group>
        ))}
      </Group>
    </Section>
  );
}
