//! How much runs, and how much has failed, in each definition and at each of its elements.

use std::collections::BTreeMap;

use axum::Json;
use paraf_engine::catalog::{DefinitionInfo, Family};
use paraf_engine::rows::{DefinitionRow, IncidentRow};
use paraf_engine::{Name, Query, RootId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Named, Queried};
use super::definitions::{self, Definition};
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_statistics)).routes(routes!(get_definition_statistics))
}

#[derive(Clone, Copy, Default, Serialize, ToSchema)]
struct Load {
    /// Instances or, for those who have the Audit permission without a scope, pending requests.
    running: u64,
    incidents: u64,
}

#[derive(Serialize, ToSchema)]
struct Statistics {
    /// Every version, newest first.
    definitions: Vec<DefinitionLoad>,
}

#[derive(Serialize, ToSchema)]
struct DefinitionLoad {
    #[serde(flatten)]
    definition: Definition,
    #[serde(flatten)]
    load: Load,
}

#[derive(Serialize, ToSchema)]
struct DefinitionStatistics {
    /// By their ids. Those where nothing waits are left out.
    elements: BTreeMap<String, Load>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    key: Option<String>,
}

/// Count what runs and the open incidents of every definition
#[utoipa::path(get, path = "/statistics", tag = "definitions", params(Filter),
    responses((status = OK, body = Statistics)))]
async fn get_statistics(Queried(call, filter): Queried<Filter>) -> Answer<Json<Statistics>> {
    let (engine, caller, mut loads) = (&call.engine, &call.caller, BTreeMap::<RootId, Load>::new());
    let query = Query::all().and_some(filter.key.map(|key| DefinitionRow::key().is(key))).then_by_key_descending();
    let rows = engine.list(caller, query).await?;
    for (definition, running) in engine.tally_instances(caller).await? {
        loads.entry(definition).or_default().running += running;
    }
    for tally in engine.tally_pending_requests(caller).await? {
        loads.entry(tally.definition).or_default().running += tally.count;
    }
    for tally in engine.tally_incidents(caller, Query::all()).await? {
        loads.entry(tally.definition).or_default().incidents += tally.count;
    }
    let definitions = rows.into_iter().map(|(row, _)| DefinitionLoad {
        load: loads.remove(&row.id).unwrap_or_default(),
        definition: DefinitionInfo::from(row).into(),
    });
    Ok(Json(Statistics { definitions: definitions.collect() }))
}

/// Count what waits and the open incidents at each element or approval step of a definition
#[utoipa::path(get, path = "/definitions/{id}/statistics", tag = "definitions", params(("id" = String, Path)),
    responses((status = OK, body = DefinitionStatistics)))]
async fn get_definition_statistics(call: Call, Named(id): Named) -> Answer<Json<DefinitionStatistics>> {
    let (engine, caller, definition) = (&call.engine, &call.caller, definitions::find(&call, &id).await?);
    let id = definition.info.id;
    let running = match definition.info.family {
        Family::Approval => engine.requests_by_step(caller, id).await?,
        _ => engine.tokens_by_node(caller, id).await?,
    };
    let waiting = |(node, running): (Name, u64)| (node.into(), Load { running, incidents: 0 });
    let mut elements: BTreeMap<String, Load> = running.into_iter().map(waiting).collect();
    for tally in engine.tally_incidents(caller, Query::of(IncidentRow::definition().is(id))).await? {
        elements.entry(tally.node.into()).or_default().incidents += tally.count;
    }
    Ok(Json(DefinitionStatistics { elements }))
}
