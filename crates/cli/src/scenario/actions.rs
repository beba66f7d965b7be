//! What users do to a request for approval, and to their delegations.

use anyhow::{Context, Result, bail, ensure};
use paraf_engine::approval::{RequestView, SeatKind, Verdict};
use paraf_engine::commands::*;

use paraf_engine::{Caller, Id, Name};
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::file::Submission;
use super::outcome::{Outcome, Wanted};
use super::world::World;
use super::{cases, execution};

#[rustfmt::skip]
const ACTIONS: [&str; 26] = [
    "submit", "cancel", "claim", "release", "approve", "reject", "request-change", "abstain", "take-back", "ask",
    "answer", "send-back", "escalate", "add-signer", "callback", "reassign", "retry-service", "fail-service",
    "attach-evidence", "reopen", "move-to-current-version", "confirm-correction", "decline-correction", "delegate",
    "approve-delegation", "revoke-delegation",
];

pub struct Act<'w, 'f> {
    pub world: &'w mut World<'f>,
    pub name: &'static str,
    pub user: Name,
    key: Option<String>,
    pub fields: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Terms {
    to: Name,
    from: Option<String>,
    until: Option<String>,
    scope: Option<Name>,
    definitions: Vec<Name>,
    actions: Vec<Verdict>,
    limit: Option<paraf_engine::catalog::Money>,
}

pub async fn perform(world: &mut World<'_>, mut fields: Fields) -> Result<()> {
    let names = [&ACTIONS[..], &execution::ACTIONS, &cases::ACTIONS].concat();
    let name = names.iter().copied().find(|name| fields.has(name)).with_context(|| {
        let (here, there) = (names.join(", "), super::process::action_names());
        format!("the step has no known action; the actions are {here} on a request or a case, and {there} on a process")
    })?;
    let (user, wanted) = (fields.required("as")?, Wanted::of(&mut fields)?);
    let mut act = Act { world, name, user, key: fields.optional("key")?, fields };
    wanted.judge(match name {
        "submit" => act.submit().await?,
        "open-case" => act.open_case().await?,
        "case" => act.on_case().await?,
        _ if execution::ACTIONS.contains(&name) => act.on_execution().await?,
        "delegate" | "approve-delegation" | "revoke-delegation" => act.on_delegation().await?,
        "cancel"
        | "attach-evidence"
        | "reopen"
        | "move-to-current-version"
        | "confirm-correction"
        | "decline-correction" => act.on_request().await?,
        _ => act.on_task().await?,
    })
}

impl Act<'_, '_> {
    async fn submit(&mut self) -> Outcome {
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
            attachments: given.attachments.into_iter().flatten().map(attachment).collect(),
            brief: given.proposal,
            created_by: given.created_by,
            editors: given.editors.unwrap_or_default(),
            correlation_id: None,
        };
        Ok(self.reply_to(submit).await?.map(|submitted| {
            let submission = submitted.request.submission;
            self.world.document = Some((submission.document_type, submission.document_id));
            self.world.case = None;
        }))
    }

    async fn on_task(&mut self) -> Outcome {
        let named = self.fields.optional("revision")?;
        // An action carries its revision, so the engine can refuse one that was never submitted.
        let request = match self.world.find_request(named).await? {
            Some(found) => found,
            None => self.world.request(None).await?,
        };
        let (revision, on_behalf_of) =
            (named.unwrap_or(request.request.submission.revision), self.fields.optional("for")?);
        let (task, reason) = (self.task_in(&request)?, self.fields.optional::<String>("reason")?);
        let decide = |verdict| Decide {
            task,
            revision,
            verdict,
            on_behalf_of: Option::clone(&on_behalf_of),
            reason: reason.clone(),
            reason_code: None,
            attachments: Vec::new(),
        };
        let intervene = |intervention| Intervene {
            task,
            revision,
            intervention,
            on_behalf_of: on_behalf_of.clone(),
            reason: reason.clone(),
        };
        match self.name {
            "approve" => self.send(decide(Verdict::Approve)).await,
            "reject" => self.send(decide(Verdict::Reject)).await,
            "request-change" => self.send(decide(Verdict::RequestChange)).await,
            "abstain" => self.send(decide(Verdict::Abstain)).await,
            "ask" => self.send(intervene(Intervention::Ask)).await,
            "escalate" => self.send(intervene(Intervention::Escalate)).await,
            "send-back" | "add-signer" => {
                let to = self.fields.required("to")?;
                let how =
                    if self.name == "send-back" { Intervention::SendBack(to) } else { Intervention::AddSigner(to) };
                self.send(intervene(how)).await
            }
            other if on_behalf_of.is_some() => bail!("`{other}` takes no `for`"),
            "claim" => self.send(ClaimTask { task, user: None }).await,
            "release" => self.send(ReleaseTask { task }).await,
            "take-back" => self.send(TakeBack { task, reason }).await,
            "answer" => self.send(Answer { task, answer: reason }).await,
            "callback" => {
                let (event, result) = (self.fields.required("event")?, self.fields.optional("result")?);
                self.send(CallBack { task, revision: named, event, result }).await
            }
            "reassign" => {
                let (from, to) = (self.fields.optional("from")?, self.fields.required("to")?);
                self.send(Reassign { task, from, to, reason }).await
            }
            other => self.send(RepairService { task, retry: other == "retry-service", reason }).await,
        }
    }

    async fn on_request(&mut self) -> Outcome {
        let RequestView { id: request, proposal, .. } =
            self.world.request(self.fields.optional("revision")?).await?.request;
        let reason = self.fields.optional("reason")?;
        if !matches!(self.name, "reopen" | "attach-evidence") {
            self.fields.nothing(self.name)?;
        }
        match self.name {
            "reopen" => {
                let correction = Correction::Reopen(self.fields.required(self.name)?);
                self.send(ProposeCorrection { request, correction, reason }).await
            }
            "attach-evidence" => {
                let attachment = attachment((self.fields.required(self.name)?, String::new()));
                self.send(AttachEvidence { request, attachment, reason }).await
            }

            "cancel" => {
                let duplicate_of = match self.fields.optional("duplicateOf")? {
                    Some(id) => Some(self.world.request_for(id).await?),
                    None => None,
                };
                self.send(CancelRequest { request, duplicate_of, reason }).await
            }
            "move-to-current-version" => {
                self.send(ProposeCorrection { request, correction: Correction::MoveToCurrentVersion, reason }).await
            }
            // Without a proposal the id names none, so that it is the engine that refuses.
            name => {
                let correction = proposal.map_or(request, |proposal| proposal.id);
                self.send(SettleCorrection { correction, confirm: name == "confirm-correction", reason }).await
            }
        }
    }

    /// Approving and revoking are for the delegation that was given last.
    async fn on_delegation(&mut self) -> Outcome {
        let Terms { to, from, until, scope, definitions, actions, limit } = self.fields.required(self.name)?;
        if self.name != "delegate" {
            ensure!(to.is_empty(), "write `{}: {{}}`; it is for the delegation that was given last", self.name);
            let id = self.world.delegation.clone().context("no delegation has been given yet")?;
            return match self.name {
                "approve-delegation" => self.send(ApproveDelegation { id }).await,
                _ => self.send(RevokeDelegation { id }).await,
            };
        }
        let (from, until, reason) = (self.world.time(from)?, self.world.time(until)?, self.fields.optional("reason")?);
        let given = self.reply_to(Delegate { to, from, until, scope, definitions, actions, limit, reason }).await?;
        Ok(given.map(|delegation| self.world.delegation = Some(delegation.id)))
    }

    /// A task of the step that the action names: the seat that `seat` names, or else the one that concerns the user
    /// most. It may be closed, so that it is the engine that refuses.
    fn task_in(&mut self, detail: &RequestDetail) -> Result<Id> {
        let (key, named): (String, _) = (self.fields.required(self.name)?, self.fields.code("seat")?);
        let (request, user) = (&detail.request, &self.user);
        let step = request.steps.iter().rfind(|step| step.key == key).with_context(|| {
            let opened: Vec<_> = request.steps.iter().map(|step| step.key.as_str()).collect();
            let revision = request.submission.revision;
            format!("revision {revision} has no task for the step {key}; it has opened [{}]", opened.join(", "))
        })?;
        let is_named = |kind: &SeatKind| match kind {
            SeatKind::Value(name) | SeatKind::Signer(name) => named.as_ref().is_none_or(|named| named == name),
            SeatKind::Main | SeatKind::Service => named.is_none(),
        };
        let seat = step.seats.iter().filter(|view| is_named(&view.seat.kind)).min_by_key(|view| {
            let may_decide = detail.deciders.get(&view.task).is_some_and(|deciders| deciders.contains(user));
            (!may_decide, !view.open, view.seat.block.is_none())
        });
        Ok(seat.with_context(|| format!("the step {key} has no such seat"))?.task)
    }

    pub async fn send<C: Repeatable>(&self, command: C) -> Outcome {
        Ok(self.reply_to(command).await?.map(drop))
    }

    pub async fn reply_to<C: Repeatable>(&self, command: C) -> Outcome<C::Reply> {
        self.fields.finish()?;
        let replied = self.world.engine.execute_once(&Caller::user(&self.user), self.key.as_deref(), command).await;
        Ok(replied.map(|replied| replied.reply))
    }
}

pub fn attachment((name, text): (Name, String)) -> Attachment {
    Attachment::stored(Label { name, ..Label::default() }, text.as_bytes().into())
}
