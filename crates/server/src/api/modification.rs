//! Moving a running instance to other elements.

use std::sync::Arc;

use paraf_engine::commands::{self, ApplyToAll, Bulk, Rewiring};
use paraf_engine::process::{self, Instruction, Place, Skip};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::openapi::Once;
use super::problem::{Answer, Problem};
use super::wire::Variables;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(modify_instance))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Modification {
    /// The ids of elements to enter.
    #[serde(default)]
    start_before: Vec<String>,
    /// The ids of activities in the instance's `activities`. They are cancelled after the others have started.
    #[serde(default)]
    cancel: Vec<String>,
    /// Set as the first element is entered.
    #[serde(default)]
    variables: Variables,
    /// For the operation log.
    reason: Option<String>,
    /// Run no listeners, and no input or output parameters.
    #[serde(default)]
    force: bool,
}

/// Start and cancel activities of a running instance, all or none
#[utoipa::path(post, path = "/instances/{id}/modify", tag = "processes", params(("id" = String, Path), Once),
    request_body = Modification, responses((status = NO_CONTENT)))]
async fn modify_instance(call: Call, Target(id): Target, Body(body): Body<Modification>) -> Answer {
    let (mut variables, mut instructions) = (process::Variables::from(body.variables), Vec::new());
    for element in body.start_before {
        let (place, variables) = (Place::Before(element.into()), std::mem::take(&mut variables));
        instructions.push(Instruction::Start { place, ancestor: None, variables, locals: Default::default() });
    }
    for activity in body.cancel {
        instructions.push(Instruction::CancelToken(activity.parse()?));
    }
    if !variables.is_empty() {
        return Err(Problem::invalid("variables are set as an element is entered, so name one to start before"));
    }
    if instructions.is_empty() {
        return Err(Problem::invalid("name an element to start before, or an activity to cancel"));
    }
    let skip = Skip { listeners: body.force, outputs: body.force };
    let modification = commands::Modification { definition: None, instructions, skip, annotation: body.reason };
    let action = Arc::new(Bulk::Rewire(Rewiring::Modify(modification)));
    call.perform(ApplyToAll { action, targets: vec![id], chosen_by: id.to_string(), lenient: false }).await
}
