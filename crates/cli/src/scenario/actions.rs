//! What users do to a request for approval.

use anyhow::{Context, Result, bail};
use paraf_engine::approval::{RequestView, Verdict};
use paraf_engine::commands::{CancelRequest, ClaimTask, Decide, ReleaseTask, Repeatable, Submit};
use paraf_engine::{Caller, Id};
use serde_json::Value;

use super::fields::Fields;
use super::file::Submission;
use super::outcome::{Outcome, Wanted};
use super::world::World;

#[derive(Clone, Copy)]
enum Action {
    Submit,
    Claim,
    Release,
    Decide(Verdict),
    Cancel,
}

/// A new action takes a row here, an arm in [`perform`] and a method of [`Act`].
const ACTIONS: [(&str, Action); 7] = [
    ("submit", Action::Submit),
    ("claim", Action::Claim),
    ("release", Action::Release),
    ("approve", Action::Decide(Verdict::Approve)),
    ("reject", Action::Decide(Verdict::Reject)),
    ("request-change", Action::Decide(Verdict::RequestChange)),
    ("cancel", Action::Cancel),
];

/// Parts of the scenario format that the engine cannot do yet.
const PLANNED_ACTIONS: [&str; 15] = [
    "abstain",
    "add-signer",
    "answer",
    "ask",
    "begin",
    "callback",
    "confirm-correction",
    "delegate",
    "escalate",
    "reassign",
    "reconcile",
    "reopen",
    "report",
    "send-back",
    "take-back",
];
const PLANNED_OPTIONS: [&str; 1] = ["for"];

struct Act<'w, 'f> {
    world: &'w mut World<'f>,
    name: &'static str,
    caller: Caller,
    key: Option<String>,
    fields: Fields,
}

pub async fn perform(world: &mut World<'_>, mut fields: Fields) -> Result<()> {
    fields.refuse_planned("action", &PLANNED_ACTIONS)?;
    fields.refuse_planned("option", &PLANNED_OPTIONS)?;
    let (name, action) = ACTIONS.into_iter().find(|(name, _)| fields.has(name)).with_context(|| {
        let (here, there) = (ACTIONS.map(|(name, _)| name).join(", "), super::process::action_names());
        format!("the step has no known action; the actions are {here} on a request, and {there} on a process")
    })?;
    let caller = Caller::user(&fields.required::<String>("as")?);
    let wanted = Wanted::of(&mut fields)?;
    let act = Act { world, name, caller, key: fields.optional("key")?, fields };
    let outcome = match action {
        Action::Submit => act.submit().await,
        Action::Claim => act.on_task(|task| ClaimTask { task, user: None }).await,
        Action::Release => act.on_task(|task| ReleaseTask { task }).await,
        Action::Decide(verdict) => act.decide(verdict).await,
        Action::Cancel => act.cancel().await,
    };
    wanted.judge(outcome?)
}

impl Act<'_, '_> {
    async fn submit(mut self) -> Outcome {
        let mut given: Submission = self.fields.required(self.name)?;
        if given.revision.is_none() {
            given.revision = self.fields.optional("revision")?;
        }
        let given = given.over(self.world.file.defaults());
        let submit = Submit {
            definition: given.definition.context("give `definition` in `submit` or in `defaults`")?,
            document_id: given.id.context("give `id` in `submit` or in `defaults`")?,
            revision: given.revision.unwrap_or(1),
            document: Value::Object(given.document),
            created_by: given.created_by,
            editors: given.editors.unwrap_or_default(),
            correlation_id: None,
        };
        Ok(self.send(submit).await?.map(|submitted| {
            let submission = submitted.request.submission;
            self.world.document = Some((submission.document_type, submission.document_id));
        }))
    }

    async fn on_task<C: Repeatable>(mut self, command: impl Fn(Id) -> C) -> Outcome {
        let request = self.world.request(self.fields.optional("revision")?).await?.request;
        let task = self.task_in(&request)?;
        Ok(self.send(command(task)).await?.map(drop))
    }

    async fn decide(mut self, verdict: Verdict) -> Outcome {
        let named = self.fields.optional("revision")?;
        // A decision carries its revision, so the engine can refuse one that was never submitted.
        let request = match self.world.find_request(named).await? {
            Some(found) => found.request,
            None => self.world.request(None).await?.request,
        };
        let decide = Decide {
            task: self.task_in(&request)?,
            revision: named.unwrap_or(request.submission.revision),
            verdict,
            reason: self.fields.optional("reason")?,
            reason_code: None,
        };
        Ok(self.send(decide).await?.map(drop))
    }

    async fn cancel(mut self) -> Outcome {
        if self.fields.required::<Value>(self.name)?.as_object().is_none_or(|options| !options.is_empty()) {
            bail!("write `cancel: {{}}`, with `reason` beside it");
        }
        let request = self.world.request(self.fields.optional("revision")?).await?.request.id;
        let cancel = CancelRequest { request, reason: self.fields.optional("reason")? };
        Ok(self.send(cancel).await?.map(drop))
    }

    /// The newest task of the step that the action names, open or closed, so that it is the engine that refuses.
    fn task_in(&mut self, request: &RequestView) -> Result<Id> {
        let step: String = self.fields.required(self.name)?;
        request.steps.iter().rfind(|opened| opened.step.key == step).map(|opened| opened.task).with_context(|| {
            let opened: Vec<_> = request.steps.iter().map(|opened| opened.step.key.as_str()).collect();
            let revision = request.submission.revision;
            format!("revision {revision} has no task for the step {step}; it has opened [{}]", opened.join(", "))
        })
    }

    async fn send<C: Repeatable>(&self, command: C) -> Outcome<C::Reply> {
        self.fields.finish()?;
        let replied = self.world.engine.execute_once(&self.caller, self.key.as_deref(), command).await;
        Ok(replied.map(|replied| replied.reply))
    }
}
