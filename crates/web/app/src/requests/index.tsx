import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { RequestList } from "./RequestList";
import { RequestPage } from "./RequestPage";

export default function Requests() {
  return (
    <Switch>
      <Route path="/requests" component={RequestList} />
      <Route path="/requests/:id">{({ id }) => <RequestPage id={id} />}</Route>
      <Route component={Missing} />
    </Switch>
  );
}
