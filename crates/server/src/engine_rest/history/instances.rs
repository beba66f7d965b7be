//! Process instances, running and ended.

use paraf_engine::catalog::{Definition, HistoryLevel};
use paraf_engine::process::{ActivityRecord, WaitKind, WaitRecord};
use paraf_engine::rows::{InstanceRow, JobRow};
use paraf_engine::{Condition, Error, Time};
use serde_json::{Value, json};

use super::replay::{self, Past, duration};
use super::{incidents, job_log};
use crate::engine_rest::query::{Holder, Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::wire;

/// How the names begin of the filters that only the journal answers.
const FROM_JOURNAL: [&str; 6] =
    ["incident", "withIncidents", "withRootIncidents", "executed", "activeAct", "activityId"];

impl Resource for InstanceRow {
    type Row = Self;
    const NAME: &str = "historic process instance";
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.instance();
        sieve.instance_suspension();
        sieve.calls("superProcessInstanceId", "subProcessInstanceId");
        sieve.flag("completed", || Self::state().is(Self::COMPLETED));
        sieve.flag("externallyTerminated", || Self::state().is(Self::CANCELED));
        sieve.flag("internallyTerminated", || Self::state().is(Self::INTERRUPTED));
        sieve.flag("finished", || Self::ended_at().is_set());
        sieve.flag("unfinished", || Self::ended_at().is_null());
        sieve.flag("withJobsRetrying", || {
            Condition::has_wait(JobRow::error().is_set().and(JobRow::retries().above(0_u32)))
        });
        sieve.column("startedBy", Self::starter());
        sieve.column("started", Self::started_at());
        sieve.column("finished", Self::ended_at());
        sieve.variables("variables", Holder::Anywhere);
        sieve.after_incident(|sieve| {
            sieve.flag_present("withIncidents", "incidentId", true);
            sieve.flag_field("withRootIncidents", "isRootIncident", true);
            sieve.fields(&["incidentType", "incidentMessage", "incidentStatus"]);
        });
        sieve.narrowed(
            |sieve| sieve.field("incidentId", "incidentId"),
            |sieve| sieve.ids("incidentId", |ids| Condition::root_among(ids.iter().map(|id| id.root))),
        );
        sieve.fields(&["executedActivityId"]);
        sieve.while_running(|sieve| sieve.fields(&["activeActivityId", "activityId"]));
        sieve.moment("executedActivity", "activityTimes");
        sieve.moment("executedJob", "jobTimes");
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![
            Sort::time("startTime", "startTime", Self::started_at(), |row| Some(row.started_at)),
            Sort::time("endTime", "endTime", Self::ended_at(), |row| row.ended_at),
            Sort::column("businessKey", "businessKey", Self::business_key()),
            Sort::key("instanceId", Self::root()),
            Sort::field("definitionId", "processDefinitionId"),
            Sort::field("definitionKey", "processDefinitionKey"),
            Sort::field("definitionName", "processDefinitionName"),
            Sort::field("definitionVersion", "processDefinitionVersion"),
            Sort::field("duration", "durationInMillis"),
            Sort::field("tenantId", "tenantId"),
        ]
    }

    async fn items(page: &Page<'_, Self>) -> Result<Vec<Item>, Error> {
        let removals = replay::removals(&page.session.engine, &page.rows).await?;
        let mut items = page.each(|row, it| json!(it.map(|it| show(row, it, removals.get(&row.root).copied()))));
        if page.asked.has(|name| FROM_JOURNAL.iter().any(|stem| name.starts_with(stem))) {
            let status = page.asked.filters.get("incidentStatus").and_then(Value::as_str);
            let read = |past: &Past<'_>| vec![(past.place, facts(past, status))];
            for (place, facts) in replay::gather(page, HistoryLevel::None, read).await? {
                items[place].facts = facts;
            }
        }
        Ok(items)
    }
}

fn show(row: &InstanceRow, Definition { info, .. }: &Definition, removal: Option<Time>) -> Value {
    let state = match row.state.as_str() {
        InstanceRow::COMPLETED => "COMPLETED",
        InstanceRow::INTERRUPTED => "INTERNALLY_TERMINATED",
        InstanceRow::CANCELED => "EXTERNALLY_TERMINATED",
        InstanceRow::SUSPENDED => "SUSPENDED",
        _ => "ACTIVE",
    };
    json!({
        "id": row.id(), "businessKey": row.business_key, "processDefinitionId": info.long_id(),
        "processDefinitionKey": info.key, "processDefinitionName": info.name, "processDefinitionVersion": info.version,
        "startTime": wire::date(row.started_at), "endTime": row.ended_at.map(wire::date),
        "removalTime": removal.map(wire::date), "durationInMillis": duration(row.started_at, row.ended_at),
        "startUserId": row.starter, "startActivityId": row.start_node, "deleteReason": row.end_reason,
        "rootProcessInstanceId": row.root, "superProcessInstanceId": row.parent.map(|parent| row.root.with(parent)),
        "superCaseInstanceId": null, "caseInstanceId": null, "tenantId": wire::tenant(&row.tenant), "state": state,
        "restartedProcessInstanceId": row.restart_of,
    })
}

/// With a `status`, the other filters on incidents mean those that have it.
fn facts(past: &Past<'_>, status: Option<&str>) -> Value {
    let (ended, active): (Vec<_>, Vec<_>) = past.activities().map(|(_, it)| it).partition(|it| it.ended.is_some());
    let nodes = |all: &[&ActivityRecord]| all.iter().map(|it| it.node.clone()).collect::<Vec<_>>();
    let times = past.activities().flat_map(|(_, it)| [Some(it.started), it.ended]).flatten();
    let stuck = incidents::of(past).filter(|(_, record, _)| record.ended.is_none()).map(|(_, it, _)| it.node.clone());
    let has_status = |record: &WaitRecord| status.is_none_or(|status| status == incidents::status(record));
    let incidents: Vec<_> = incidents::of(past).filter(|(_, record, _)| has_status(record)).collect();
    let jobs = past.waits().filter(|(_, record)| matches!(record.last(), WaitKind::Job(_)));
    json!({
        "executedActivityId": nodes(&ended), "activeActivityId": nodes(&active),
        "activityId": Vec::from_iter(nodes(&active).into_iter().chain(stuck)),
        "activityTimes": Vec::from_iter(times.map(wire::date)),
        "jobTimes": Vec::from_iter(jobs.flat_map(|(_, job)| job_log::steps(job)).map(|step| wire::date(step.mark.at))),
        "incidentId": Vec::from_iter(incidents.iter().map(|(n, ..)| past.id(*n))),
        "incidentStatus": Vec::from_iter(incidents.iter().map(|(_, record, _)| incidents::status(record))),
        "incidentType": Vec::from_iter(incidents.iter().map(|(.., it)| &it.kind)),
        "incidentMessage": Vec::from_iter(incidents.iter().map(|(.., it)| &it.message)),
        "isRootIncident": Vec::from_iter(incidents.iter().map(|(.., it)| it.below.is_none())),
    })
}
