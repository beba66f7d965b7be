import { Checkbox, Group, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { type Item, useList, useWrite } from "../api/hooks";
import { counted } from "../audit/words";
import { useMe } from "../shell/session";
import { ActDialog } from "../ui/Act";
import { Facts } from "../ui/Facts";
import { Listed } from "../ui/Listed";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Person } from "../ui/Person";
import { When } from "../ui/When";
import { AdminPage } from "./AdminPage";
import { Changes } from "./Changes";
import { changed, useDirectory, useMerge } from "./directory";
import { AdminAct, Edit, type Editing, PRIMARY, SMALL } from "./Edit";

const RULES = [
  ["secondPersonRaises", "Raising anybody's authority"],
  ["secondPersonPublishes", "Publishing a definition"],
] as const;

export function Proposals() {
  const proposals = useList("/proposals", { query: { limit: 10 } }, { live: false });
  const directory = useDirectory();
  return (
    <AdminPage about="Changes that wait for a second administrator.">
      <Listed list={proposals} empty="Nothing waits for a second person.">
        {items => items.map(proposal => <Proposal key={proposal.id} of={proposal} />)}
      </Listed>
      <Loaded query={directory}>
        {({ settings }) => (
          <Section
            title="What takes two people"
            actions={<Edit label="Change" button={SMALL} of={settings} dialog={props => <RulesDialog {...props} />} />}
          >
            <Facts of={RULES.map(([name, label]) => [label, settings?.[name] ? "Two people" : "One person"])} />
          </Section>
        )}
      </Loaded>
    </AdminPage>
  );
}

function Proposal({ of: { id, proposer, proposedAt, changes } }: { of: Item<"/proposals"> }) {
  const isMine = useMe().id === proposer;
  const confirm = useWrite("post", "/proposals/{id}/confirm", "The proposal is in effect.");
  const reject = useWrite("post", "/proposals/{id}/reject", "The proposal is dropped.");
  const size = counted(changes.length, "change");
  return (
    <Section
      title={`Proposal of ${size}`}
      actions={
        <Group gap="xs">
          <AdminAct
            label={isMine ? "Withdraw" : "Reject"}
            button={SMALL}
            danger
            about="None of it takes effect."
            run={() => reject.mutateAsync({ id })}
          />
          {!isMine && (
            <AdminAct
              label="Confirm"
              button={{ ...SMALL, ...PRIMARY }}
              about={`This puts ${size} into effect, with you on the record as the second person.`}
              run={() => confirm.mutateAsync({ id })}
            />
          )}
        </Group>
      }
    >
      <Text size="sm" c="dimmed">
        Proposed by <Person id={proposer} />, <When time={proposedAt} relative />.{" "}
        {isMine && "Another administrator must confirm it."}
      </Text>
      <Changes label="Proposed changes" of={changes} />
    </Section>
  );
}

function RulesDialog({ before, onClose }: Editing<Schemas["Settings"]>) {
  const { merge } = useMerge();
  return (
    <ActDialog
      title="What takes two people"
      about="Under either rule, so does a password or token for somebody else, and so does turning a rule off."
      confirm="Save"
      run={form =>
        merge({
          settings: changed(
            before,
            Object.fromEntries(RULES.map(([name]) => [name, Boolean(form[name])])) as Schemas["Settings"],
          ),
        })
      }
      onClose={onClose}
    >
      {RULES.map(([name, label]) => (
        <Checkbox key={name} name={name} label={label} defaultChecked={before?.[name]} />
      ))}
    </ActDialog>
  );
}
