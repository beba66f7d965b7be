//! The engine and clock of one scenario, and the steps that set them up.

use anyhow::{Context, Result, anyhow, bail, ensure};
use paraf_engine::commands::{Bootstrap, Deploy, FindRequest, MergeDirectory, ReadRequest, RequestDetail};
use paraf_engine::model::timer::{Schedule, TimerKind};
use paraf_engine::model::yaml;
use paraf_engine::{Caller, Clock, Code, Engine, Error, File, Name, Store, Time, TimeZone};
use serde_json::Value;

use super::fields::{Fields, typed};
use super::file::ScenarioFile;
use super::{actions, expect};
use crate::files;

/// How often one `wait` or `at` may stop to run jobs.
const MOST_STOPS: usize = 10_000;

pub struct World<'a> {
    pub file: &'a ScenarioFile,
    pub engine: Engine,
    clock: Clock,
    /// The type and id of the document that was submitted last.
    pub document: Option<(Name, Name)>,
}

impl<'a> World<'a> {
    pub async fn new(file: &'a ScenarioFile, store: Store, clock: Clock) -> Result<Self> {
        let engine = Engine::new(store, TimeZone::UTC);
        // A directory needs an administrator. Nobody signs in here, so it gets a hash that no password matches.
        engine.execute(&Caller::System, Bootstrap { password_hash: "!".into() }).await?;
        Ok(Self { file, engine, clock, document: None })
    }

    pub async fn take(&mut self, step: &Value) -> Result<()> {
        self.engine.run_due_jobs().await?;
        let mut fields = Fields::of(step)?;
        if fields.has("as") {
            return actions::perform(self, fields).await;
        }
        let kind = ["expect", "org", "deploy", "wait", "at"].into_iter().find(|kind| fields.has(kind));
        let kind = kind.context("a step needs one of the keys as, expect, org, deploy, wait and at")?;
        let value: Value = fields.required(kind)?;
        fields.finish()?;
        match kind {
            "expect" => expect::check(self, &value).await,
            "org" => self.merge_directory(&value).await,
            "deploy" => self.deploy(&typed::<Vec<String>>(kind, &value)?).await,
            "wait" => self.wait(&typed::<String>(kind, &value)?).await,
            _ => self.advance_to(typed(kind, &value)?).await,
        }
    }

    /// The last document's request for a revision, by default its latest.
    pub async fn request(&self, revision: Option<u64>) -> Result<RequestDetail> {
        let missing = || format!("revision {} has not been submitted", revision.unwrap_or_default());
        self.find_request(revision).await?.with_context(missing)
    }

    pub async fn find_request(&self, revision: Option<u64>) -> Result<Option<RequestDetail>> {
        let (document_type, document_id) = self.document.clone().context("no document has been submitted yet")?;
        match self.engine.execute(&Caller::System, FindRequest { document_type, document_id, revision }).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => Ok(Some(self.engine.execute(&Caller::System, ReadRequest { request: found? }).await?)),
        }
    }

    /// From a file's name, or from entries that are written in place.
    async fn merge_directory(&self, org: &Value) -> Result<()> {
        let merge: MergeDirectory = match org.as_str() {
            Some(name) => yaml::read(&files::source(&self.file.beside(name))?).map_err(anyhow::Error::msg)?,
            None => typed("org", org)?,
        };
        self.engine.execute(&Caller::System, merge).await.map(drop).map_err(refused)
    }

    async fn deploy(&self, names: &[String]) -> Result<()> {
        let read = |name: &String| Ok(File::new(name, files::read(&self.file.beside(name))?));
        let files = names.iter().map(read).collect::<Result<_>>()?;
        self.engine.deploy(&Caller::System, None, Deploy::default(), files).await.map(drop).map_err(refused)
    }

    async fn wait(&self, duration: &str) -> Result<()> {
        self.advance_to(Schedule::start(TimerKind::Duration, duration, self.clock.now(), &TimeZone::UTC)?.due).await
    }

    /// Stops at each job's own time on the way.
    async fn advance_to(&self, target: Time) -> Result<()> {
        ensure!(target >= self.clock.now(), "time cannot go back; it is already {}", self.clock.now());
        for _ in 0..MOST_STOPS {
            let next = self.engine.next_job_time().await?.filter(|&next| next <= target);
            self.clock.set(next.unwrap_or(target).max(self.clock.now()));
            if next.is_none() {
                return Ok(());
            }
            self.engine.run_due_jobs().await?;
        }
        bail!("jobs fall due {MOST_STOPS} times or more on the way; move the clock in smaller steps")
    }
}

/// The codes of all of an error's reasons.
pub fn codes(error: &Error) -> Vec<String> {
    let mut codes: Vec<_> = error.reasons.iter().map(|reason| reason.code).collect();
    codes.insert(0, error.code);
    codes.dedup();
    codes.iter().map(Code::to_string).collect()
}

pub fn refused(error: Error) -> anyhow::Error {
    anyhow!("refused with {}: {error}", codes(&error).join(", "))
}
