//! What the caller may choose from, to open a case and to work on one.

use axum::Json;
use paraf_engine::Name;
use paraf_engine::access::Access;
use paraf_engine::catalog::CaseType;
use paraf_engine::commands::ReadCaseRights;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Target};
use super::case_view::CaseStatus;
use super::problem::Answer;
use super::wire::each;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_case_choices)).routes(routes!(get_case_rights))
}

#[derive(Serialize, ToSchema)]
struct CaseChoices {
    types: Vec<CaseChoice>,
    /// The ids of the types that the caller may open, in some unit or in none.
    openable: Vec<String>,
    /// Those in which the caller may open a case of some type.
    units: Vec<CaseChoice>,
    groups: Vec<CaseChoice>,
}

#[derive(Serialize, ToSchema)]
struct CaseChoice {
    id: String,
    name: Option<String>,
}

/// List the ids and names of case types, groups, and the units in which the caller may open a case
#[utoipa::path(get, path = "/case-choices", tag = "cases", responses((status = OK, body = CaseChoices)))]
async fn get_case_choices(call: Call) -> Answer<Json<CaseChoices>> {
    let read = |access: &Access<'_>| {
        access.require_colleague()?;
        let home = access.home;
        let choice =
            |id: &Name, name: &Option<Name>| CaseChoice { id: id.to_string(), name: name.clone().map(Into::into) };
        let opens = |kind: &CaseType, unit: Option<&str>| kind.is_for_people() && kind.admits(access, unit);
        let places = || home.units.keys().map(|id| Some(id.as_str())).chain([None]);
        let openable = home.case_types.values().filter(|kind| places().any(|unit| opens(kind, unit)));
        let units = home.units.values().filter(|unit| home.case_types.values().any(|kind| opens(kind, Some(&unit.id))));
        Ok(CaseChoices {
            types: home.case_types.values().map(|kind| choice(&kind.id, &kind.name)).collect(),
            openable: openable.map(|kind| kind.id.to_string()).collect(),
            units: units.map(|unit| choice(&unit.id, &unit.name)).collect(),
            groups: home.groups.values().map(|group| choice(&group.id, &group.name)).collect(),
        })
    };
    Ok(Json(call.engine.with_access(&call.caller, read).await?))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct CaseRights {
    /// Comment, attach and link.
    contribute: bool,
    root_cause: bool,
    /// Assign, classify, reschedule, escalate, and add or cancel tasks.
    manage: bool,
    /// The statuses that the caller may give it next.
    statuses: Vec<CaseStatus>,
}

/// Read what the caller's part in a case and its status allow now
#[utoipa::path(get, path = "/cases/{id}/rights", tag = "cases", params(("id" = String, Path)),
    responses((status = OK, body = CaseRights)))]
async fn get_case_rights(call: Call, Target(case): Target) -> Answer<Json<CaseRights>> {
    let rights = call.execute(ReadCaseRights { case }).await?;
    Ok(Json(CaseRights {
        contribute: rights.contribute,
        root_cause: rights.root_cause,
        manage: rights.manage,
        statuses: each(rights.statuses),
    }))
}
