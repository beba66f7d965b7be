//! Reading the directory. What is read can be merged again as it is.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::request::Parts;
use paraf_engine::access::{self, Access};
use paraf_engine::{Engine, Name, Permission, catalog};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::query;
use super::case_view::CaseSeverity;
use super::problem::Answer;
use super::wire::{Candidate, DocumentPriority, Money, each, mirror};
use crate::request::Session;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_directory))
}

/// A reply has every field. In a merge, a field that is left out keeps its value, and null clears it.
#[derive(Serialize, ToSchema)]
pub struct Directory {
    #[schema(required = false)]
    calendars: BTreeMap<String, Calendar>,
    #[schema(required = false)]
    rates: Vec<Rate>,
    #[schema(required = false)]
    units: Vec<Unit>,
    #[schema(required = false)]
    users: Vec<User>,
    /// Users may also be in groups that are not listed. In a merge, each replaces the group of its id whole.
    #[schema(required = false)]
    groups: Vec<Group>,
    /// In a merge, each replaces the type of its id whole.
    #[serde(rename = "caseTypes")]
    #[schema(required = false)]
    case_types: Vec<CaseType>,
    #[schema(required = false)]
    settings: Settings,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct CaseType {
    id: String,
    name: Option<String>,
    /// Who may open one, besides operators.
    #[schema(required = false)]
    openers: Vec<Candidate>,
    severity: Option<CaseSeverity>,
    priority: Option<DocumentPriority>,
    owner: Option<String>,
    group: Option<String>,
    /// Working time, such as `P2D`.
    due_after: Option<String>,
    #[schema(required = false)]
    escalate: Vec<PlannedEscalation>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PlannedEscalation {
    /// Working time. Without it, it fires when the case falls due.
    overdue_by: Option<String>,
    to: Candidate,
}

impl From<&catalog::CaseType> for CaseType {
    fn from(kind: &catalog::CaseType) -> Self {
        let catalog::CaseType { id, name, openers, severity, priority, owner, group, due_after, escalate } =
            kind.clone();
        let escalate = escalate.into_iter().map(|step| PlannedEscalation {
            overdue_by: step.overdue_by.map(|time| time.to_string()),
            to: step.to.into(),
        });
        let [name, owner, group] = [name, owner, group].map(|text| text.map(Into::into));
        Self {
            id: id.into(),
            name,
            openers: each(openers),
            severity: severity.map(Into::into),
            priority: priority.map(Into::into),
            owner,
            group,
            due_after: due_after.map(|time| time.to_string()),
            escalate: escalate.collect(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct User {
    id: String,
    #[schema(required = false)]
    kind: UserKind,
    #[schema(required = false)]
    active: bool,
    name: Option<String>,
    email: Option<String>,
    manager: Option<String>,
    #[schema(required = false)]
    groups: Vec<String>,
    #[schema(required = false)]
    roles: Vec<Grant>,
    /// Other tenants in whose processes a user of the default tenant takes part.
    #[schema(required = false)]
    tenants: Vec<String>,
    absent: Option<Absence>,
    #[schema(required = false)]
    permissions: Vec<Entitlement>,
}

#[derive(Serialize, ToSchema)]
struct Group {
    id: String,
    name: Option<String>,
    kind: Option<String>,
    /// Each of its members has them.
    #[schema(required = false)]
    permissions: Vec<Entitlement>,
}

/// Rights on either one process or one topic.
#[derive(Serialize, ToSchema)]
pub struct Entitlement {
    may: Vec<Right>,
    /// The key of a process.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    process: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    topic: Option<String>,
}

mirror!(#[serde(rename_all = "lowercase")] Right of access::Right { Start, Read, Work, Operate });
mirror!(#[serde(rename_all = "lowercase")] HistoryLevel of catalog::HistoryLevel { None, Activity, Audit, Full });

impl From<access::Entitlement> for Entitlement {
    fn from(access::Entitlement { may, process, topic }: access::Entitlement) -> Self {
        Self { may: each(may), process: process.map(Into::into), topic: topic.map(Into::into) }
    }
}

impl From<&catalog::Group> for Group {
    fn from(group: &catalog::Group) -> Self {
        let catalog::Group { id, name, kind, permissions } = group.clone();
        Self { id: id.into(), name: name.map(Into::into), kind: kind.map(Into::into), permissions: each(permissions) }
    }
}

/// Whole days in the engine's time zone.
#[derive(Serialize, ToSchema)]
pub struct Absence {
    #[schema(format = Date)]
    from: String,
    /// The last day away.
    #[schema(format = Date)]
    until: String,
    /// Who decides instead.
    substitute: Option<String>,
}

mirror!(#[serde(rename_all = "lowercase")] UserKind of catalog::UserKind { Person, Service });

#[derive(Serialize, ToSchema)]
pub struct Grant {
    role: String,
    /// A unit, which includes those below it. Without one the role holds everywhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    limit: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    commodity: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Unit {
    id: String,
    kind: Option<String>,
    name: Option<String>,
    parent: Option<String>,
    owner: Option<String>,
    calendar: Option<String>,
    /// Numbers, texts and booleans for rules to read. Units below inherit them.
    #[schema(required = false, value_type = Object)]
    parameters: BTreeMap<Name, catalog::Parameter>,
}

#[derive(Serialize, ToSchema)]
struct Calendar {
    #[schema(required = false)]
    zone: String,
    /// Days such as `mon-fri` to spans such as `09:00-17:00`.
    #[schema(required = false)]
    hours: BTreeMap<String, Vec<String>>,
    #[schema(required = false)]
    holidays: Vec<String>,
    /// In a merge, dates to add to the holidays.
    #[serde(rename = "moreHolidays", skip_serializing_if = "Vec::is_empty")]
    more_holidays: Vec<String>,
}

/// From `since` on, one `from` is worth `rate` of `to`.
#[derive(Serialize, ToSchema)]
pub struct Rate {
    from: String,
    to: String,
    /// An exact decimal number.
    rate: String,
    #[schema(format = Date)]
    since: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    /// Whether a definition is published by somebody other than its author.
    #[schema(required = false)]
    second_person_publishes: bool,
    /// Whether a change that raises anybody's authority waits for a second administrator.
    #[schema(required = false)]
    second_person_raises: bool,
    /// For the instances that start from now on.
    #[schema(required = false)]
    history_level: HistoryLevel,
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Extent {
    /// Leaves `users` empty. `GET /users` has them in pages.
    without_users: Option<bool>,
}

/// Read the whole directory of the caller's tenant
#[utoipa::path(get, path = "/directory", tag = "directory", params(Extent), responses((status = OK, body = Directory)))]
async fn get_directory(State(engine): State<Engine>, parts: Parts) -> Answer<Json<Directory>> {
    let session = Session::open(&parts, &engine).await?;
    let with_users = query::<Extent>(parts.uri.query().unwrap_or_default())?.without_users != Some(true);
    let read =
        move |access: &Access<'_>| access.require(Permission::Audit).map(|()| Directory::of(access.home, with_users));
    Ok(Json(engine.with_access(&session.caller, read).await?))
}

impl Directory {
    fn of(catalog: &catalog::Catalog, with_users: bool) -> Self {
        let catalog::Settings { second_person_publishes, second_person_raises, history_level } = catalog.settings;
        let calendars = catalog.calendars.iter().map(|(id, calendar)| (id.to_string(), (&calendar.timetable).into()));
        Self {
            calendars: calendars.collect(),
            rates: each(catalog.rates.values()),
            units: each(catalog.units.values().map(AsRef::as_ref)),
            users: each(catalog.users.values().take_while(|_| with_users).map(AsRef::as_ref)),
            case_types: each(catalog.case_types.values().map(AsRef::as_ref)),
            settings: Settings { second_person_publishes, second_person_raises, history_level: history_level.into() },
            groups: each(catalog.groups.values().map(AsRef::as_ref)),
        }
    }
}

impl From<&catalog::User> for User {
    fn from(user: &catalog::User) -> Self {
        let catalog::User { id, kind, active, name, email, manager, groups, roles, tenants, absent, permissions } =
            user.clone();
        Self {
            id: id.into(),
            kind: kind.into(),
            active,
            name: name.map(Into::into),
            email: email.map(Into::into),
            manager: manager.map(Into::into),
            groups: each(groups),
            roles: each(roles),
            tenants: each(tenants),
            absent: absent.map(Into::into),
            permissions: each(permissions),
        }
    }
}

impl From<catalog::Absence> for Absence {
    fn from(catalog::Absence { from, until, substitute }: catalog::Absence) -> Self {
        Self { from: from.to_string(), until: until.to_string(), substitute: substitute.map(Into::into) }
    }
}

impl From<catalog::Grant> for Grant {
    fn from(grant: catalog::Grant) -> Self {
        Self {
            role: grant.role.into(),
            scope: grant.scope.map(Into::into),
            limit: grant.limit.map(Into::into),
            commodity: grant.commodity.map(Into::into),
        }
    }
}

impl From<&catalog::Unit> for Unit {
    fn from(unit: &catalog::Unit) -> Self {
        let catalog::Unit { id, kind, name, parent, owner, calendar, parameters } = unit.clone();
        let [kind, name, parent, owner, calendar] =
            [kind, name, parent, owner, calendar].map(|text| text.map(Into::into));
        Self { id: id.into(), kind, name, parent, owner, calendar, parameters }
    }
}

impl From<&catalog::Timetable> for Calendar {
    fn from(calendar: &catalog::Timetable) -> Self {
        Self {
            zone: calendar.zone.to_string(),
            hours: calendar.hours.iter().map(|(days, spans)| (days.to_string(), each(spans.clone()))).collect(),
            holidays: calendar.holidays.iter().map(ToString::to_string).collect(),
            more_holidays: Vec::new(),
        }
    }
}

impl From<&catalog::Rate> for Rate {
    fn from(catalog::Rate { from, to, rate, since }: &catalog::Rate) -> Self {
        Self { from: from.to_string(), to: to.to_string(), rate: rate.to_string(), since: since.to_string() }
    }
}
