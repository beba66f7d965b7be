import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { CaseList } from "./CaseList";
import { CasePage } from "./CasePage";

export default function Cases() {
  return (
    <Switch>
      <Route path="/cases" component={CaseList} />
      <Route path="/cases/:id">{({ id }) => <CasePage key={id} id={id} />}</Route>
      <Route component={Missing} />
    </Switch>
  );
}
