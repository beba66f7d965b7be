import { Route, Switch } from "wouter";
import { Missing } from "../ui/Missing";
import { Calendars } from "./Calendars";
import { Import } from "./Import";
import { Proposals } from "./Proposals";
import { Rates } from "./Rates";
import { Roles } from "./Roles";
import { Units } from "./Units";
import { UserPage } from "./UserPage";
import { Users } from "./Users";

export default function Administration() {
  return (
    <Switch>
      <Route path="/admin" component={Users} />
      <Route path="/admin/user" component={UserPage} />
      <Route path="/admin/roles" component={Roles} />
      <Route path="/admin/units" component={Units} />
      <Route path="/admin/calendars" component={Calendars} />
      <Route path="/admin/rates" component={Rates} />
      <Route path="/admin/proposals" component={Proposals} />
      <Route path="/admin/import" component={Import} />
      <Route component={Missing} />
    </Switch>
  );
}
