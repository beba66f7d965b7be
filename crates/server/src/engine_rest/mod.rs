//! Camunda 7's REST API. docs/engine-rest.md lists the operations that exist.

mod activity_tree;
mod decisions;
mod deployments;
mod downloads;
mod error;
mod external_tasks;
mod extract;
mod history;
mod instances;
mod jobs;
mod lists;
mod messages;
mod tasks;
mod variables;
mod wire;

use axum::Router;
use axum::extract::OriginalUri;
use axum::http::Method;
use axum::routing::{get, post, put};
use paraf_engine::rows::*;
use paraf_engine::{Code, Engine};

use error::Failure;
use extract::Signed;
use lists::listed;

pub(crate) fn router() -> Router<Engine> {
    Router::new()
        .merge(listed::<DeploymentRow>("/deployment"))
        .route("/deployment/create", post(deployments::create))
        .route("/deployment/{id}", get(deployments::one).delete(deployments::delete))
        .merge(listed::<DefinitionRow>("/process-definition"))
        .route("/process-definition/{id}/start", post(instances::start_by_id))
        .route("/process-definition/key/{key}/start", post(instances::start_by_key))
        .route("/process-definition/key/{key}/tenant-id/{tenant}/start", post(instances::start_in_tenant))
        .merge(decisions::router())
        .merge(listed::<instances::Running>("/process-instance"))
        .route("/process-instance/{id}", get(lists::one::<instances::Running>).delete(instances::cancel))
        .route("/process-instance/{id}/activity-instances", get(activity_tree::read))
        .route("/process-instance/{id}/variables", get(variables::visible).post(variables::modify))
        .route("/process-instance/{id}/variables/{name}/data", get(downloads::variable))
        .route("/execution", get(instances::executions))
        .route("/execution/{id}/signal", post(instances::signal))
        .route("/variable-instance", get(variables::running))
        .route("/message", post(messages::send))
        .route("/signal", post(messages::signal))
        .route("/condition", post(messages::evaluate_conditions))
        .merge(listed::<SubscriptionRow>("/event-subscription"))
        .merge(listed::<TaskRow>("/task"))
        .route("/task/{id}", get(lists::one::<TaskRow>))
        .route("/task/{id}/identity-links", get(tasks::identity_links))
        .route("/task/{id}/variables", get(variables::visible))
        .route("/task/{id}/variables/{name}/data", get(downloads::variable))
        .route("/task/{id}/claim", post(tasks::claim))
        .route("/task/{id}/unclaim", post(tasks::unclaim))
        .route("/task/{id}/complete", post(tasks::complete))
        .route("/task/{id}/bpmnError", post(tasks::throw_error))
        .route("/task/{id}/bpmnEscalation", post(tasks::escalate))
        .merge(listed::<ExternalTaskRow>("/external-task"))
        .route("/external-task/fetchAndLock", post(external_tasks::fetch_and_lock))
        .route("/external-task/{id}", get(lists::one::<ExternalTaskRow>))
        .route("/external-task/{id}/complete", post(external_tasks::complete))
        .route("/external-task/{id}/failure", post(external_tasks::fail))
        .route("/external-task/{id}/bpmnError", post(external_tasks::throw_error))
        .route("/external-task/{id}/unlock", post(external_tasks::unlock))
        .route("/external-task/{id}/retries", put(jobs::set_external_task_retries))
        .merge(listed::<JobRow>("/job"))
        .route("/job/{id}", get(lists::one::<JobRow>))
        .route("/job/{id}/execute", post(jobs::execute))
        .route("/job/{id}/retries", put(jobs::set_job_retries))
        .route("/job-definition", get(jobs::definitions))
        .merge(listed::<IncidentRow>("/incident"))
        .merge(listed::<InstanceRow>("/history/process-instance"))
        .route("/history/process-instance/{id}", get(lists::one::<InstanceRow>))
        .route("/history/activity-instance", get(history::activities))
        .route("/history/variable-instance", get(history::variables))
        .fallback(missing)
        .method_not_allowed_fallback(missing)
}

async fn missing(_: Signed, method: Method, OriginalUri(uri): OriginalUri) -> Failure {
    Code::NotImplemented.because(format!("Paraf does not have the operation {method} {}", uri.path())).into()
}
