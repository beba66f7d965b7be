//! Incidents.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{AnnotateIncident, RaiseIncident, ResolveIncident};
use paraf_engine::process::Incident;
use paraf_engine::rows::IncidentRow;
use paraf_engine::{Condition, Error, Name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::query::{self, Asked, Item, Page, Resource, Sieve, Sort};
use super::{job_definitions, wire};

pub(super) fn operations() -> Operations {
    Operations::default()
        .listed::<IncidentRow>("/incident")
        .get("/incident/{id}", query::one::<IncidentRow>)
        .delete("/incident/{id}", resolve)
        .put("/incident/{id}/annotation", annotate)
        .delete("/incident/{id}/annotation", |signed, at| annotate(signed, at, Body(Annotation { annotation: None })))
        .post("/execution/{id}/create-incident", raise)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Raise {
    incident_type: Name,
    configuration: Option<Name>,
    message: Option<String>,
}

async fn raise(Signed(session): Signed, At(id): At, Body(body): Body<Raise>) -> Answer {
    let Raise { incident_type: kind, configuration, message } = body;
    let id = session.write(RaiseIncident { execution: id.parse()?, kind, configuration, message }).await?.reply;
    Ok(Json(query::find::<IncidentRow>(&session, &Asked::default(), &id.to_string()).await?.shown))
}

async fn resolve(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.write(ResolveIncident { incident: id.parse()? }).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct Annotation {
    annotation: Option<String>,
}

async fn annotate(Signed(session): Signed, At(id): At, Body(body): Body<Annotation>) -> Answer<StatusCode> {
    session.write(AnnotateIncident { incident: id.parse()?, annotation: body.annotation }).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for IncidentRow {
    type Row = Self;
    const NAME: &str = "incident";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.ids("incidentId", Condition::id_among);
        sieve.column("incidentType", Self::kind());
        sieve.column("incidentMessage", Self::message());
        sieve.column("incidentTimestamp", Self::created_at());
        sieve.inner_ids("causeIncidentId", "causeIncidentId");
        sieve.inner_ids("rootCauseIncidentId", "rootCauseIncidentId");
        sieve.fields(&["failedActivityId", "configuration", "jobDefinitionId"]);
        sieve.wait("");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let fields = &[
            "incidentMessage",
            "incidentType",
            "executionId",
            "activityId",
            "processInstanceId",
            "processDefinitionId",
            "causeIncidentId",
            "rootCauseIncidentId",
            "configuration",
            "tenantId",
        ];
        let named = [
            Sort::key("incidentId", Self::root()),
            Sort::time("incidentTimestamp", "incidentTimestamp", Self::created_at(), |row| Some(row.created_at)),
        ];
        Sort::fields(fields).chain(named).collect()
    }

    async fn items(page: &Page<'_, Self>) -> Result<Vec<Item>, Error> {
        let item = |(row, (found, definition)): (usize, &(Self, Option<_>))| {
            let definition = Option::as_deref(definition);
            Ok(Item { row, shown: show(found, &found.incident()?, definition), facts: Value::Null })
        };
        page.rows.iter().enumerate().map::<Result<_, Error>, _>(item).collect()
    }
}

fn show(row: &IncidentRow, incident: &Incident, definition: Option<&Definition>) -> Value {
    let (cause, root_cause) = incident.below.unwrap_or((row.n, row.n));
    let job_kind = incident.job_kind.as_ref().filter(|_| incident.below.is_none());
    let failed = job_kind.map(|_| row.root.with(row.cause).to_string());
    json!({
        "id": row.id(), "processDefinitionId": definition.map(|definition| definition.info.long_id()),
        "processInstanceId": row.instance_id(), "executionId": row.execution_id(),
        "incidentTimestamp": wire::date(row.created_at), "incidentType": row.kind, "activityId": row.node,
        "failedActivityId": failed_node(incident, &row.node),
        "causeIncidentId": row.root.with(cause),
        "rootCauseIncidentId": row.root.with(root_cause),
        "configuration": failed.as_deref().or(incident.configuration.as_deref()), "tenantId": wire::tenant(&row.tenant),
        "incidentMessage": row.message, "annotation": incident.annotation,
        "jobDefinitionId": definition.zip(job_kind).and_then(|(it, kind)| job_definitions::id_of(it, &row.node, kind)),
    })
}

/// Camunda names none for an external task, or for what a person raised.
pub(super) fn failed_node<'i>(incident: &'i Incident, own: &'i str) -> Option<&'i str> {
    match incident.below {
        None => (incident.kind == Incident::OF_JOB)
            .then(|| incident.message.as_deref().and_then(Incident::node_named_by).unwrap_or(own)),
        Some(_) => Some(own),
    }
}
