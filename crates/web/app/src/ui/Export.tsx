import { Button } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconDownload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { Input, Path } from "../api/client";
import { type Item, readPage } from "../api/hooks";
import { sentence } from "./format";

const MOST_ROWS = 50_000;

/** A spreadsheet would run a cell that begins like a formula, so such a cell gets an apostrophe. */
function cell(value: unknown) {
  const text = String(value ?? "");
  const isFormula = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(text) && !/^-\d+(\.\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

export function download(name: string, content: Blob) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

interface ExportProps<P extends Path<"get">> {
  name: string;
  path: P;
  input?: Input<"get", P>;
  columns: Record<string, (item: Item<P>) => unknown>;
}

/** Downloads all pages of a list as CSV. */
export function Export<P extends Path<"get">>({ name, path, input, columns }: ExportProps<P>) {
  const exporting = useMutation({
    async mutationFn() {
      const rows: unknown[][] = [Object.keys(columns)];
      const paged = { ...input, query: { ...(input?.query as object), limit: 200 } } as unknown as Input<"get", P>;
      for (let page = await readPage(path, paged); ; page = await readPage(path, paged, page.next)) {
        rows.push(...page.items.map(item => Object.values(columns).map(column => column(item))));
        if (!page.next) break;
        if (rows.length > MOST_ROWS) throw new Error(`an export has ${MOST_ROWS} rows at most; narrow the list`);
      }
      const lines = rows.map(row => `${row.map(cell).join(",")}\r\n`);
      download(`${name}.csv`, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    },
    onError: error => notifications.show({ color: "red", message: sentence(error.message), withCloseButton: false }),
  });
  return (
    <Button
      variant="default"
      leftSection={<IconDownload size={16} />}
      loading={exporting.isPending}
      onClick={() => exporting.mutate()}
    >
      Export CSV
    </Button>
  );
}
