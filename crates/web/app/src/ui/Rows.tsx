import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import classes from "./Rows.module.css";

export interface Column<T> {
  title: string;
  cell: (item: T) => ReactNode;
  /** For numbers. */
  right?: boolean;
  /** For buttons, whose title is only read aloud. */
  bare?: boolean;
}

/** A table, whose rows become cards on a phone. The first column names the row. */
export function Rows<T>({
  label,
  items,
  columns,
  keyOf,
}: {
  label: string;
  items: T[];
  columns: Column<T>[];
  keyOf: (item: T, index: number) => string | number;
}) {
  return (
    <div className={classes.frame}>
      <Table aria-label={label} highlightOnHover verticalSpacing="xs" horizontalSpacing="md" className={classes.table}>
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ title, right, bare }) => (
              <Table.Th key={title} data-right={right}>
                {bare ? <VisuallyHidden>{title}</VisuallyHidden> : title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item, index) => (
            <Table.Tr key={keyOf(item, index)}>
              {columns.map(({ title, cell, right, bare }, place) => (
                <Table.Td key={title} data-right={right || bare} data-title={bare || place === 0 ? undefined : title}>
                  <div>{cell(item)}</div>
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}
