// A DMN decision, with the rules that matched in one evaluation.

import { Code, Stack, Table, Text } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useGet } from "../api/hooks";
import { Facts } from "../ui/Facts";
import { humanize } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import classes from "./DecisionTable.module.css";
import { Value } from "./Value";

type Evaluation = Schemas["Evaluation"];

const parts = (parent: Element | undefined, name: string) =>
  [...(parent?.children ?? [])].filter(child => child.localName === name);
const textOf = (part: Element) => part.getElementsByTagNameNS("*", "text")[0]?.textContent.trim() ?? "";
const headingOf = (column: Element) => column.getAttribute("label") || column.getAttribute("name") || textOf(column);

/** `definition` is any one whose file has the decision. */
export function DecisionTable(props: { definition: string; decision: string; evaluation?: Evaluation }) {
  const { definition, decision: key, evaluation } = props;
  const source = useGet("/definitions/{id}/source", { id: definition }, { live: false });
  return (
    <Loaded query={source}>
      {({ files }) => {
        const file = new DOMParser().parseFromString(files[0]!.text, "application/xml");
        const decision = parts(file.documentElement, "decision").find(({ id }) => id === key);
        const [table] = parts(decision, "decisionTable");
        const [literal] = parts(decision, "literalExpression");
        return (
          <Stack gap="sm">
            {table && <Rules table={table} evaluation={evaluation} />}
            {literal && <Code block>{textOf(literal)}</Code>}
            {!table && !literal && <Text size="sm">This decision is a boxed expression. Its file shows it.</Text>}
            {evaluation && (
              <Facts
                of={[["Result", evaluation.result.length ? <Value of={evaluation.result} /> : "No rule matched"]]}
              />
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}

function Rules({ table, evaluation }: { table: Element; evaluation?: Evaluation }) {
  const policy = [table.getAttribute("hitPolicy") ?? "UNIQUE", table.getAttribute("aggregation")].join(" ").trim();
  const heading = (column: Element, place: number) => (
    <Table.Th key={column.localName + place} data-part={column.localName}>
      <Text size="xs" c="dimmed">
        {place ? "And" : column.localName === "input" ? "When" : "Then"}
      </Text>
      {headingOf(column)}
      {evaluation && column.id in evaluation.inputs && (
        <Text component="div" size="sm" c="var(--mantine-color-anchor)">
          <Value of={evaluation.inputs[column.id]} />
        </Text>
      )}
    </Table.Th>
  );
  const entry = (cell: Element, place: number) => (
    <Table.Td key={cell.localName + place} data-part={cell.localName} ff="monospace">
      {textOf(cell) || "-"}
    </Table.Td>
  );
  return (
    <div className={classes.scroller} role="group" aria-label="Decision table" tabIndex={0}>
      <Table withTableBorder withColumnBorders className={classes.table}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={100}>
              <Text size="xs" c="dimmed">
                Hit policy
              </Text>
              {humanize(policy)}
            </Table.Th>
            {parts(table, "input").map(heading)}
            {parts(table, "output").map(heading)}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {parts(table, "rule").map((rule, place) => {
            const matched = evaluation?.rules.includes(rule.id);
            return (
              <Table.Tr key={place} data-matched={matched || undefined}>
                <Table.Td title={parts(rule, "description")[0]?.textContent}>
                  {place + 1} {matched && <IconCheck size={14} role="img" aria-label="Matched" />}
                </Table.Td>
                {parts(rule, "inputEntry").map(entry)}
                {parts(rule, "outputEntry").map(entry)}
              </Table.Tr>
            );
          })}
        </Table.Tbody>
      </Table>
    </div>
  );
}
