//! Incidents, open and closed.

use paraf_engine::catalog::HistoryLevel;
use paraf_engine::process::{Incident, WaitKind, WaitRecord};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Condition, Error, had_incident};
use serde_json::json;

use super::job_log::{self, Outcome};
use super::replay::{Past, gather};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::{job_definitions, wire};

const STATES: [&str; 3] = ["open", "resolved", "deleted"];

pub(super) struct PastIncident;

pub(super) fn of<'r>(past: &Past<'r>) -> impl Iterator<Item = (u32, &'r WaitRecord, &'r Incident)> {
    past.waits().filter_map(|(n, record)| match record.last() {
        WaitKind::Incident(incident) => Some((n, record, &**incident)),
        _ => None,
    })
}

fn state(record: &WaitRecord) -> usize {
    usize::from(record.ended.is_some()) + usize::from(record.canceled)
}

pub(super) fn status(record: &WaitRecord) -> &'static str {
    STATES[state(record)]
}

impl Resource for PastIncident {
    type Row = InstanceRow;
    const NAME: &str = "historic incident";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn base() -> Option<Condition<InstanceRow>> {
        Some(had_incident())
    }

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.instance();
        sieve.inner_ids("incidentId", "id");
        for name in ["executionId", "causeIncidentId", "rootCauseIncidentId", "historyConfiguration"] {
            sieve.inner_ids(name, name);
        }
        sieve.fields(&["incidentType", "incidentMessage", "activityId", "failedActivityId"]);
        sieve.fields(&["configuration", "jobDefinitionId"]);
        sieve.while_running(|sieve| sieve.flag_field("open", "open", true));
        sieve.flag_field("resolved", "resolved", true);
        sieve.flag_field("deleted", "deleted", true);
        sieve.moment("createTime", "createTime");
        sieve.moment("endTime", "endTime");
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let own = &["incidentMessage", "createTime", "endTime", "incidentType", "incidentState"];
        let causes = &["causeIncidentId", "rootCauseIncidentId", "configuration", "historyConfiguration"];
        let places = &[
            "executionId",
            "activityId",
            "processInstanceId",
            "processDefinitionId",
            "processDefinitionKey",
            "tenantId",
        ];
        let fields = Sort::fields(own).chain(Sort::fields(causes)).chain(Sort::fields(places));
        fields.chain([Sort::field("incidentId", "id")]).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        gather(page, HistoryLevel::Full, |past| of(past).map(|found| show(past, found)).collect()).await
    }
}

fn show(past: &Past<'_>, (n, record, incident): (u32, &WaitRecord, &Incident)) -> Item {
    let (cause, root_cause) = incident.below.unwrap_or((n, n));
    let job_kind = incident.job_kind.as_ref().filter(|_| incident.below.is_none());
    let failed = job_kind.map(|_| past.id(incident.cause).to_string());
    let steps = job_kind.and(past.history.waits.get(&incident.cause)).into_iter().flat_map(job_log::steps);
    let mut failures = steps.filter(|step| step.outcome == Outcome::Failure && step.mark.event < record.began().event);
    let shown = json!({
        "id": past.id(n), "executionId": record.token.map(|token| past.id(token)), "activityId": record.node,
        "createTime": wire::date(record.began().at), "endTime": record.ended.as_ref().map(|mark| wire::date(mark.at)),
        "incidentType": incident.kind, "causeIncidentId": past.id(cause),
        "failedActivityId": crate::engine_rest::incidents::failed_node(incident, &record.node),
        "rootCauseIncidentId": past.id(root_cause), "incidentMessage": incident.message,
        "configuration": failed.as_deref().or(incident.configuration.as_deref()), "annotation": incident.annotation,
        "historyConfiguration": failures.next_back().map(|step| past.id(step.mark.event)),
        "jobDefinitionId": job_kind.and_then(|kind| job_definitions::id_of(past.definition, &record.node, kind)),
    });
    let flags = STATES.iter().map(|&name| (name, name == status(record))).collect();
    past.item(wire::merged(shown, flags), json!({ "incidentState": state(record) }))
}
