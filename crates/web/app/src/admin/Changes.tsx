import { Badge, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { describe } from "../audit/words";
import { Facts } from "../ui/Facts";
import { humanize } from "../ui/format";
import { Rows } from "../ui/Rows";
import { Portion } from "./Portion";

type Change = Schemas["Change"];

function entry({ entry, new: isNew }: Change) {
  const [kind = "", ...id] = entry.split("/");
  return (
    <Text component="div" size="sm" fw={500}>
      {humanize(kind)} {id.join("/")} {isNew && <Badge color="blue">New</Badge>}
    </Text>
  );
}

function fields(change: Change) {
  if (!change.fields.length) return "A new value, which is not shown";
  const shown = (value: unknown) => describe(value) || "none";
  return (
    <Facts
      of={change.fields.map(({ field, before, after }) => [
        humanize(field),
        change.new ? shown(after) : `${shown(before)} → ${shown(after)}`,
      ])}
    />
  );
}

/** What a proposal or an import changes, field by field. */
export function Changes({ label, of }: { label: string; of: Change[] }) {
  return (
    <Portion of={of} empty="Nothing changes.">
      {items => (
        <Rows
          label={label}
          items={items}
          keyOf={change => change.entry}
          columns={[
            { title: "Entry", cell: entry },
            { title: "Changes", cell: fields },
          ]}
        />
      )}
    </Portion>
  );
}
