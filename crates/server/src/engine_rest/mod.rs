//! Camunda 7's REST API. docs/engine-rest.md lists the operations that exist.

mod activity_tree;
mod batches;
mod bulk;
mod decisions;
mod definitions;
mod deployed_files;
mod deployments;
mod downloads;
mod engines;
mod error;
mod executions;
mod external_tasks;
mod extract;
mod fetch;
mod forms;
mod groups;
mod history;
mod identity;
mod incidents;
mod instances;
mod job_definitions;
mod jobs;
mod messages;
mod migration;
mod modification;
mod operations;
mod query;
mod remarks;
mod start;
mod statistics;
mod suspension;
mod targets;
mod task_query;
mod tasks;
mod tenants;
mod users;
mod variable_instances;
mod variable_scopes;
mod variables;
mod wire;

use axum::Router;
use axum::extract::OriginalUri;
use axum::http::Method;
use paraf_engine::{Code, Engine};

pub(crate) use error::Failure;
use extract::Signed;
use operations::Operations;

fn operations() -> Operations {
    let areas = [
        engines::operations(),
        deployments::operations(),
        deployed_files::operations(),
        definitions::operations(),
        decisions::operations(),
        start::operations(),
        modification::operations(),
        migration::operations(),
        instances::operations(),
        executions::operations(),
        messages::operations(),
        users::operations(),
        groups::operations(),
        tenants::operations(),
        identity::operations(),
        tasks::operations(),
        task_query::operations(),
        forms::operations(),
        remarks::operations(),
        variable_scopes::operations(),
        variable_instances::operations(),
        external_tasks::operations(),
        jobs::operations(),
        job_definitions::operations(),
        incidents::operations(),
        batches::operations(),
        bulk::operations(),
        suspension::operations(),
        statistics::operations(),
        history::operations(),
    ];
    areas.into_iter().fold(Operations::default(), Operations::merge)
}

/// The method and the path of each operation that Paraf has.
pub fn implemented() -> Vec<(&'static str, String)> {
    operations().names
}

pub(crate) fn router() -> Router<Engine> {
    let router = operations().router.fallback(missing).method_not_allowed_fallback(missing);
    router.clone().nest("/engine/default", router)
}

async fn missing(_: Signed, method: Method, OriginalUri(uri): OriginalUri) -> Failure {
    Code::NotImplemented.because(format!("Paraf does not have the operation {method} {}", uri.path())).into()
}
