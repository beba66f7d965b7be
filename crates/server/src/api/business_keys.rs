//! The state of many business keys at once, for a business system to reconcile with.

use std::collections::{BTreeMap, BTreeSet};

use axum::Json;
use paraf_engine::rows::{DefinitionRow, IncidentRow, InstanceRow};
use paraf_engine::{Code, Condition, Name, Query};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call};
use super::instances::Instance;
use super::problem::Answer;

const MOST_KEYS: usize = 1000;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(look_up_business_keys))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BusinessKeys {
    #[schema(max_items = 1000)]
    keys: Vec<String>,
    /// The key of a process.
    process: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct KeyStates {
    /// Each key that was asked for, with its instances, newest first. Called instances are left out.
    keys: BTreeMap<String, Vec<KeyState>>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct KeyState {
    #[serde(flatten)]
    instance: Instance,
    /// In it, or in an instance that it called.
    has_incident: bool,
}

/// Find the instances of up to 1,000 business keys
#[utoipa::path(post, path = "/business-keys/look-up", tag = "processes", request_body = BusinessKeys,
    responses((status = OK, body = KeyStates)))]
async fn look_up_business_keys(call: Call, Body(body): Body<BusinessKeys>) -> Answer<Json<KeyStates>> {
    if body.keys.len() > MOST_KEYS {
        return Err(Code::TooLarge.because(format!("ask for {MOST_KEYS} keys at a time")).into());
    }
    let of_process =
        |key| InstanceRow::definition().found_in(DefinitionRow::id(), DefinitionRow::key().is(key)).unindexed();
    let query = Query::of(InstanceRow::business_key().among(body.keys.iter().map(Name::from)))
        .and(InstanceRow::parent().is_null())
        .and_some(body.process.map(of_process));
    let mut found = call.engine.list(&call.caller, query).await?;
    found.sort_by_key(|(row, _)| std::cmp::Reverse(row.id()));
    let running = found.iter().filter(|(row, _)| row.ended_at.is_none()).map(|(row, _)| row.root);
    let incidents = call.engine.ids(&call.caller, Query::of(Condition::root_among(running)), IncidentRow::id).await?;
    let troubled: BTreeSet<_> = incidents.into_iter().map(|id| id.root).collect();
    let mut keys: BTreeMap<_, _> = body.keys.into_iter().map(|key| (key, Vec::new())).collect();
    for (row, definition) in found.into_iter().filter_map(|(row, definition)| Some((row, definition?))) {
        let (key, has_incident) = (row.business_key.clone().unwrap_or_default(), troubled.contains(&row.root));
        keys.entry(key.into()).or_default().push(KeyState { instance: Instance::of(row, &definition), has_incident });
    }
    Ok(Json(KeyStates { keys }))
}
