import { Route, Switch } from "wouter";
import { useList } from "../api/hooks";
import { Listed } from "../ui/Listed";
import { Missing } from "../ui/Missing";
import { Section } from "../ui/Page";
import { AuditPage } from "./AuditPage";
import { Authority } from "./Authority";
import { Decisions } from "./Decisions";
import { DocumentRecord } from "./DocumentRecord";
import { Documents } from "./Documents";
import { Timeline } from "./Timeline";

export default function Audit() {
  return (
    <Switch>
      <Route path="/audit" component={Documents} />
      <Route path="/audit/requests/:id">{({ id }) => <DocumentRecord id={id} />}</Route>
      <Route path="/audit/decisions">
        <Decisions key="decisions" refused={false} />
      </Route>
      <Route path="/audit/refusals">
        <Decisions key="refusals" refused />
      </Route>
      <Route path="/audit/authority" component={Authority} />
      <Route path="/audit/directory" component={DirectoryTrail} />
      <Route component={Missing} />
    </Switch>
  );
}

function DirectoryTrail() {
  const trail = useList("/directory/audit", { query: { newestFirst: true, limit: 20 } }, { live: false });
  return (
    <AuditPage about="Every change to users, roles, credentials and definitions.">
      <Section title="Newest first">
        <Listed list={trail} empty="Nothing has changed yet.">
          {entries => <Timeline entries={entries} />}
        </Listed>
      </Section>
    </AuditPage>
  );
}
