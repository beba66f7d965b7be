import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { Page } from "../ui/Page";
import { Tabbed } from "../ui/Tabbed";
import { Charts } from "./Charts";
import { Executor, PauseNotice } from "./Executor";
import { MessagePage } from "./MessagePage";
import { Messages } from "./Messages";
import { Blocked, SecondOperator, ToExecute } from "./Queue";
import { QueuedRequest } from "./QueuedRequest";
import { Receivers } from "./Receivers";

const TABS = [
  { href: "/operations", label: "Blocked", View: Blocked },
  { href: "/operations/execute", label: "To execute", View: ToExecute },
  { href: "/operations/corrections", label: "Corrections", View: SecondOperator },
  { href: "/operations/messages", label: "Dead letters", View: Messages },
  { href: "/operations/receivers", label: "Receivers", View: Receivers },
  { href: "/operations/executor", label: "Executor", View: Executor },
  { href: "/operations/charts", label: "Charts", View: Charts },
];

export default function Operations() {
  return (
    <Switch>
      {TABS.map(({ href, View }) => (
        <Route key={href} path={href}>
          <Page title="Operations" about="What is stuck, what waits to be executed, and how approvals are doing.">
            <Tabbed label="Operations" tabs={TABS} />
            <PauseNotice />
            <View />
          </Page>
        </Route>
      ))}
      <Route path="/operations/requests/:id">{({ id }) => <QueuedRequest key={id} id={id} />}</Route>
      <Route path="/operations/messages/:id">{({ id }) => <MessagePage key={id} id={id} />}</Route>
      <Route component={Missing} />
    </Switch>
  );
}
