//! Evaluating DMN decisions, and reading which rules an instance's decisions matched.

use axum::Json;
use paraf_engine::commands::{DefinitionRef, EvaluateDecision};
use paraf_engine::expr::feel;
use paraf_engine::process::{ActivityRecord, DecisionRecord};
use paraf_engine::{Found, Id, Value};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::instances::{find, only};
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{Time, Variables, each};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(evaluate_decision)).routes(routes!(get_instance_evaluations))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewEvaluation {
    /// The key of a decision. Its latest version is evaluated.
    decision: String,
    /// Whose definition to use. Defaults to the caller's own tenant, and then the default tenant.
    tenant: Option<String>,
    #[serde(default)]
    variables: Variables,
}

#[derive(Serialize, ToSchema)]
struct Evaluation {
    decision: String,
    /// By the ids of the table's inputs.
    inputs: Variables,
    /// The ids of the rules that gave the result.
    rules: Vec<String>,
    /// The outputs of each of those rules, or of their aggregate.
    result: Vec<Variables>,
}

#[derive(Serialize, ToSchema)]
struct Evaluated {
    version: u32,
    #[serde(flatten)]
    evaluation: Evaluation,
    /// Of the decisions that it requires, in the order in which they were evaluated.
    required: Vec<Evaluation>,
}

#[derive(Serialize, ToSchema)]
struct PastEvaluation {
    /// The id of the business rule task.
    activity: String,
    at: Time,
    /// The id of the definition that the task called. Its file has this decision.
    definition: String,
    #[serde(flatten)]
    evaluation: Evaluation,
}

/// Evaluate a DMN decision
#[utoipa::path(post, path = "/evaluations", tag = "processes", request_body = NewEvaluation,
    responses((status = OK, body = Evaluated)))]
async fn evaluate_decision(call: Call, Body(body): Body<NewEvaluation>) -> Answer<Json<Evaluated>> {
    let decision = DefinitionRef::Key { key: body.decision.into(), tenant: body.tenant.map(Into::into) };
    let (definition, outcome) = call.execute(EvaluateDecision { decision, variables: body.variables.into() }).await?;
    let mut required: Vec<Evaluation> = each(outcome.evaluations);
    let evaluation = required.pop().expect("the decision itself is evaluated last");
    Ok(Json(Evaluated { version: definition.version, evaluation, required }))
}

/// List what an instance's business rule tasks have evaluated, oldest first
#[utoipa::path(get, path = "/instances/{id}/evaluations", tag = "processes", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<PastEvaluation>)))]
async fn get_instance_evaluations(
    Listing(call, window, _): Listing,
    Target(id): Target,
) -> Answer<Json<Page<PastEvaluation>>> {
    let after: Option<Id> = window.after()?;
    find(&call, id).await?;
    let history = call.engine.decision_history(&call.caller, only(id)).await?;
    Ok(window.page(history.into_iter().filter(|found| Some(found.id) > after).map(|found| (found.id, found.into()))))
}

impl From<feel::Evaluation> for Evaluation {
    fn from(feel::Evaluation { decision, inputs, rules, result }: feel::Evaluation) -> Self {
        let result = result.into_iter().map(Variables::from_iter).collect();
        Self { decision: decision.into(), inputs: inputs.into_iter().collect(), rules: each(rules), result }
    }
}

impl From<Found<(ActivityRecord, DecisionRecord<Value>)>> for PastEvaluation {
    fn from(Found { item: (task, record), .. }: Found<(ActivityRecord, DecisionRecord<Value>)>) -> Self {
        let row = |value: &Value| if let Value::Map(entries) = value { entries.to_vec() } else { Vec::new() };
        let result = if let Value::List(rows) = &record.result { rows.iter().map(row).collect() } else { Vec::new() };
        let evaluation =
            feel::Evaluation { decision: record.decision, inputs: row(&record.inputs), rules: record.rules, result };
        Self {
            activity: task.node.into(),
            at: Time(task.started),
            definition: record.definition.to_string(),
            evaluation: evaluation.into(),
        }
    }
}
