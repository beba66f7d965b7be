//! The engine and clock of one scenario, and the steps that set them up.

use anyhow::{Context, Result, bail, ensure};
use paraf_engine::commands::{Bootstrap, Deploy, FindRequest, MergeDirectory, ReadRequest, RequestDetail};
use paraf_engine::model::timer::{self, Schedule, TimerKind};
use paraf_engine::model::yaml;
use paraf_engine::rows::RequestRow;
use paraf_engine::{Caller, Clock, Code, Engine, File, Id, Name, Query, Store, Time};
use serde_json::Value;

use super::business_system::BusinessSystem;
use super::fields::{Fields, typed};
use super::file::ScenarioFile;
use super::outcome::refused;
use super::{actions, cases, expect, process};
use crate::files;

/// How many jobs one step may run. A model can loop through jobs for ever.
const MOST_JOBS: usize = 10_000;

pub struct World<'a> {
    pub file: &'a ScenarioFile,
    pub engine: Engine,
    clock: Clock,
    /// The type and id of the document that was submitted last.
    pub document: Option<(Name, Name)>,
    /// The process instance that a step started last.
    pub instance: Option<Id>,
    /// The id of the delegation that was given last.
    pub delegation: Option<Name>,
    pub case: Option<Id>,
    /// Each with whoever began it.
    pub attempts: Vec<(Name, Id)>,
}

impl<'a> World<'a> {
    pub async fn new(file: &'a ScenarioFile, store: Store, clock: Clock) -> Result<Self> {
        let engine = Engine::new(store, file.zone.clone());
        engine.simulate_sites(|_| Err("no step has answered".to_owned()));
        BusinessSystem::default().answer_for(&engine);
        // A directory needs an administrator. Nobody signs in here, so it gets a hash that no password matches.
        engine.execute(&Caller::System, Bootstrap { password_hash: "!".into() }).await?;
        Ok(Self {
            file,
            engine,
            clock,
            document: None,
            instance: None,
            delegation: None,
            case: None,
            attempts: Vec::new(),
        })
    }

    pub async fn take(&mut self, step: &Value) -> Result<()> {
        self.advance_to(self.clock.now()).await?;
        let mut fields = Fields::of(step)?;
        if let Some(action) = process::action_in(self, &fields) {
            return process::perform(self, action, fields).await;
        }
        if fields.has("as") {
            return actions::perform(self, fields).await;
        }
        let kind = ["expect", "org", "deploy", "wait", "at", "document", "businessSystem"]
            .into_iter()
            .find(|kind| fields.has(kind));
        let kind = kind.with_context(|| {
            format!(
                "a step needs one of the keys as, expect, org, deploy, wait, at, document, businessSystem, {}",
                process::action_names()
            )
        })?;
        let value: Value = fields.required(kind)?;
        fields.finish()?;
        match kind {
            "expect" => self.expect(Fields::of(&value)?).await,
            "org" => self.merge_directory(&value).await,
            "deploy" => self.deploy(&typed::<Vec<String>>(kind, &value)?).await,
            "document" => {
                self.document = Some(self.newest_document(Some(typed(kind, &value)?)).await?);
                Ok(())
            }
            "businessSystem" => typed::<BusinessSystem>(kind, &value).map(|system| system.answer_for(&self.engine)),
            "wait" => self.advance_to(self.after(&typed::<String>(kind, &value)?)?).await,
            _ => self.advance_to(timer::date(&typed::<String>(kind, &value)?, &self.file.zone)?).await,
        }
    }

    /// The time that a duration from now ends at.
    pub fn after(&self, duration: &str) -> Result<Time> {
        Ok(Schedule::start(TimerKind::Duration, duration, self.clock.now(), &self.file.zone)?.due)
    }

    async fn expect(&self, mut fields: Fields) -> Result<()> {
        if fields.has("case") {
            let of_case = Fields::of(&fields.required("case")?)?;
            fields.finish()?;
            return cases::check(self, of_case).await;
        }
        if fields.has("inbox") {
            let inboxes = fields.required("inbox")?;
            fields.finish()?;
            return cases::check_inboxes(self, inboxes).await;
        }
        let of_request = self.document.is_some() || fields.has_any(&expect::KEYS);
        if of_request && !fields.has_any(&process::EXPECTATIONS) {
            expect::check(self, fields).await
        } else {
            process::check(self, fields).await
        }
    }

    /// The last document's request for a revision, by default its latest.
    pub async fn request(&self, revision: Option<u64>) -> Result<RequestDetail> {
        let missing = || format!("revision {} has not been submitted", revision.unwrap_or_default());
        self.find_request(revision).await?.with_context(missing)
    }

    /// The latest request for another document of the last one's type.
    pub async fn request_for(&self, document_id: Name) -> Result<Id> {
        let (document_type, _) = self.current_document().await?;
        Ok(self.engine.execute(&Caller::System, FindRequest { document_type, document_id, revision: None }).await?)
    }

    pub async fn find_request(&self, revision: Option<u64>) -> Result<Option<RequestDetail>> {
        let (document_type, document_id) = self.current_document().await?;
        match self.engine.execute(&Caller::System, FindRequest { document_type, document_id, revision }).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => Ok(Some(self.engine.execute(&Caller::System, ReadRequest { request: found? }).await?)),
        }
    }

    /// Unless a step has submitted or chosen one, it is the newest, which a governed task has submitted.
    async fn current_document(&self) -> Result<(Name, Name)> {
        match &self.document {
            Some(chosen) => Ok(chosen.clone()),
            None => self.newest_document(None).await,
        }
    }

    async fn newest_document(&self, id: Option<Name>) -> Result<(Name, Name)> {
        let named = id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
        let query = Query::all().and_some(id.map(|id| RequestRow::document_id().is(id)));
        let found = self.engine.store().select(query.then_by_key_descending().take(1)).await?.pop();
        let found: RequestRow = found.with_context(|| format!("no document{named} has been submitted yet"))?;
        Ok((found.document_type, found.document_id))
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

    /// Stops at each job's own time on the way.
    async fn advance_to(&self, target: Time) -> Result<()> {
        ensure!(target >= self.clock.now(), "time cannot go back; it is already {}", self.clock.now());
        for _ in 0..=MOST_JOBS {
            let next = self.engine.next_job_time().await?.filter(|&next| next <= target);
            self.clock.set(next.unwrap_or(target).max(self.clock.now()));
            if next.is_none() {
                return Ok(());
            }
            self.engine.run_due_job().await?;
        }
        bail!("more than {MOST_JOBS} jobs fall due; a model loops without end, or the clock must move in smaller steps")
    }
}
