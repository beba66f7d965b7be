//! Paraf's own API. Its OpenAPI description is generated from the routes.

mod accounts;
mod audit;
mod authority;
mod batches;
mod business_keys;
mod call;
mod case_actions;
mod case_choices;
mod case_view;
mod cases;
mod changes;
mod corrections;
mod deciding;
mod decisions;
mod definitions;
mod delegations;
mod directory;
mod document;
mod events;
mod executions;
mod executor;
mod export;
mod external_tasks;
mod figures;
mod files;
mod forms;
mod import;
mod inbox;
mod inbox_view;
mod incident_groups;
mod instances;
mod jobs;
mod list_filters;
mod lists;
mod messages;
mod migration;
mod modification;
mod offerings;
mod openapi;
mod operations;
mod outline;
mod paging;
mod people;
mod previews;
mod problem;
mod proposals;
mod receivers;
mod remedies;
mod request_outline;
mod request_view;
mod requests;
mod retention;
mod session;
mod single_sign_on;
mod statistics;
mod suspension;
mod task_options;
mod tasks;
mod token_scope;
mod users;
mod verification;
mod versions;
mod wire;

use axum::Router;
use axum::body::Bytes;
use axum::extract::OriginalUri;
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use paraf_engine::{Code, Engine};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;

pub(crate) use problem::Problem;

const PREFIX: &str = "/api/v1";

type Routes = OpenApiRouter<Engine>;

/// Also answers for every path that nothing else serves.
pub(crate) fn router() -> Router<Engine> {
    let (routes, described) = Routes::with_openapi(openapi::Description::openapi())
        .merge(accounts::routes())
        .merge(session::routes())
        .merge(single_sign_on::routes())
        .merge(definitions::routes())
        .merge(versions::routes())
        .merge(previews::routes())
        .merge(offerings::routes())
        .merge(forms::routes())
        .merge(directory::routes())
        .merge(users::routes())
        .merge(import::routes())
        .merge(proposals::routes())
        .merge(authority::routes())
        .merge(people::routes())
        .merge(delegations::routes())
        .merge(requests::routes())
        .merge(lists::routes())
        .merge(audit::routes())
        .merge(verification::routes())
        .merge(export::routes())
        .merge(retention::routes())
        .merge(tasks::routes())
        .merge(deciding::routes())
        .merge(task_options::routes())
        .merge(request_outline::routes())
        .merge(corrections::routes())
        .merge(remedies::routes())
        .merge(executions::routes())
        .merge(operations::routes())
        .merge(figures::routes())
        .merge(events::routes())
        .merge(receivers::routes())
        .merge(cases::routes())
        .merge(case_actions::routes())
        .merge(case_choices::routes())
        .merge(changes::routes())
        .merge(files::routes())
        .merge(instances::routes())
        .merge(outline::routes())
        .merge(statistics::routes())
        .merge(suspension::routes())
        .merge(modification::routes())
        .merge(migration::routes())
        .merge(decisions::routes())
        .merge(messages::routes())
        .merge(inbox::routes())
        .merge(external_tasks::routes())
        .merge(jobs::routes())
        .merge(executor::routes())
        .merge(incident_groups::routes())
        .merge(batches::routes())
        .merge(business_keys::routes())
        .split_for_parts();
    let description = ([(CONTENT_TYPE, "application/json")], Bytes::from(openapi::complete(&described).to_string()));
    let routes = routes.route("/definition.schema.json", get(versions::format_schema));
    let routes = routes.route("/openapi.json", get(description)).method_not_allowed_fallback(wrong_method);
    Router::new().nest(PREFIX, routes).fallback(no_route)
}

async fn no_route(OriginalUri(uri): OriginalUri) -> Problem {
    Code::NotFound
        .because(format!("nothing is served at {}; {PREFIX}/openapi.json lists the routes", uri.path()))
        .into()
}

async fn wrong_method(method: Method, OriginalUri(uri): OriginalUri) -> Problem {
    Problem::method_not_allowed(format!("{} does not take {method}; the Allow header says what it takes", uri.path()))
}
