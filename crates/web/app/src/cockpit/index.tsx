import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { BatchPage } from "./BatchPage";
import { DefinitionPage } from "./DefinitionPage";
import { Definitions } from "./Definitions";
import { Deploy } from "./Deploy";
import { IncidentGroups } from "./IncidentGroups";
import { InstancePage } from "./InstancePage";
import { Instances } from "./Instances";
import { MigrationPage } from "./MigrationPage";
import { Overview } from "./Overview";

const TABS = [
  { href: "/cockpit", label: "Definitions", View: Definitions },
  { href: "/cockpit/instances", label: "Instances", View: Instances },
  { href: "/cockpit/incidents", label: "Incidents", View: IncidentGroups },
];

export default function Cockpit() {
  return (
    <Switch>
      {TABS.map(({ href, View }) => (
        <Route key={href} path={href}>
          <Overview tabs={TABS}>
            <View />
          </Overview>
        </Route>
      ))}
      <Route path="/cockpit/deploy" component={Deploy} />
      <Route path="/cockpit/definitions/:id">{({ id }) => <DefinitionPage key={id} id={id} />}</Route>
      <Route path="/cockpit/definitions/:id/migrate">{({ id }) => <MigrationPage key={id} id={id} />}</Route>
      <Route path="/cockpit/instances/:id">{({ id }) => <InstancePage key={id} id={id} />}</Route>
      <Route path="/cockpit/batches/:id">{({ id }) => <BatchPage id={id} />}</Route>
      <Route component={Missing} />
    </Switch>
  );
}
