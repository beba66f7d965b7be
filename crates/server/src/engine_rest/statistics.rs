//! How many instances, failed jobs and incidents each definition and each activity has.

use std::collections::BTreeMap;

use axum::Json;
use paraf_engine::commands::{DefinitionRef, LocateProcess};
use paraf_engine::rows::{DefinitionRow, IncidentRow, JobRow};
use paraf_engine::{Code, Condition, Error, Name, Query, RootId, Tally};
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{Named, Parameters, Signed};
use super::operations::Operations;
use super::query::{Asked, Search};
use super::wire;
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .get("/process-definition/statistics", of_definitions)
        .by_each_name("/process-definition", |operations, path| {
            operations.get(&format!("{path}/statistics"), of_activities)
        })
}

#[derive(Default)]
struct Counts {
    instances: u64,
    failed_jobs: u64,
    incidents: BTreeMap<Name, u64>,
}

async fn of_definitions(Signed(session): Signed, parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let mut counts = failures(&session, parameters, None, |tally| tally.definition).await?;
    for (definition, running) in session.engine.tally_instances(&session.caller).await? {
        counts.entry(definition).or_default().instances = running;
    }
    let definitions = Search::<DefinitionRow>::new(&session, &Asked::default())?.list().await?;
    let show_one = |definition: Value| {
        let id = definition["id"].as_str().unwrap_or_default();
        let own = counts.remove(&wire::definition_id(id)?).unwrap_or_default();
        Ok(wire::merged(own.show(id, "ProcessDefinition"), json!({ "definition": definition })))
    };
    Ok(Json(definitions.into_iter().map(show_one).collect::<Result<_, Error>>()?))
}

async fn of_activities(
    Signed(session): Signed,
    Named(named): Named,
    parameters: Parameters,
) -> Answer<Json<Vec<Value>>> {
    let (engine, caller, definition) = (&session.engine, &session.caller, find(&session, named).await?);
    let mut counts = failures(&session, parameters, Some(definition), |tally| tally.node.clone()).await?;
    for (node, tokens) in engine.tokens_by_node(caller, definition).await? {
        counts.entry(node).or_default().instances = tokens;
    }
    Ok(Json(counts.iter().map(|(node, counts)| counts.show(node, "Activity")).collect()))
}

/// The id of a process definition that the caller may see.
pub(super) async fn find(session: &Session, named: DefinitionRef) -> Result<RootId, Error> {
    session.engine.execute(&session.caller, LocateProcess(named)).await
}

async fn failures<K: Ord>(
    session: &Session,
    mut parameters: Parameters,
    only: Option<RootId>,
    key: fn(&Tally) -> K,
) -> Result<BTreeMap<K, Counts>, Error> {
    let (engine, caller, mut counts) = (&session.engine, &session.caller, BTreeMap::<_, Counts>::new());
    if parameters.flag("failedJobs", false)? {
        let failed = Query::of(JobRow::retries().is(0_u32)).and_some(only.map(|id| JobRow::definition().is(id)));
        for tally in engine.tally_jobs(caller, failed).await? {
            counts.entry(key(&tally)).or_default().failed_jobs += tally.count;
        }
    }
    let wanted = [
        parameters.flag("incidents", false)?.then(Condition::always),
        parameters.flag("rootIncidents", false)?.then(|| IncidentRow::is_first().is(true)),
        parameters.take("incidentsForType").map(|kind| IncidentRow::kind().is(kind)),
    ];
    match &Vec::from_iter(wanted.into_iter().flatten())[..] {
        [] => {}
        [wanted] => {
            let incidents = Query::of(wanted.clone()).and_some(only.map(|id| IncidentRow::definition().is(id)));
            for tally in engine.tally_incidents(caller, incidents).await? {
                *counts.entry(key(&tally)).or_default().incidents.entry(tally.kind).or_default() += tally.count;
            }
        }
        _ => return Err(Code::InvalidRequest.because("give only one of incidents, rootIncidents and incidentsForType")),
    }
    Ok(counts)
}

impl Counts {
    fn show(&self, id: &str, class: &str) -> Value {
        let incidents =
            self.incidents.iter().map(|(kind, count)| json!({ "incidentType": kind, "incidentCount": count }));
        json!({
            "@class": format!("org.camunda.bpm.engine.rest.dto.repository.{class}StatisticsResultDto"), "id": id,
            "instances": self.instances, "failedJobs": self.failed_jobs, "incidents": Value::from_iter(incidents),
        })
    }
}
