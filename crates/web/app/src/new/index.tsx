import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { Offerings } from "./Offerings";
import { Revise } from "./Revise";
import { Start } from "./Start";
import { Submit } from "./Submit";

export default function New() {
  return (
    <Switch>
      <Route path="/new" component={Offerings} />
      <Route path="/new/request/:key">{({ key }) => <Submit key={key} code={decodeURIComponent(key)} />}</Route>
      <Route path="/new/process/:key">{({ key }) => <Start key={key} process={decodeURIComponent(key)} />}</Route>
      <Route path="/new/revise/:id">{({ id }) => <Revise key={id} id={id} />}</Route>
      <Route component={Missing} />
    </Switch>
  );
}
