//! Paraf's HTTP interfaces. Wire formats live here and nowhere else; every route issues an engine command.

mod api;
mod bodies;
mod connections;
mod credentials;
mod engine_rest;
mod metrics;
mod observe;
mod probes;
mod request;

use axum::extract::{DefaultBodyLimit, OriginalUri, Request, State};
use axum::http::Uri;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use paraf_engine::{Engine, Error, Lane};
use tokio::net::TcpListener;

pub use engine_rest::implemented as camunda_operations;
pub use metrics::serve as serve_metrics;

/// Camunda Modeler looks at the second by default.
const CAMUNDA_ROOTS: [&str; 2] = ["/engine-rest", "/rest"];

pub fn router(engine: Engine) -> Router {
    CAMUNDA_ROOTS
        .into_iter()
        .fold(Router::new(), |router, root| router.nest(root, engine_rest::router()))
        .merge(api::router())
        .layer(axum::middleware::from_fn_with_state(engine.clone(), surround))
        .merge(metrics::router().layer(axum::middleware::from_fn(credentials::spare_browsers_the_dialog)))
        .merge(probes::router())
        .with_state(engine)
}

/// One layer for all that surrounds a handler, because each further layer is copied for every request.
async fn surround(
    State(engine): State<Engine>,
    OriginalUri(uri): OriginalUri,
    request: Request,
    next: Next,
) -> Response {
    let answer = async |request| admit(&engine, request, next).await.unwrap_or_else(|error| turn_away(&uri, error));
    observe::observe(&engine, request, answer).await
}

async fn admit(engine: &Engine, mut request: Request, next: Next) -> Result<Response, Error> {
    let _share = bodies::receive(request.body_mut()).await?;
    DefaultBodyLimit::disable().apply(&mut request);
    let lane = if request.method().is_safe() { Lane::Reads } else { Lane::Writes };
    engine.admit(lane, || credentials::spare_browsers_the_dialog(request, next)).await
}

fn turn_away(uri: &Uri, error: Error) -> Response {
    let refusal = if CAMUNDA_ROOTS.iter().any(|root| uri.path().starts_with(root)) {
        engine_rest::Failure::from(error).into_response()
    } else {
        api::Problem::from(error).into_response()
    };
    (Extension(observe::TurnedAway), refusal).into_response()
}

/// Serves until `shutdown` completes and the requests in progress have been answered. Long polls are cut short.
pub async fn serve(listener: TcpListener, engine: Engine, shutdown: impl Future<Output = ()>) {
    serve_with(Router::new(), listener, engine, shutdown).await;
}

/// The same, with further routes such as the web app's.
pub async fn serve_with(more: Router, listener: TcpListener, engine: Engine, shutdown: impl Future<Output = ()>) {
    let shutdown = async {
        shutdown.await;
        engine.end_long_polls();
    };
    tokio::select! {
        () = connections::serve(listener, router(engine.clone()).merge(more), shutdown) => {}
        never = engine.keep_in_touch() => match never {},
    }
}
