import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { Page } from "../ui/Page";
import { Tabbed } from "../ui/Tabbed";
import { Absence } from "./Absence";
import { Delegations } from "./Delegations";
import { Password } from "./Password";
import { Tokens } from "./Tokens";

const TABS = [
  { href: "/me", label: "Delegation and absence" },
  { href: "/me/access", label: "Password and tokens" },
];

export default function Me() {
  return (
    <Switch>
      <Route path="/me">
        <Page title="Delegation and absence" about="Who decides when you cannot.">
          <Tabbed label="Your settings" tabs={TABS} />
          <Absence />
          <Delegations />
        </Page>
      </Route>
      <Route path="/me/access">
        <Page title="Password and tokens" about="How you and your programs sign in.">
          <Tabbed label="Your settings" tabs={TABS} />
          <Password />
          <Tokens />
        </Page>
      </Route>
      <Route component={Missing} />
    </Switch>
  );
}
