//! Job definitions. They are not stored: they are read off the graphs.

use axum::http::StatusCode;
use paraf_engine::catalog::{Controls, Definition};
use paraf_engine::commands::{Bulk, Control};
use paraf_engine::model::timer::TimerKind;
use paraf_engine::model::{Node, NodeKind, Trigger};
use paraf_engine::process::Job;
use paraf_engine::rows::{DefinitionRow, JobRow};
use paraf_engine::{Code, Condition, Error, Id, Leased, Name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::bulk::Retries;
use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::query::{self, Asked, Item, Page, Resource, Sieve, Sort};
use super::targets::Targets;
use super::wire;
use crate::request::Session;

/// The kinds of job that one node can have.
const KINDS: [&str; 4] = [Job::BEFORE, Job::AFTER, Job::TIMER, Job::CONNECTOR];

pub(super) struct JobDefinition;

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<JobDefinition>("/job-definition")
        .get("/job-definition/{id}", query::one::<JobDefinition>)
        .put("/job-definition/{id}/jobPriority", set_priority)
        .put("/job-definition/{id}/retries", set_retries)
}

pub(super) fn id_of(definition: &Definition, node: &str, kind: &str) -> Option<Id> {
    let position = definition.graph.by_id.get(node)?.0 * KINDS.len() + KINDS.iter().position(|known| *known == kind)?;
    Some(definition.info.id.with(position as u32 + 1))
}

impl Resource for JobDefinition {
    type Row = DefinitionRow;
    const NAME: &str = "job definition";
    const ONE_PER_ROW: bool = false;

    fn base() -> Option<Condition<DefinitionRow>> {
        DefinitionRow::base()
    }

    fn filters(sieve: &mut Sieve<'_, DefinitionRow>) {
        sieve.inner_ids("jobDefinitionId", "id");
        sieve.column("processDefinitionId", DefinitionRow::id());
        sieve.column("processDefinitionKey", DefinitionRow::key());
        sieve.fields(&["activityId", "jobType", "jobConfiguration"]);
        sieve.flag_field("active", "suspended", false);
        sieve.flag_field("suspended", "suspended", true);
        sieve.flag_present("withOverridingJobPriority", "overridingJobPriority", true);
        sieve.tenant(DefinitionRow::tenant(), "includeJobDefinitionsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<DefinitionRow>> {
        let fields =
            &["activityId", "processDefinitionId", "processDefinitionKey", "jobType", "jobConfiguration", "tenantId"];
        Sort::fields(fields).chain([Sort::field("jobDefinitionId", "id")]).collect()
    }

    async fn items(page: &Page<'_, DefinitionRow>) -> Result<Vec<Item>, Error> {
        let controls =
            page.session.engine.controls(page.rows.iter().filter_map(|(_, it)| it.clone()).collect()).await?;
        let mut items = Vec::new();
        for (row, definition) in page.rows.iter().enumerate().filter_map(|(row, (_, it))| Some((row, it.as_ref()?))) {
            let places = definition.graph.nodes.iter().flat_map(|node| KINDS.map(|kind| (node, kind)));
            let shown =
                places.filter_map(|(node, kind)| show(definition, controls.get(&definition.info.id), node, kind));
            items.extend(shown.map(|shown| Item { row, facts: Value::Null, shown }));
        }
        Ok(items)
    }
}

/// The node and the kind of job that an id stands for.
pub(super) async fn find(session: &Session, id: Id) -> Result<(Name, Name), Error> {
    let found = query::find::<JobDefinition>(session, &Asked::default(), &id.to_string()).await?;
    Ok((found.shown["activityId"].as_str().unwrap_or_default().into(), KINDS[(id.n as usize - 1) % KINDS.len()].into()))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Priority {
    priority: Option<i64>,
    include_jobs: Option<bool>,
}

async fn set_priority(Signed(session): Signed, At(id): At, Body(body): Body<Priority>) -> Answer<StatusCode> {
    let (id, running): (Id, _) = (id.parse()?, body.include_jobs == Some(true));
    if running && body.priority.is_none() {
        return Err(Code::InvalidRequest.because("includeJobs needs a priority to give them").into());
    }
    let (node, kind) = find(&session, id).await?;
    let change = Control::JobPriority { node, kind, priority: body.priority };
    session
        .once((id, &change, running), session.engine.control(&session.caller, id.root, change.clone(), running))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// For its jobs that have none left.
async fn set_retries(Signed(session): Signed, At(id): At, Body(body): Body<Retries>) -> Answer<StatusCode> {
    find(&session, id.parse()?).await?;
    let failed = json!({ "jobDefinitionId": id, "noRetriesLeft": true });
    let targets = Targets::default().and_found::<JobRow>(&session, &failed.as_object().cloned()).await?;
    targets.apply(&session, Bulk::Adjust(Leased::Job, body.adjustment()?)).await
}

fn show(definition: &Definition, controls: Option<&Controls>, node: &Node, kind: &str) -> Option<Value> {
    let (job_type, configuration) = describe(node, kind)?;
    let (info, control) = (&definition.info, controls.and_then(|controls| controls.job(&node.id, kind)));
    Some(json!({
        "id": id_of(definition, &node.id, kind), "processDefinitionId": info.long_id(),
        "processDefinitionKey": info.key, "activityId": node.id, "jobType": job_type, "jobConfiguration": configuration,
        "overridingJobPriority": control.and_then(|it| it.priority), "suspended": control.is_some_and(|it| it.suspended),
        "tenantId": wire::tenant(&info.tenant), "deploymentId": info.deployment,
    }))
}

/// Camunda's type and configuration. None where the node has no job of that kind.
pub(super) fn describe(node: &Node, kind: &str) -> Option<(&'static str, String)> {
    match kind {
        Job::BEFORE if node.async_before => Some(("async-continuation", kind.to_owned())),
        Job::AFTER if node.async_after => Some(("async-continuation", kind.to_owned())),
        Job::TIMER => timer(node),
        Job::CONNECTOR if matches!(node.kind, NodeKind::HttpConnector(_)) => Some(("http-connector", kind.to_owned())),
        _ => None,
    }
}

fn timer(node: &Node) -> Option<(&'static str, String)> {
    let (job_type, kind, expression) = match (&node.kind, node.trigger()) {
        (NodeKind::Start { .. }, Some(Trigger::Timer(kind, time))) => ("timer-start-event", kind, time),
        (NodeKind::Catch(_), Some(Trigger::Timer(kind, time))) => ("timer-intermediate-transition", kind, time),
        (NodeKind::Boundary { .. }, Some(Trigger::Timer(kind, time))) => ("timer-transition", kind, time),
        (NodeKind::UserTask(task), _) => task.timeouts.first().map(|it| ("timer-task-listener", &it.kind, &it.time))?,
        _ => return None,
    };
    let kind = match kind {
        TimerKind::Date => "DATE",
        TimerKind::Duration => "DURATION",
        TimerKind::Cycle => "CYCLE",
    };
    Some((job_type, format!("{kind}: {}", expression.source())))
}
