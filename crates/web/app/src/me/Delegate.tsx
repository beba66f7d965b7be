import { Checkbox, Input, SimpleGrid, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useWrite } from "../api/hooks";
import { readDecimal } from "../forms/decimal";
import { Act, type Fields } from "../ui/Act";
import { humanize } from "../ui/format";
import { PersonInput } from "../ui/Person";
import { endOf, startOf } from "./days";

const ACTIONS: Schemas["Verdict"][] = ["approve", "reject", "request-change", "abstain"];

export function Delegate() {
  const give = useWrite("post", "/delegations", "The delegation is given.");

  async function run({ to, from, until = "", amount, currency, scope, definitions, reason }: Fields, form: FormData) {
    const actions = ACTIONS.filter(action => form.has(action));
    if (!to) throw new Error("Choose who decides for you.");
    if (!actions.length) throw new Error("Choose at least one thing that they may do.");
    if (Boolean(amount) !== Boolean(currency)) throw new Error("A limit needs both an amount and a currency.");
    const body = {
      to,
      from: from && startOf(from),
      until: endOf(until),
      limit: amount && `${readDecimal(amount).toString()} ${currency?.trim().toUpperCase()}`,
      scope: scope?.trim(),
      definitions: definitions?.split(/[\s,]+/).filter(Boolean),
      actions: actions.length === ACTIONS.length ? [] : actions,
      reason,
    };
    await give.mutateAsync({ body });
  }

  return (
    <Act
      label="Delegate"
      about="Somebody decides in your name for a time, with no more authority than you have."
      button={{ variant: "filled" }}
      run={run}
    >
      <PersonInput name="to" label="Who decides for you" required />
      <SimpleGrid cols={2}>
        <TextInput
          type="date"
          name="from"
          label="First day"
          description="Leave blank to start now"
          inputWrapperOrder={["label", "input", "description"]}
        />
        <TextInput type="date" name="until" label="Last day" required />
        <TextInput name="amount" label="Up to an amount" inputMode="decimal" placeholder="No limit" />
        <TextInput name="currency" label="Currency" />
        <TextInput name="scope" label="Only for a unit" placeholder="All units" />
        <TextInput name="definitions" label="Only for these codes" placeholder="All approvals" />
      </SimpleGrid>
      <Input.Wrapper label="They may" labelElement="div">
        <SimpleGrid cols={2} spacing="xs" mt={4}>
          {ACTIONS.map(action => (
            <Checkbox key={action} name={action} label={humanize(action)} defaultChecked />
          ))}
        </SimpleGrid>
      </Input.Wrapper>
      <TextInput name="reason" label="Reason" />
    </Act>
  );
}
