//! Migrating process instances to another definition.

use axum::Json;
use paraf_engine::commands::{CheckMigration, MigrationPlan, PlanMigration, Rewiring};
use paraf_engine::process::Pairing;
use paraf_engine::{Code, Error, Name, RootId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{Body, Signed};
use super::modification::{Skips, chosen, later, missing, now};
use super::operations::Operations;
use super::targets::{Instances, Targets};
use super::variables::{Given, show_all};
use super::wire;
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .post("/migration/generate", generate)
        .post("/migration/validate", validate)
        .post("/migration/execute", async |Signed(session), Body::<Execution>(body)| {
            now(&session, body.read(&session).await?).await
        })
        .post("/migration/executeAsync", async |Signed(session), Body::<Execution>(body)| {
            later(&session, body.read(&session).await?).await
        })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Plan {
    source_process_definition_id: Option<String>,
    target_process_definition_id: Option<String>,
    instructions: Option<Vec<Step>>,
    update_event_triggers: Option<bool>,
    variables: Given,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Step {
    source_activity_ids: Option<Vec<Name>>,
    target_activity_ids: Option<Vec<Name>>,
    update_event_trigger: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Execution {
    migration_plan: Option<Plan>,
    #[serde(flatten)]
    skips: Skips,
    #[serde(flatten)]
    instances: Instances,
}

async fn generate(Signed(session): Signed, Body(body): Body<Plan>) -> Answer {
    let named = json!({
        "sourceProcessDefinitionId": body.source_process_definition_id,
        "targetProcessDefinitionId": body.target_process_definition_id,
    });
    let update_triggers = body.update_event_triggers == Some(true);
    let MigrationPlan { source, target, variables, .. } = body.read()?;
    let pairings = session.engine.execute(&session.caller, PlanMigration { source, target, update_triggers }).await;
    let instructions: Vec<_> = pairings.map_err(bad_request)?.iter().map(show).collect();
    let variables = (!variables.is_empty()).then(|| show_all(&variables, false));
    Ok(Json(wire::merged(named, json!({ "instructions": instructions, "variables": variables }))))
}

async fn validate(Signed(session): Signed, Body(body): Body<Plan>) -> Answer {
    let plan = body.read()?;
    let faults = session.engine.execute(&session.caller, CheckMigration(plan.clone())).await.map_err(bad_request)?;
    let reports = plan.pairings.iter().zip(faults).filter(|(_, faults)| !faults.is_empty()).map(|(pairing, faults)| {
        json!({ "instruction": show(pairing), "failures": Vec::from_iter(faults.into_iter().map(|it| it.message)) })
    });
    Ok(Json(json!({ "instructionReports": Vec::from_iter(reports), "variableReports": {} })))
}

impl Execution {
    /// The plan is checked first, so that no batch is made of one that is faulty.
    async fn read(self, session: &Session) -> Result<(Rewiring, Targets), Error> {
        let plan = self.migration_plan.ok_or_else(|| missing("a migrationPlan"))?.read()?;
        let faults =
            session.engine.execute(&session.caller, CheckMigration(plan.clone())).await.map_err(bad_request)?;
        Error::from_reasons(faults.concat()).map_or(Ok(()), Err)?;
        Ok((Rewiring::Migrate(plan, self.skips.into()), chosen(session, &self.instances).await?))
    }
}

impl Plan {
    fn read(self) -> Result<MigrationPlan, Error> {
        let definition = |id: Option<String>, field| -> Result<RootId, Error> {
            wire::definition_id(&id.ok_or_else(|| missing(field))?).map_err(bad_request)
        };
        Ok(MigrationPlan {
            source: definition(self.source_process_definition_id, "a sourceProcessDefinitionId")?,
            target: definition(self.target_process_definition_id, "a targetProcessDefinitionId")?,
            pairings: self.instructions.into_iter().flatten().map(Step::read).collect::<Result<_, _>>()?,
            variables: self.variables.read()?,
        })
    }
}

impl Step {
    fn read(self) -> Result<Pairing, Error> {
        let (Some([source]), Some([target])) =
            (self.source_activity_ids.as_deref(), self.target_activity_ids.as_deref())
        else {
            return Err(missing("one source activity and one target activity in each instruction"));
        };
        let update_trigger = self.update_event_trigger == Some(true);
        Ok(Pairing { source: source.clone(), target: target.clone(), update_trigger })
    }
}

fn show(Pairing { source, target, update_trigger }: &Pairing) -> Value {
    json!({ "sourceActivityIds": [source], "targetActivityIds": [target], "updateEventTrigger": update_trigger })
}

/// The definitions are named in the body, so the lack of one is a fault of the request.
fn bad_request(error: Error) -> Error {
    if error.code == Code::NotFound { Code::InvalidRequest.because(error.message) } else { error }
}
