import { Group, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import type { Fields } from "../ui/Act";
import { TextFilter, useFilters } from "../ui/filters";
import { formatDay, formatNumber } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Rows } from "../ui/Rows";
import { AdminPage } from "./AdminPage";
import { useDirectory, useMerge } from "./directory";
import { AdminAct, IN_ROW, PRIMARY } from "./Edit";
import { Portion } from "./Portion";

const RATE = {
  name: "rate",
  label: "Rate",
  required: true,
  inputMode: "decimal",
  pattern: "\\d+(\\.\\d+)?",
  title: "Digits, with a point before any decimals",
} as const;

export function Rates() {
  const directory = useDirectory();
  const [{ currency = "" }] = useFilters();
  const { merge, create } = useMerge();
  const add = ({ from = "", to = "", rate = "", since = "" }: Fields) =>
    create({ rates: [{ from: from.toUpperCase(), to: to.toUpperCase(), rate, since }] });
  const sought = (rates: Schemas["Rate"][]) =>
    rates
      .filter(({ from, to }) => `${from} ${to}`.includes(currency.toUpperCase()))
      .sort((one, other) => other.since.localeCompare(one.since));
  const correct = (known: Schemas["Rate"]) => (
    <AdminAct
      label="Correct"
      title="Correct the rate"
      button={IN_ROW}
      run={({ rate = "" }) => merge({ rates: [{ ...known, rate }] })}
    >
      <TextInput
        {...RATE}
        description={`What 1 ${known.from} is worth in ${known.to}, since ${formatDay(known.since)}.`}
        defaultValue={known.rate}
      />
    </AdminAct>
  );
  return (
    <AdminPage
      about="A rate serves both directions. A request keeps the rates of its submission."
      actions={
        <AdminAct label="Add a rate" button={PRIMARY} run={add}>
          <Group grow>
            <TextInput name="from" label="From currency" maxLength={3} required data-autofocus />
            <TextInput name="to" label="To currency" maxLength={3} required />
          </Group>
          <TextInput {...RATE} description="What 1 of the first is worth in the second." />
          <TextInput name="since" type="date" label="Since" required />
        </AdminAct>
      }
    >
      <Group>
        <TextFilter name="currency" label="Currency" />
      </Group>
      <Loaded query={directory}>
        {({ rates = [] }) => (
          <Portion of={sought(rates)} empty={currency ? "No rate matches." : "There are no rates yet."}>
            {items => (
              <Rows
                label="Rates"
                items={items}
                keyOf={({ from, to, since }) => from + to + since}
                columns={[
                  { title: "Rate", cell: ({ from, to, rate }) => `1 ${from} = ${formatNumber(rate)} ${to}` },
                  { title: "Since", cell: ({ since }) => formatDay(since) },
                  { title: "Actions", bare: true, cell: correct },
                ]}
              />
            )}
          </Portion>
        )}
      </Loaded>
    </AdminPage>
  );
}
