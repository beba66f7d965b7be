//! Paraf's HTTP interfaces. Wire formats live here and nowhere else; every route issues an engine command.

mod api;
mod credentials;
mod engine_rest;
mod metrics;
mod observe;
mod probes;
mod request;

use std::io;
use std::net::SocketAddr;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use axum::serve::ListenerExt;
use paraf_engine::Engine;
use tokio::net::TcpListener;

pub use engine_rest::implemented as camunda_operations;
pub use metrics::serve as serve_metrics;

pub fn router(engine: Engine) -> Router {
    Router::new()
        .nest("/engine-rest", engine_rest::router())
        // Where Camunda Modeler looks by default.
        .nest("/rest", engine_rest::router())
        .merge(api::router())
        .layer(axum::middleware::from_fn_with_state(engine.clone(), surround))
        .merge(metrics::router().layer(axum::middleware::from_fn(credentials::spare_browsers_the_dialog)))
        .merge(probes::router())
        .with_state(engine)
}

/// One layer for all that surrounds a handler, because each further layer is copied for every request.
async fn surround(State(engine): State<Engine>, mut request: Request, next: Next) -> Response {
    DefaultBodyLimit::max(request::MAX_BODY_BYTES).apply(&mut request);
    observe::observe(&engine, request, |request| credentials::spare_browsers_the_dialog(request, next)).await
}

/// Serves until `shutdown` completes and the requests in progress have been answered. Long polls are cut short.
pub async fn serve(
    listener: TcpListener,
    engine: Engine,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    serve_with(Router::new(), listener, engine, shutdown).await
}

/// The same, with further routes such as the web app's.
pub async fn serve_with(
    more: Router,
    listener: TcpListener,
    engine: Engine,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let (service, closing) =
        (router(engine.clone()).merge(more).into_make_service_with_connect_info::<SocketAddr>(), engine.clone());
    let shutdown = async move {
        shutdown.await;
        closing.end_long_polls();
    };
    tokio::select! {
        served = axum::serve(listener, service).with_graceful_shutdown(shutdown) => served,
        never = engine.keep_in_touch() => match never {},
    }
}
