//! When external tasks were made, failed and ended.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::commands::ReadPastFailure;
use paraf_engine::model::NodeKind;
use paraf_engine::process::{WaitKind, WaitRecord};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Caller, Condition, Engine, Error, Id};
use serde_json::json;

use super::job_log::{Outcome, Step, shared_filters, shared_sorts, steps};
use super::replay::{Past, find_in, gather};
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Signed};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};

pub(super) struct ExternalTaskLog;

impl Resource for ExternalTaskLog {
    type Row = InstanceRow;
    const NAME: &str = "historic external task log";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        shared_filters(sieve);
        sieve.inner_ids("externalTaskId", "externalTaskId");
        sieve.inner_ids("activityInstanceId", "activityInstanceId");
        sieve.fields(&["topicName", "workerId", "errorMessage", "priority"]);
    }

    async fn sources(engine: &Engine) -> Result<Option<Condition<InstanceRow>>, Error> {
        engine.instances_with(|kind| matches!(kind, NodeKind::ExternalTask(_))).await.map(Some)
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let own = &["externalTaskId", "topicName", "workerId", "retries", "priority", "activityInstanceId"];
        shared_sorts().chain(Sort::fields(own)).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        gather(page, HistoryLevel::Full, |past| past.waits().flat_map(|(n, it)| lines(past, n, it)).collect()).await
    }
}

fn lines(past: &Past<'_>, n: u32, record: &WaitRecord) -> Vec<Item> {
    let line = |step: Step<'_>| {
        let (WaitKind::ExternalTask(before), WaitKind::ExternalTask(task)) = (step.before, step.after) else {
            return None;
        };
        let worker = record.workers.iter().rfind(|(command, _)| *command <= step.mark.command);
        let own = json!({
            "externalTaskId": past.id(n), "topicName": task.topic, "workerId": worker.map(|(_, worker)| worker),
            "retries": before.retries, "priority": task.priority,
            "errorMessage": task.error.as_ref().filter(|_| step.outcome == Outcome::Failure),
            "activityInstanceId": record.token.map(|token| past.activity_instance(token)),
        });
        Some(step.item(past, record, own))
    };
    steps(record).into_iter().filter_map(line).collect()
}

pub(super) async fn error_details(Signed(session): Signed, At(id): At) -> Answer<Response> {
    let id: Id = id.parse()?;
    let read = |past: &Past<'_>| {
        let step = past.waits().flat_map(|(_, record)| steps(record)).find(|step| step.mark.event == id.n)?;
        let WaitKind::ExternalTask(task) = step.after else { return None };
        Some(task.error_details.filter(|_| step.outcome == Outcome::Failure))
    };
    let found = find_in(&session, id.root, HistoryLevel::Full, read).await?;
    let Some(sealed) = found.ok_or_else(|| Error::not_found(ExternalTaskLog::NAME, id))? else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    Ok(session.engine.execute(&Caller::System, ReadPastFailure { root: id.root, sealed }).await?.into_response())
}
