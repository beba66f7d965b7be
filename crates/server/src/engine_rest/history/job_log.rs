//! When the jobs of instances were made, failed and ended.

use paraf_engine::Error;
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::process::{Mark, WaitKind, WaitRecord};
use paraf_engine::rows::InstanceRow;
use serde_json::{Value, json};

use super::replay::{Past, gather};
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Signed};
use crate::engine_rest::query::{self, Asked, Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::{job_definitions, wire};

pub(super) struct JobLog;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Creation,
    Failure,
    Success,
    Deletion,
}

const FLAGS: [(&str, Outcome); 4] = [
    ("creationLog", Outcome::Creation),
    ("failureLog", Outcome::Failure),
    ("successLog", Outcome::Success),
    ("deletionLog", Outcome::Deletion),
];

/// One line of the log of a job or an external task.
pub(super) struct Step<'r> {
    pub mark: &'r Mark,
    pub outcome: Outcome,
    pub before: &'r WaitKind,
    pub after: &'r WaitKind,
}

pub(super) fn steps(record: &WaitRecord) -> Vec<Step<'_>> {
    let failures = |kind: &WaitKind| match kind {
        WaitKind::Job(job) => job.failures,
        WaitKind::ExternalTask(task) => task.failures,
        _ => 0,
    };
    let (first, last) = (&record.states[0].kind, record.last());
    let mut steps = vec![Step { mark: record.began(), outcome: Outcome::Creation, before: first, after: first }];
    for pair in record.states.windows(2).filter(|pair| failures(&pair[1].kind) > failures(&pair[0].kind)) {
        steps.push(Step {
            mark: &pair[1].mark,
            outcome: Outcome::Failure,
            before: &pair[0].kind,
            after: &pair[1].kind,
        });
    }
    let outcome = if record.canceled { Outcome::Deletion } else { Outcome::Success };
    steps.extend(record.ended.iter().map(|mark| Step { mark, outcome, before: last, after: last }));
    steps
}

impl Step<'_> {
    /// Adds the fields that both logs have.
    pub fn item(&self, past: &Past<'_>, record: &WaitRecord, own: Value) -> Item {
        let shared = json!({
            "id": past.id(self.mark.event), "timestamp": wire::date(self.mark.at), "activityId": record.node,
            "executionId": record.token.map(|token| past.id(token)),
        });
        let flags = FLAGS.iter().map(|&(name, outcome)| (name, outcome == self.outcome)).collect();
        past.item(wire::merged(wire::merged(shared, flags), own), json!({ "occurrence": past.occurrence(self.mark) }))
    }
}

/// The filters that both logs have.
pub(super) fn shared_filters(sieve: &mut Sieve<'_, InstanceRow>) {
    sieve.instance();
    sieve.inner_ids("logId", "id");
    sieve.inner_ids("executionId", "executionId");
    sieve.fields(&["activityId"]);
    FLAGS.iter().for_each(|&(name, _)| sieve.flag_field(name, name, true));
}

pub(super) fn shared_sorts() -> impl Iterator<Item = Sort<InstanceRow>> {
    let places = &["activityId", "executionId", "processDefinitionId", "processDefinitionKey"];
    Sort::fields(places)
        .chain([Sort::by_instance()])
        .chain(Sort::fields(&["occurrence", "tenantId"]))
        .chain(Sort::moments(&["timestamp"]))
}

impl Resource for JobLog {
    type Row = InstanceRow;
    const NAME: &str = "historic job log";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        shared_filters(sieve);
        sieve.inner_ids("jobId", "jobId");
        sieve.fields(&["jobExceptionMessage", "jobDefinitionId", "jobDefinitionType", "jobDefinitionConfiguration"]);
        sieve.fields(&["failedActivityId", "hostname", "jobPriority"]);
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let own = &["jobId", "jobDefinitionId", "jobDueDate", "jobRetries", "jobPriority", "deploymentId", "hostname"];
        shared_sorts().chain(Sort::fields(own)).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        gather(page, HistoryLevel::Full, |past| past.waits().flat_map(|(n, it)| lines(past, n, it)).collect()).await
    }
}

fn lines(past: &Past<'_>, n: u32, record: &WaitRecord) -> Vec<Item> {
    let line = |step: Step<'_>| {
        let (WaitKind::Job(before), WaitKind::Job(after)) = (step.before, step.after) else { return None };
        let (kind, failed) = (after.work.kind(), step.outcome == Outcome::Failure);
        let node = past.definition.graph.node(&record.node);
        let (job_type, configuration) = node.and_then(|node| job_definitions::describe(node, kind)).unzip();
        let own = json!({
            "jobId": past.id(n), "jobDueDate": wire::date(before.due), "jobRetries": before.retries,
            "jobPriority": before.priority, "jobExceptionMessage": after.error.as_ref().filter(|_| failed),
            "failedActivityId": failed.then_some(&record.node), "jobDefinitionType": job_type,
            "jobDefinitionId": job_definitions::id_of(past.definition, &record.node, kind),
            "jobDefinitionConfiguration": configuration, "deploymentId": past.definition.info.deployment,
            "hostname": null, "batchId": null,
        });
        Some(step.item(past, record, own))
    };
    steps(record).into_iter().filter_map(line).collect()
}

/// There is no Java stack, so it is the failure's message.
pub(super) async fn stacktrace(Signed(session): Signed, At(id): At) -> Answer<String> {
    let item = query::find::<JobLog>(&session, &Asked::default(), &id).await?;
    Ok(item.shown["jobExceptionMessage"].as_str().unwrap_or_default().to_owned())
}
