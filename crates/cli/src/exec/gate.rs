//! The calls about one request. They ride out a server that is away for a while.

use std::time::Duration;

use anyhow::{Result, anyhow};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::connection::Connection;

/// How long a server may be away.
const OUTAGE: Duration = Duration::from_mins(10);
const PAUSE: Duration = Duration::from_secs(1);

/// Between two tries while the business system is down. Each is on the record.
const UNREACHABLE_PAUSE: Duration = Duration::from_secs(30);

pub struct Gate {
    pub server: Connection,
    /// The request's.
    pub id: String,
}

impl Gate {
    pub fn link(&self) -> Result<reqwest::Url> {
        self.server.address(&["requests", &self.id])
    }

    /// The request, once it is no longer pending.
    pub async fn decision(&self) -> Result<Value> {
        let until = [("until".to_owned(), "decided".to_owned())];
        loop {
            let wait = self.server.request(Method::GET, &["requests", &self.id, "outcome"], &until)?;
            let request = self.persist(wait).await?.map_err(refusal)?;
            if request["reached"] == true {
                return Ok(request);
            }
        }
    }

    /// Under a key, so that a lost reply loses no permit.
    pub async fn begin(&self, body: &Value) -> Result<Result<Value, Value>> {
        loop {
            let begin = self.server.post(&["requests", &self.id, "begin"], body)?;
            match self.persist(begin.header("Idempotency-Key", paraf_engine::random_secret())).await? {
                Err(problem) if problem["code"] == "TARGET_UNREACHABLE" => {
                    eprintln!("Waiting: {}", text(&problem["detail"]))
                }
                reply => return Ok(reply),
            }
            sleep(UNREACHABLE_PAUSE).await;
        }
    }

    pub async fn extend(&self, permit: &Value) -> Result<Value> {
        let extend = self.server.post(&["attempts", &text(&permit["attempt"]), "extend"], &serde_json::json!({}))?;
        self.persist(extend).await?.map_err(refusal)
    }

    pub async fn report(&self, permit: &Value, report: &Value) -> Result<Value> {
        let report = self.server.post(&["attempts", &text(&permit["attempt"]), "report"], report)?;
        self.persist(report).await?.map_err(refusal)
    }

    async fn persist(&self, call: RequestBuilder) -> Result<Result<Value, Value>> {
        let mut away_since = None;
        loop {
            let cause = match self.server.send(call.try_clone().expect("its body is no stream")).await {
                Ok(Err(problem)) if problem["status"] == 503 => refusal(problem),
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let since = away_since.get_or_insert_with(|| {
                eprintln!("Trying again: {cause:#}");
                Instant::now()
            });
            if since.elapsed() > OUTAGE {
                return Err(cause);
            }
            sleep(PAUSE).await;
        }
    }
}

pub fn refusal(problem: Value) -> anyhow::Error {
    anyhow!("{}: {}", text(&problem["code"]), text(&problem["detail"]))
}

/// Safe to print on a terminal.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace(char::is_control, " ")
}
