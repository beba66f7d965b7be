//! The history of instances, activities and variables.

use paraf_engine::catalog::Definition;
use paraf_engine::process::ActivityRecord;
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Error, Found, Time};
use serde_json::{Value, json};

use super::operations::Operations;
use super::query::{self, Item, Page, Resource, Sieve, Sort};
use super::variables::show_instance;
use super::wire;

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<InstanceRow>("/history/process-instance")
        .get("/history/process-instance/{id}", query::one::<InstanceRow>)
        .searched::<PastActivity>("/history/activity-instance")
        .searched::<PastVariable>("/history/variable-instance")
}

struct PastActivity;

impl Resource for PastActivity {
    type Row = InstanceRow;
    const NAME: &str = "historic activity instance";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.fields(&["activityId"]);
        sieve.instance();
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        Sort::fields(&["startTime", "endTime"]).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let found = page.session.engine.activity_history(&page.session.caller, page.instances()).await?;
        Ok(page.inside(found.iter().filter(|found| !is_link(found)), show_activity))
    }
}

/// Camunda's history leaves link events out.
fn is_link(found: &Found<ActivityRecord>) -> bool {
    found.definition.graph.node(&found.item.node).is_some_and(|node| node.activity_type == "intermediateLinkCatch")
}

fn show_activity(Found { id, instance, definition, item }: &Found<ActivityRecord>) -> Value {
    let node = definition.graph.node(&item.node);
    json!({
        "id": wire::activity_instance_id(&item.node, *id), "parentActivityInstanceId": id.root.with(item.scope),
        "activityId": item.node, "activityName": node.map(|node| &node.name),
        "activityType": node.map(|node| node.activity_type), "processDefinitionKey": definition.info.key,
        "processDefinitionId": definition.info.long_id(), "processInstanceId": instance.id(), "executionId": id,
        "taskId": item.task.map(|task| id.root.with(task)), "assignee": item.assignee,
        "calledProcessInstanceId": item.called.map(|called| id.root.with(called)),
        "calledCaseInstanceId": null, "startTime": wire::date(item.started), "endTime": item.ended.map(wire::date),
        "durationInMillis": duration(item.started, item.ended), "canceled": item.canceled,
        "tenantId": wire::tenant(&instance.tenant), "removalTime": null, "rootProcessInstanceId": id.root,
    })
}

struct PastVariable;

impl Resource for PastVariable {
    type Row = InstanceRow;
    const NAME: &str = "historic variable instance";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.field("variableName", "name");
        sieve.instance();
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        vec![Sort::field("variableName", "name")]
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let found = page.session.engine.variable_history(&page.session.caller, page.instances()).await?;
        Ok(page.inside(&found, |found| {
            let historic = json!({
                "processDefinitionKey": found.definition.info.key, "caseDefinitionKey": null, "caseDefinitionId": null,
                "state": "CREATED", "createTime": found.item.created.map(wire::date), "removalTime": null,
                "rootProcessInstanceId": found.id.root,
            });
            wire::merged(show_instance(found, page.asked.deserialize()), historic)
        }))
    }
}

fn duration(started: Time, ended: Option<Time>) -> Option<i64> {
    ended.map(|ended| ended.millis() - started.millis())
}

impl Resource for InstanceRow {
    type Row = Self;
    const NAME: &str = "historic process instance";

    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.flag("completed", || Self::state().is(Self::COMPLETED));
        sieve.flag("externallyTerminated", || Self::state().is(Self::CANCELED));
        sieve.flag("internallyTerminated", || Self::state().is(Self::INTERRUPTED));
        sieve.flag("finished", || Self::ended_at().is_set());
        sieve.flag("unfinished", || Self::ended_at().is_null());
        sieve.flag("active", || Self::state().is(Self::ACTIVE));
        sieve.column("startedBy", Self::starter());
        sieve.instance();
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![
            Sort::column("startTime", "startTime", Self::started_at()),
            Sort::column("endTime", "endTime", Self::ended_at()),
            Sort::column("businessKey", "businessKey", Self::business_key()),
            Sort::field("instanceId", "id"),
        ]
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_past_instance))
    }
}

pub(super) fn show_past_instance(row: &InstanceRow, definition: Option<&Definition>) -> Value {
    let Some(Definition { info, .. }) = definition else { return Value::Null };
    let state = match row.state.as_str() {
        InstanceRow::COMPLETED => "COMPLETED",
        InstanceRow::INTERRUPTED => "INTERNALLY_TERMINATED",
        InstanceRow::CANCELED => "EXTERNALLY_TERMINATED",
        _ => "ACTIVE",
    };
    json!({
        "id": row.id(), "businessKey": row.business_key, "processDefinitionId": info.long_id(),
        "processDefinitionKey": info.key, "processDefinitionName": info.name, "processDefinitionVersion": info.version,
        "startTime": wire::date(row.started_at), "endTime": row.ended_at.map(wire::date), "removalTime": null,
        "durationInMillis": duration(row.started_at, row.ended_at), "startUserId": row.starter,
        "startActivityId": row.start_node, "deleteReason": row.end_reason, "rootProcessInstanceId": row.root,
        "superProcessInstanceId": row.parent.map(|parent| row.root.with(parent)),
        "superCaseInstanceId": null, "caseInstanceId": null,
        "tenantId": wire::tenant(&row.tenant), "state": state, "restartedProcessInstanceId": null,
    })
}
