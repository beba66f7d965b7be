//! Actions that play the site which an `http-connector` calls.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use paraf_engine::process::{Variables, Wait, Work};
use paraf_engine::{Caller, Error, SiteAnswer, Value};
use serde_json::Value as Json;

use super::actions::Act;
use super::instance::Open;
use super::values::{self, Written};
use super::work::Kind;
use crate::scenario::fields::show;
use crate::scenario::outcome::Outcome;

const REQUEST: Kind = ("request", is_request);

pub fn is_request(wait: &Wait) -> bool {
    wait.job().is_some_and(|job| matches!(job.work, Work::Request { .. }))
}

impl Act<'_, '_> {
    pub async fn respond(&mut self) -> Outcome {
        let open = self.pick(REQUEST).await?;
        let text = |body: Json| body.as_str().map_or_else(|| body.to_string(), str::to_owned);
        let answer = SiteAnswer {
            status: self.fields.optional("status")?.unwrap_or(200),
            headers: self.variables("headers")?,
            body: self.fields.optional("body")?.map(text).unwrap_or_default(),
        };
        Ok(self.exchange(&open, Ok(answer)).await?.0)
    }

    /// The job's failure is what the step asks for, unless it came before the site was called.
    pub async fn fail_request(&mut self, open: &Open) -> Outcome {
        let reason = self.fields.optional("reason")?.unwrap_or_else(|| "no answer".to_owned());
        let (outcome, was_called) = self.exchange(open, Err(reason)).await?;
        Ok(if was_called { Ok(()) } else { outcome })
    }

    /// Runs the job, and says how that went and whether it came to a request.
    async fn exchange(&mut self, open: &Open, answer: Result<SiteAnswer, String>) -> Result<(Result<(), Error>, bool)> {
        let expected: Option<Written> = self.fields.optional("request")?;
        self.fields.finish()?;
        ensure!(self.user.is_none(), "a site is no user; leave `as` out");
        let (engine, zone) = (&self.world.engine, &self.world.file.zone);
        let due = open.wait.job().expect("a request is a job").due;
        ensure!(!open.wait.is_exhausted(), "the request has no retries left; `retry` it first");
        ensure!(
            due <= engine.store().now(),
            "the request is not made before {}; `wait` first",
            values::local(due, zone)
        );
        let sent = Arc::new(OnceLock::<Variables>::new());
        let seen = sent.clone();
        engine.simulate_sites(move |inputs| {
            seen.get_or_init(|| inputs.clone());
            answer.clone()
        });
        let outcome = engine.execute_job(&Caller::System, open.id).await;
        if let Some(expected) = expected {
            let mut inputs = sent.get().context("no request was made")?.clone();
            // Models mostly write a JSON payload as text.
            if let (Some(Json::Object(_) | Json::Array(_)), Some(Value::String(text))) =
                (expected.get("payload"), inputs.get("payload"))
            {
                inputs.insert("payload".into(), Value::Json(text.as_str().into()));
            }
            let (holds, found) = values::compare(&expected, &inputs, zone)?;
            ensure!(holds, "expected request: {}\nfound    request: {}", show(&expected.into()), show(&found.into()));
        }
        Ok((outcome, sent.get().is_some()))
    }
}
