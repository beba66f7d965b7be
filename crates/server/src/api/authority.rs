//! Who held what authority on a date.

use axum::Json;
use paraf_engine::When;
use paraf_engine::catalog::{self, HoldingFilter};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::delegations::Delegation;
use super::directory::Grant;
use super::paging::{Listing, Page, Window};
use super::problem::{Answer, Problem};
use super::wire::Time;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_holdings))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// What was held at any time of this day, in the engine's time zone.
    #[param(value_type = Option<String>, format = Date)]
    on: Option<jiff::civil::Date>,
    /// What was held at this instant. Without `on` or `at`, now.
    #[param(value_type = Option<String>, format = DateTime)]
    at: Option<paraf_engine::Time>,
    user: Option<String>,
    /// Also finds the delegates and substitutes of the role's holders.
    role: Option<String>,
    /// Leaves out what is bound to other units.
    unit: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Holding {
    user: String,
    holds: Power,
    from: Time,
    /// It was held until just before this. Null while no end is known.
    until: Option<Time>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
enum Power {
    Grant(Grant),
    Group(String),
    OwnerOf(String),
    ManagerOf(String),
    SubstituteFor(String),
    Delegation(Box<Delegation>),
}

/// List who held what authority on a day or at an instant, in the order in which it was given
#[utoipa::path(get, path = "/directory/authority", tag = "directory", params(Filter, Window),
    responses((status = OK, body = Page<Holding>)))]
async fn list_holdings(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Holding>>> {
    let when = match (filter.on, filter.at) {
        (Some(_), Some(_)) => return Err(Problem::invalid("give `on` or `at`, not both")),
        (Some(day), None) => When::On(day),
        (None, at) => When::At(at.unwrap_or(call.engine.store().now())),
    };
    let [user, role, unit] = [filter.user, filter.role, filter.unit].map(|id| id.map(Into::into));
    let read = window.after()?.unwrap_or(0);
    let holdings = call.engine.holdings(&call.caller, when, HoldingFilter { user, role, unit }).await?;
    Ok(window.page((1_usize..).zip(holdings).skip(read).map(|(n, holding)| (n, holding.into()))))
}

impl From<catalog::Holding> for Holding {
    fn from(holding: catalog::Holding) -> Self {
        let (from, until) = (Time(holding.from()), holding.until().map(Time));
        let holds = match holding.power {
            catalog::Power::Role(grant) => Power::Grant(grant.into()),
            catalog::Power::Group(group) => Power::Group(group.into()),
            catalog::Power::OwnerOf(unit) => Power::OwnerOf(unit.into()),
            catalog::Power::ManagerOf(user) => Power::ManagerOf(user.into()),
            catalog::Power::SubstituteFor(user) => Power::SubstituteFor(user.into()),
            catalog::Power::Delegation(delegation) => Power::Delegation(Box::new(delegation.into())),
        };
        Self { user: holding.user.into(), holds, from, until }
    }
}
