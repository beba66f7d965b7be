//! Starting, reading and cancelling process instances.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{CancelInstance, DefinitionRef, FromCase, InstanceView, StartProcess};
use paraf_engine::process::{ActivityRecord, Phase, Skip, Token};
use paraf_engine::rows::{DefinitionRow, InstanceRow};
use paraf_engine::{Condition, Error, Found, Id, Query, RootId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{self, Time, Variables, each};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_instance, list_instances))
        .routes(routes!(get_instance))
        .routes(routes!(get_instance_history))
        .routes(routes!(cancel_instance))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Instance {
    id: String,
    /// The key of its definition.
    process: String,
    version: u32,
    /// The id of that version.
    definition: String,
    name: Option<String>,
    tenant: Option<String>,
    business_key: Option<String>,
    state: InstanceState,
    started_at: Time,
    ended_at: Option<Time>,
    cancel_reason: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum InstanceState {
    Active,
    Suspended,
    Completed,
    Cancelled,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewInstance {
    /// The key of a process. Its latest version is started.
    process: String,
    /// Whose definition to use. Defaults to the caller's own tenant, and then the default tenant.
    tenant: Option<String>,
    business_key: Option<String>,
    #[serde(default)]
    variables: Variables,
    /// The id of a case that it is started from, and is to be linked to.
    case: Option<String>,
}

/// Start a process and run it until it waits or ends
#[utoipa::path(post, path = "/instances", tag = "processes", params(Once), request_body = NewInstance,
    responses((status = CREATED, body = Instance)))]
async fn start_instance(call: Call, Body(body): Body<NewInstance>) -> Answer {
    let start = StartProcess {
        definition: DefinitionRef::Key { key: body.process.into(), tenant: body.tenant.map(Into::into) },
        business_key: body.business_key.map(Into::into),
        variables: body.variables.into(),
        return_variables: false,
    };
    let show = |view| (StatusCode::CREATED, Json(Instance::from(view)));
    match body.case {
        Some(case) => call.write(FromCase { case: case.parse()?, start }, show).await,
        None => call.write(start, show).await,
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    process: Option<String>,
    /// The id of one version.
    definition: Option<String>,
    business_key: Option<String>,
    state: Option<InstanceState>,
    tenant: Option<String>,
}

/// List instances, running or ended, newest first
#[utoipa::path(get, path = "/instances", tag = "processes", params(Filter, Window),
    responses((status = OK, body = Page<Instance>)))]
async fn list_instances(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Instance>>> {
    let of_process = |key| InstanceRow::definition().found_in(DefinitionRow::id(), DefinitionRow::key().is(key));
    let definition = filter.definition.map(|id| id.parse::<RootId>()).transpose()?;
    let query = Query::all()
        .and_some(definition.map(|id| InstanceRow::definition().is(id)))
        .and_some(filter.process.map(of_process))
        .and_some(filter.business_key.map(|key| InstanceRow::business_key().is(key)))
        .and_some(
            filter.state.map(|state| InstanceRow::state().among(state.stored().iter().map(|&stored| stored.into()))),
        )
        .and_some(filter.tenant.map(|tenant| InstanceRow::tenant().is(tenant)));
    window.rows(&call, query, InstanceRow::id, Instance::of).await
}

#[derive(Serialize, ToSchema)]
struct InstanceDetail {
    #[serde(flatten)]
    instance: Instance,
    /// Where it waits now.
    activities: Vec<ActiveActivity>,
    /// Of an instance that has ended, the last values.
    variables: Variables,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ActiveActivity {
    id: String,
    /// The id of the BPMN element.
    element: String,
    name: Option<String>,
    /// Whether a job has yet to take the path into the element or out of it.
    in_transit: bool,
}

/// Read an instance with its activities and variables
#[utoipa::path(get, path = "/instances/{id}", tag = "processes", params(("id" = String, Path)),
    responses((status = OK, body = InstanceDetail)))]
async fn get_instance(call: Call, Target(id): Target) -> Answer<Json<InstanceDetail>> {
    let (engine, caller) = (&call.engine, &call.caller);
    let (mut tokens, mut variables) =
        tokio::try_join!(engine.tokens(caller, only(id)), engine.variables(caller, only(id)))?;
    // Read last, so that an instance which has just ended is not shown as running and empty.
    let instance = find(&call, id).await?;
    if instance.ended_at.is_some() {
        (tokens, variables) = (Vec::new(), engine.variable_history(caller, only(id)).await?);
    }
    let own = variables.into_iter().map(|found| found.item).filter(|variable| variable.scope == id.n);
    let variables = own.map(|variable| (variable.name, variable.value)).collect();
    Ok(Json(InstanceDetail { instance, activities: each(tokens), variables }))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Activity {
    id: String,
    /// The id of the BPMN element.
    element: String,
    name: Option<String>,
    started_at: Time,
    ended_at: Option<Time>,
    cancelled: bool,
    task: Option<String>,
    /// The id of the instance that it called.
    called: Option<String>,
    assignee: Option<String>,
}

/// List the activities that an instance has begun, in order
#[utoipa::path(get, path = "/instances/{id}/history", tag = "processes", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<Activity>)))]
async fn get_instance_history(Listing(call, window, _): Listing, Target(id): Target) -> Answer<Json<Page<Activity>>> {
    let after: Option<Id> = window.after()?;
    find(&call, id).await?;
    let history = call.engine.activity_history(&call.caller, only(id)).await?;
    Ok(window.page(history.into_iter().filter(|found| Some(found.id) > after).map(|found| (found.id, found.into()))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Cancellation {
    reason: Option<String>,
    /// Run no listeners or output parameters, where one of them fails.
    #[serde(default)]
    force: bool,
}

/// Cancel a running instance
#[utoipa::path(post, path = "/instances/{id}/cancel", tag = "processes", params(("id" = String, Path), Once),
    request_body = Cancellation, responses((status = NO_CONTENT)))]
async fn cancel_instance(call: Call, Target(instance): Target, Body(body): Body<Cancellation>) -> Answer {
    let skip = Skip { listeners: body.force, outputs: body.force };
    call.perform(CancelInstance { instance, reason: body.reason, skip }).await
}

pub(super) fn only(id: Id) -> Query<InstanceRow> {
    Query::of(Condition::id_is(id))
}

pub(super) async fn find(call: &Call, id: Id) -> Answer<Instance> {
    let found = call.engine.list(&call.caller, only(id)).await?.pop();
    let instance = found.and_then(|(row, definition)| Some(Instance::of(row, &*definition?)));
    Ok(instance.ok_or_else(|| Error::not_found("instance", id))?)
}

fn name_of(definition: &Definition, element: &str) -> Option<String> {
    definition.graph.node(element)?.name.clone().map(Into::into)
}

impl InstanceState {
    fn stored(self) -> &'static [&'static str] {
        match self {
            Self::Active => &[InstanceRow::ACTIVE],
            Self::Suspended => &[InstanceRow::SUSPENDED],
            Self::Completed => &[InstanceRow::COMPLETED],
            Self::Cancelled => &[InstanceRow::CANCELED, InstanceRow::INTERRUPTED],
        }
    }
}

impl Instance {
    pub fn of(row: InstanceRow, definition: &Definition) -> Self {
        Self {
            id: row.id().to_string(),
            process: definition.info.key.to_string(),
            version: definition.info.version,
            definition: definition.info.id.to_string(),
            name: definition.info.name.clone().map(Into::into),
            tenant: wire::tenant(&row.tenant),
            business_key: row.business_key.map(Into::into),
            state: match row.state.as_str() {
                InstanceRow::ACTIVE => InstanceState::Active,
                InstanceRow::SUSPENDED => InstanceState::Suspended,
                InstanceRow::COMPLETED => InstanceState::Completed,
                _ => InstanceState::Cancelled,
            },
            started_at: Time(row.started_at),
            ended_at: row.ended_at.map(Time),
            cancel_reason: row.end_reason.map(Into::into),
        }
    }
}

impl From<InstanceView> for Instance {
    fn from(view: InstanceView) -> Self {
        Self {
            id: view.id.to_string(),
            process: view.definition.key.into(),
            version: view.definition.version,
            definition: view.definition.id.to_string(),
            name: view.definition.name.map(Into::into),
            tenant: wire::tenant(&view.tenant),
            business_key: view.business_key.map(Into::into),
            state: if view.ended { InstanceState::Completed } else { InstanceState::Active },
            started_at: Time(view.started),
            ended_at: view.ended.then_some(Time(view.started)),
            cancel_reason: None,
        }
    }
}

impl From<Found<Token>> for ActiveActivity {
    fn from(Found { id, definition, item, .. }: Found<Token>) -> Self {
        let (name, in_transit) = (name_of(&definition, &item.node), item.phase == Phase::InTransit);
        Self { id: id.to_string(), element: item.node.into(), name, in_transit }
    }
}

impl From<Found<ActivityRecord>> for Activity {
    fn from(Found { id, definition, item, .. }: Found<ActivityRecord>) -> Self {
        Self {
            id: id.to_string(),
            name: name_of(&definition, &item.node),
            element: item.node.into(),
            started_at: Time(item.started),
            ended_at: item.ended.map(Time),
            cancelled: item.canceled,
            task: item.task.map(|n| id.root.with(n).to_string()),
            called: item.called.map(|n| id.root.with(n).to_string()),
            assignee: item.assignee.map(Into::into),
        }
    }
}
