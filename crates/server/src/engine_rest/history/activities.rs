//! Each visit to each node.

use paraf_engine::Error;
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::process::ActivityRecord;
use paraf_engine::rows::InstanceRow;
use serde_json::json;

use super::replay::{Past, duration, gather};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::wire;

pub(super) struct PastActivity;

impl Resource for PastActivity {
    type Row = InstanceRow;
    const NAME: &str = "historic activity instance";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.instance();
        sieve.inner_ids("activityInstanceId", "id");
        sieve.inner_ids("executionId", "executionId");
        sieve.recorded("activityId", "activityId");
        sieve.fields(&["activityName", "activityType"]);
        sieve.recorded("taskAssignee", "assignee");
        sieve.flag_present("finished", "endTime", true);
        sieve.while_running(|sieve| sieve.flag_present("unfinished", "endTime", false));
        sieve.flag_field("canceled", "canceled", true);
        sieve.flag_field("completeScope", "completeScope", true);
        sieve.moment("started", "startTime");
        sieve.moment("finished", "endTime");
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let fields = &["executionId", "activityId", "activityName", "activityType", "occurrence", "tenantId"];
        let named = [
            Sort::field("activityInstanceId", "id"),
            Sort::in_root("instanceId", "processInstanceId", InstanceRow::root()),
            Sort::field("duration", "durationInMillis"),
            Sort::field("definitionId", "processDefinitionId"),
        ];
        Sort::fields(fields).chain(Sort::moments(&["startTime", "endTime"])).chain(named).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        gather(page, HistoryLevel::Activity, |past| past.activities().map(|(n, it)| show(past, n, it)).collect()).await
    }

    async fn count(page: &Page<'_, InstanceRow>) -> Result<usize, Error> {
        Ok(gather(page, HistoryLevel::Activity, |past| vec![past.activities().count()]).await?.iter().sum())
    }
}

fn show(past: &Past<'_>, n: u32, record: &ActivityRecord) -> Item {
    let node = past.node(record);
    let shown = json!({
        "id": past.activity_instance(n), "parentActivityInstanceId": past.activity_instance(record.scope),
        "activityId": record.node, "activityName": node.map(|node| &node.name),
        "activityType": node.map(|node| node.activity_type), "executionId": past.id(n),
        "taskId": record.task.map(|task| past.id(task)), "assignee": record.assignee,
        "calledProcessInstanceId": record.called.map(|called| past.id(called)), "calledCaseInstanceId": null,
        "startTime": wire::date(record.started), "endTime": record.ended.map(wire::date),
        "durationInMillis": duration(record.started, record.ended), "canceled": record.canceled,
        "completeScope": completes_scope(past, record),
    });
    past.item(shown, json!({ "occurrence": format!("{} {}", record.started, past.id(n)) }))
}

/// Whether a path ended with it. One item of a loop leaves that to the loop.
pub(super) fn completes_scope(past: &Past<'_>, record: &ActivityRecord) -> bool {
    let is_item = past.history.activities.get(&record.scope).is_some_and(|around| around.node.contains('#'));
    let is_last = past.node(record).is_some_and(|node| node.outgoing.is_empty());
    record.ended.is_some() && !record.canceled && !is_item && is_last
}
