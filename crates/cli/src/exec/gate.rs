//! The calls about one request. They ride out a server that is away for a while.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::signals::Signals;
use crate::connection::Connection;

/// How long a server may be away.
const OUTAGE: Duration = Duration::from_mins(10);
const PAUSE: Duration = Duration::from_secs(1);

/// How long a call may still take after a signal. Dropping it at once could lose a permit or a report.
const GRACE: Duration = Duration::from_secs(5);

/// The reply, or else the problem that the server names.
type Reply = Result<Value, Value>;

pub struct Gate {
    server: Connection,
    pub signals: Signals,
    /// The request's.
    id: String,
}

impl Gate {
    /// Also gives the request. It tries only once, so that a wrong address shows at once.
    pub async fn propose(server: Connection, submission: &Value) -> Result<(Self, Value)> {
        let signals = Signals::catch()?;
        let submit = server.send(server.post(&["requests"], submission)?);
        let request =
            with_grace(&signals, submit).await?.map_err(|problem| match has(&problem, "REVISION_CONFLICT") {
                true => anyhow!("this --id was used for another command, or its files have changed; choose a new one"),
                false => refusal(problem),
            })?;
        Ok((Self { server, signals, id: text(&request["id"]) }, request))
    }

    pub fn link(&self) -> Result<reqwest::Url> {
        self.server.address(&["requests", &self.id])
    }

    pub async fn caller(&self) -> Result<Value> {
        self.persist(self.server.request(Method::GET, &["me"], &[])?).await?.map_err(refusal)
    }

    /// The server checks the caller first, and files without a document never begin anything.
    pub async fn may_begin(&self) -> Result<bool> {
        Ok(!self.begin(&json!({ "attachments": [] })).await?.is_err_and(|problem| has(&problem, "NOT_PERMITTED")))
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

    pub async fn begin(&self, body: &Value) -> Result<Reply> {
        self.post(&["requests", &self.id, "begin"], body).await
    }

    pub async fn extend(&self, permit: &Value) -> Result<Reply> {
        self.post(&["attempts", &text(&permit["attempt"]), "extend"], &json!({})).await
    }

    pub async fn report(&self, permit: &Value, report: &Value) -> Result<Value> {
        self.post(&["attempts", &text(&permit["attempt"]), "report"], report).await?.map_err(refusal)
    }

    /// It only tidies up, so it sits out no outage.
    pub async fn cancel(&self, reason: &str) -> Result<Reply> {
        let (path, body) = (["requests", &self.id, "cancel"], json!({ "reason": reason }));
        timeout(GRACE, self.post(&path, &body)).await.context("no reply from the server")?
    }

    /// Under a key, so that a lost reply loses nothing.
    async fn post(&self, path: &[&str], body: &Value) -> Result<Reply> {
        self.persist(self.server.post(path, body)?.header("Idempotency-Key", paraf_engine::random_secret())).await
    }

    async fn persist(&self, call: RequestBuilder) -> Result<Reply> {
        let mut away_since = None;
        let tries = async {
            loop {
                let cause = match self.server.send(call.try_clone().expect("its body is no stream")).await {
                    Ok(Err(problem)) if problem["status"] == 503 => refusal(problem),
                    Ok(reply) => return Ok(reply),
                    Err(error) => error,
                };
                let since = away_since.get_or_insert_with(|| {
                    eprintln!("Trying again: {cause}");
                    Instant::now()
                });
                if since.elapsed() > OUTAGE {
                    return Err(cause);
                }
                sleep(PAUSE).await;
            }
        };
        with_grace(&self.signals, tries).await
    }
}

async fn with_grace(signals: &Signals, call: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let grace = async {
        signals.any().await;
        sleep(GRACE).await;
    };
    tokio::select! {
        reply = call => reply,
        () = grace => bail!("interrupted, with no reply from the server"),
    }
}

pub fn has(problem: &Value, code: &str) -> bool {
    problem["reasons"].as_array().into_iter().flatten().any(|reason| reason["code"] == code)
}

pub fn refusal(problem: Value) -> anyhow::Error {
    anyhow!("{}: {}", text(&problem["code"]), text(&problem["detail"]))
}

/// Safe to print on a terminal.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace(char::is_control, " ")
}
