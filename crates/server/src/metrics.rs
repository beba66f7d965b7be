//! `/metrics`: beside the APIs for those who may see all tenants, or at an address of its own for anybody.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use paraf_engine::{Code, Engine, Error};
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::api::Problem;
use crate::request::Session;

const PATH: &str = "/metrics";
const PATIENCE: Duration = Duration::from_secs(3);
const REMEMBERED: usize = 16;

pub(crate) fn router() -> Router<Engine> {
    let scrapers = Arc::new(Scrapers::default());
    let guarded = async move |State(engine): State<Engine>, parts: Parts| match scrapers.admit(&parts, &engine).await {
        Ok(()) => scrape(State(engine)).await,
        Err(refusal) => Problem::from(refusal).into_response(),
    };
    Router::new().route(PATH, get(guarded))
}

/// Serves nothing but the metrics, and asks for no credentials.
pub async fn serve(listener: TcpListener, engine: Engine) {
    let router = Router::new().route(PATH, get(scrape)).with_state(engine);
    crate::connections::serve(listener, router, std::future::pending()).await;
}

async fn scrape(State(engine): State<Engine>) -> Response {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], engine.metrics().await).into_response()
}

/// Credentials cannot be checked while the database is away, which is when metrics matter most. So those that passed
/// their latest check are remembered, by a keyed hash, and pass until they can be checked again.
#[derive(Default)]
struct Scrapers {
    key: RandomState,
    admitted: Mutex<VecDeque<u64>>,
}

impl Scrapers {
    async fn admit(&self, parts: &Parts, engine: &Engine) -> Result<(), Error> {
        let check = async { engine.authorize_metrics(&Session::open(parts, engine).await?.caller).await };
        let silence = |_| Err(Code::Unavailable.because("the credentials could not be checked in time"));
        let verdict = timeout(PATIENCE, check).await.unwrap_or_else(silence);
        let Some(credentials) = parts.headers.get(AUTHORIZATION) else { return verdict };
        let print = self.key.hash_one(credentials);
        let mut admitted = self.admitted.lock().unwrap_or_else(PoisonError::into_inner);
        if verdict.as_ref().is_err_and(|error| error.code == Code::Unavailable) && admitted.contains(&print) {
            return Ok(());
        }
        admitted.retain(|&other| other != print);
        if verdict.is_ok() {
            admitted.push_front(print);
            admitted.truncate(REMEMBERED);
        }
        verdict
    }
}
