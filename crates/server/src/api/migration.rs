//! Migrating running instances to another version of a process.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::commands::{self, Bulk, CheckMigration, CreateBatch, PlanMigration, Rewiring};
use paraf_engine::process::{Pairing, Skip};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Error, Id, Query};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::batches::Batch;
use super::call::{Body, Call};
use super::openapi::Once;
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(plan_migration)).routes(routes!(migrate_instances))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Migration {
    /// The id of the definition that the instances run on.
    source: String,
    /// The id of the definition that they move to.
    target: String,
    /// Defaults to pairing the elements that are the same in both.
    pairs: Option<Vec<MigrationPair>>,
    /// Their ids. Defaults to all that run on the source.
    instances: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MigrationPair {
    /// The id of an element.
    source: String,
    target: String,
    /// Whether the target sets its timer, or works out its message or signal, anew.
    #[serde(default)]
    update_trigger: bool,
}

#[derive(Serialize, ToSchema)]
struct MigrationPlan {
    pairs: Vec<CheckedPair>,
}

#[derive(Serialize, ToSchema)]
struct CheckedPair {
    pair: MigrationPair,
    faults: Vec<String>,
}

/// Generate or check a migration's pairs, and change nothing
#[utoipa::path(post, path = "/migration-plans", tag = "processes", request_body = Migration,
    responses((status = OK, body = MigrationPlan)))]
async fn plan_migration(call: Call, Body(body): Body<Migration>) -> Answer<Json<MigrationPlan>> {
    let plan = body.plan(&call).await?;
    let faults = call.execute(CheckMigration(plan.clone())).await?;
    let pairs = plan.pairings.into_iter().zip(faults).map(|(Pairing { source, target, update_trigger }, faults)| {
        let pair = MigrationPair { source: source.into(), target: target.into(), update_trigger };
        CheckedPair { pair, faults: faults.into_iter().map(|fault| fault.message).collect() }
    });
    Ok(Json(MigrationPlan { pairs: pairs.collect() }))
}

/// Migrate running instances in a batch
#[utoipa::path(post, path = "/migrations", tag = "processes", params(Once), request_body = Migration,
    responses((status = ACCEPTED, body = Batch)))]
async fn migrate_instances(call: Call, Body(body): Body<Migration>) -> Answer {
    let plan = body.plan(&call).await?;
    Error::from_reasons(call.execute(CheckMigration(plan.clone())).await?.concat()).map_or(Ok(()), Err)?;
    let running = Query::of(InstanceRow::definition().is(plan.source)).and(InstanceRow::ended_at().is_null());
    let mut targets = match &body.instances {
        Some(ids) => ids.iter().map(|id| id.parse()).collect::<Result<Vec<Id>, _>>()?,
        None => call.engine.ids(&call.caller, running, InstanceRow::id).await?,
    };
    targets.sort_unstable();
    targets.dedup();
    let chosen_by = body.instances.map_or(body.source, |ids| ids.join(","));
    let action = Bulk::Rewire(Rewiring::Migrate(plan, Skip::default()));
    let batch = CreateBatch { action, targets, chosen_by, per_second: None, not_before: None };
    call.write(batch, |view| (StatusCode::ACCEPTED, Json(Batch::of(view, Vec::new())))).await
}

impl Migration {
    async fn plan(&self, call: &Call) -> Answer<commands::MigrationPlan> {
        let (source, target) = (self.source.parse()?, self.target.parse()?);
        let pairing = |pair: &MigrationPair| Pairing {
            source: pair.source.as_str().into(),
            target: pair.target.as_str().into(),
            update_trigger: pair.update_trigger,
        };
        let pairings = match &self.pairs {
            Some(pairs) => pairs.iter().map(pairing).collect(),
            None => call.execute(PlanMigration { source, target, update_triggers: false }).await?,
        };
        Ok(commands::MigrationPlan { source, target, pairings, variables: Default::default() })
    }
}
