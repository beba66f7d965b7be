import { lazy } from "react";
import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { Inbox } from "./Inbox";

const TaskPage = lazy(() => import("./TaskPage"));

export default function Tasks() {
  return (
    <Switch>
      <Route path="/tasks" component={Inbox} />
      <Route path="/tasks/:id">{({ id }) => <TaskPage id={id} />}</Route>
      <Route component={Missing} />
    </Switch>
  );
}
