import { formatMoney } from "./format";

export function Money({ value }: { value: string | null | undefined }) {
  return value ? <span style={{ fontVariantNumeric: "tabular-nums" }}>{formatMoney(value)}</span> : "–";
}
