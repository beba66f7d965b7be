//! For a storm of incidents: seeing them by cause, pausing the activity, and retrying at a rate.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::access::Right;
use paraf_engine::commands::{Adjustment, Bulk, Control, CreateBatch};
use paraf_engine::process::{ExternalTask, Incident};
use paraf_engine::rows::{DefinitionRow, IncidentRow};
use paraf_engine::{Code, Error, Leased, Name, Query, RootId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::batches::Batch;
use super::call::{Body, Call, Named, Nothing, respond};
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{self, Time};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_incident_groups))
        .routes(routes!(pause_incident_group))
        .routes(routes!(resume_incident_group))
        .routes(routes!(retry_incident_group))
}

/// Incidents at one element of one version, whose messages differ only in ids and numbers.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct IncidentGroup {
    id: String,
    process: String,
    version: u32,
    /// The id of that version.
    definition: String,
    tenant: Option<String>,
    element: String,
    r#type: String,
    /// One of their messages.
    message: Option<String>,
    count: u64,
    first_at: Time,
    last_at: Time,
    /// Whether the element's jobs or external tasks are held back.
    paused: bool,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    process: Option<String>,
}

/// What a group's id says. The node comes last, as it may hold any character.
struct Place {
    definition: RootId,
    signature: i64,
    node: Name,
}

impl Place {
    fn of(id: &str) -> Result<Self, Error> {
        let mut parts = id.splitn(3, '.');
        let mut read = || {
            let (definition, signature) =
                (parts.next()?.parse().ok()?, u64::from_str_radix(parts.next()?, 16).ok()? as i64);
            Some(Self { definition, signature, node: parts.next()?.into() })
        };
        read().ok_or_else(|| Error::not_found("incident group", id))
    }

    fn incidents(&self) -> Query<IncidentRow> {
        (Query::of(IncidentRow::definition().is(self.definition)).and(IncidentRow::node().is(self.node.clone())))
            .and(IncidentRow::signature().is(self.signature))
            .and(IncidentRow::is_first().is(true))
    }

    /// The kind of job that fails.
    async fn failing(&self, call: &Call) -> Result<Name, Error> {
        let of_work = IncidentRow::kind().among([Incident::OF_JOB, Incident::OF_EXTERNAL_TASK].map(Name::from));
        let first = call.engine.list(&call.caller, self.incidents().and(of_work).take(1)).await?.pop();
        let kind = first.map(|(row, _)| row.incident()).transpose()?.and_then(|incident| incident.job_kind);
        kind.ok_or_else(|| Code::NotFound.because("the group has no incident of a job or an external task"))
    }
}

/// List open incidents by process, element and error, the largest group first
#[utoipa::path(get, path = "/incident-groups", tag = "operations", params(Filter, Window),
    responses((status = OK, body = Page<IncidentGroup>)))]
async fn list_incident_groups(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<IncidentGroup>>> {
    let of_process = |key| IncidentRow::definition().found_in(DefinitionRow::id(), DefinitionRow::key().is(key));
    let groups =
        call.engine.incident_groups(&call.caller, Query::all().and_some(filter.process.map(of_process))).await?;
    let (first, mut shown) = (window.after::<usize>()?.unwrap_or(0), Vec::new());
    for (place, group) in (1_usize..).zip(groups).skip(first).take(window.wanted() as usize) {
        let paraf_engine::Tally { definition: id, node, kind, count } = group.tally;
        let Some(definition) = call.engine.known_definition(id).await? else { continue };
        let controls = call.engine.controls(vec![definition.clone()]).await?.remove(&id).unwrap_or_default();
        shown.push((
            place,
            IncidentGroup {
                id: format!("{id}.{:x}.{node}", group.signature),
                process: definition.info.key.to_string(),
                version: definition.info.version,
                definition: id.to_string(),
                tenant: wire::tenant(&definition.info.tenant),
                paused: controls.jobs.iter().any(|control| control.node == node && control.suspended),
                element: node.into(),
                r#type: kind.into(),
                message: group.message.map(Into::into),
                count,
                first_at: Time(group.first_at),
                last_at: Time(group.last_at),
            },
        ));
    }
    Ok(window.page(shown))
}

/// Hold back the jobs or external tasks of a group's element, those to come too
#[utoipa::path(post, path = "/incident-groups/{id}/pause", tag = "operations", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn pause_incident_group(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    let place = Place::of(&id)?;
    let pause = Control::SuspendJobs { kind: place.failing(&call).await?, node: place.node, suspended: true };
    let work = call.engine.control(&call.caller, place.definition, pause, true);
    Ok(respond(call.once(("pause", id), work).await?, |()| StatusCode::NO_CONTENT))
}

/// Let the jobs or external tasks of a group's element run again, even if the group is gone
#[utoipa::path(post, path = "/incident-groups/{id}/resume", tag = "operations", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn resume_incident_group(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    let place = Place::of(&id)?;
    let found = call.engine.list(&call.caller, Query::of(DefinitionRow::id().is(place.definition))).await?.pop();
    let definition =
        found.and_then(|(_, definition)| definition).ok_or_else(|| Error::not_found("incident group", &id))?;
    call.engine.authorize_on(&call.caller, Right::Operate, definition.info.key.clone()).await?;
    let controls = call.engine.controls(vec![definition]).await?.into_values().flat_map(|controls| controls.jobs);
    let work = async {
        for paused in controls.filter(|control| control.node == place.node && control.suspended) {
            let resume = Control::SuspendJobs { node: paused.node, kind: paused.kind, suspended: false };
            call.engine.control(&call.caller, place.definition, resume, true).await?;
        }
        Ok(())
    };
    Ok(respond(call.once(("resume", &id), work).await?, |()| StatusCode::NO_CONTENT))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct GroupRetry {
    /// The attempts that each gets. Defaults to 1.
    retries: Option<u32>,
    /// Defaults to 50.
    per_second: Option<u32>,
}

/// Give a group's jobs or external tasks new attempts, so many a second
#[utoipa::path(post, path = "/incident-groups/{id}/retry", tag = "operations", params(("id" = String, Path), Once),
    request_body = GroupRetry, responses((status = ACCEPTED, body = Batch)))]
async fn retry_incident_group(call: Call, Named(id): Named, Body(body): Body<GroupRetry>) -> Answer {
    let place = Place::of(&id)?;
    let node = call.engine.known_definition(place.definition).await?.and_then(|it| {
        it.graph.node(&place.node).map(|node| matches!(node.kind, paraf_engine::model::NodeKind::ExternalTask(_)))
    });
    // A repeat may find the group gone, and must still be the same command.
    let is_external = place.failing(&call).await.map_or(node == Some(true), |kind| kind == ExternalTask::KIND);
    let (of, kind) =
        if is_external { (Leased::ExternalTask, Incident::OF_EXTERNAL_TASK) } else { (Leased::Job, Incident::OF_JOB) };
    let targets = call
        .engine
        .ids(&call.caller, place.incidents().and(IncidentRow::kind().is(kind)), |row| row.root.with(row.cause))
        .await?;
    let action = Bulk::Adjust(of, Adjustment::Retries { retries: body.retries.unwrap_or(1), due: None });
    let batch =
        CreateBatch { action, targets, chosen_by: id, per_second: body.per_second.or(Some(50)), not_before: None };
    call.write(batch, |view| (StatusCode::ACCEPTED, Json(Batch::of(view, Vec::new())))).await
}
