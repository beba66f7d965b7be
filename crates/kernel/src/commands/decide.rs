//! Deciding on a request, taking a decision back, and answering for a service.

use paraf_expr::Name;
use paraf_model::approval::event;
use serde::Serialize;
use serde_json::json;

use super::Attachment;
use super::standing::{Intent, Standing};
use crate::approval::{Acting, Evidence, Panel, RequestView, SeatKind, State, Verdict};
use crate::audit::AuditEvent;
use crate::{Code, Command, Decided, Error, Id, Stop, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct Decide {
    pub task: Id,
    /// The revision that the decider saw.
    pub revision: u64,
    pub verdict: Verdict,
    /// For a delegate or substitute who is a candidate too, or who stands in for several.
    pub on_behalf_of: Option<Name>,
    /// Needed to reject or to request a change.
    pub reason: Option<String>,
    pub reason_code: Option<Name>,
    /// They are hashed into the evidence.
    pub attachments: Vec<Attachment>,
}

/// Voids the caller's own decision, while the request is pending and nobody has acted after them.
#[derive(Clone, Debug, Serialize)]
pub struct TakeBack {
    pub task: Id,
    pub reason: Option<String>,
}

/// Settles a service step. The task's id is what ties the answer to one revision and one attempt.
#[derive(Clone, Debug, Serialize)]
pub struct CallBack {
    pub task: Id,
    pub revision: Option<u64>,
    pub event: Name,
    pub result: Option<serde_json::Value>,
}

impl Command for Decide {
    type Reply = RequestView;

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        super::optional_name("the reason code", self.reason_code.as_ref())?;
        super::optional_name("the user who is acted for", self.on_behalf_of.as_ref())?;
        let (task, verdict, comment) = (self.task, self.verdict, super::optional_reason(self.reason.as_deref())?);
        let intent = Intent::to(Some(verdict), self.revision, self.on_behalf_of.as_ref());
        let mut standing = Standing::to_approve(tx, task, intent)?;
        if comment.is_none() && matches!(verdict, Verdict::Reject | Verdict::RequestChange) {
            standing.reasons.push(Code::ReasonRequired.reason("a rejection or change request needs a reason"));
        }
        let mut evidence = standing.evidence(tx, intent, comment)?;
        evidence.reason_code.clone_from(&self.reason_code);
        let Standing { request, step, mut reasons, .. } = standing;
        // Only an approval waits for the business system, and only one that would otherwise count.
        let asks = verdict == Verdict::Approve && reasons.is_empty();
        let occasion = || json!({ "before": "decision", "step": step, "actor": evidence.actor, "onBehalfOf": evidence.on_behalf_of });
        let objection = if asks { tx.objection(request, &occasion())? } else { None };
        reasons.extend(objection.iter().map(|objection| objection.reason.clone()));
        if let Some(refusal) = objection.map(|it| it.refusal()).or_else(|| Error::from_reasons(reasons.clone())) {
            tx.note(request, AuditEvent::DecisionRefused { task, step, verdict, reasons, evidence });
            return Err(Stop::Refuse(refusal));
        }
        tx.require_room_for_evidence(request, self.attachments.len())?;
        evidence.attachments =
            self.attachments.iter().map(|file| file.seal(tx, task.root)).collect::<Result<_, _>>()?;
        tx.refresh(task)?;
        let others = self.other_seats(tx, &evidence)?;
        for (task, evidence) in [(task, evidence)].into_iter().chain(others) {
            tx.note(request, AuditEvent::DecisionRecorded { task, step: step.clone(), verdict, evidence });
            if let Some((outcome, tally)) = Panel::of(tx, task)?.settled_by(verdict) {
                tx.note(request, AuditEvent::TaskSettled { task, step: step.clone(), outcome: outcome.into(), tally });
            }
        }
        tx.advance(request)?;
        tx.view(request)
    }
}

impl Decide {
    /// Nobody decides twice on a request, so one approval signs for every value of the step that is the holder's.
    fn other_seats(&self, tx: &Tx<'_>, evidence: &Evidence) -> Decided<Vec<(Id, Box<Evidence>)>> {
        let (_, step, own) = tx.seat(self.task)?;
        let is_value = |kind: &SeatKind| self.verdict == Verdict::Approve && matches!(kind, SeatKind::Value(_));
        let acting = Acting::For(evidence.on_behalf_of.as_ref().unwrap_or(&evidence.actor));
        let mut signed = Vec::new();
        for seat in
            step.seats.iter().filter(|seat| seat.task != own.task && is_value(&seat.kind) && is_value(&own.kind))
        {
            let intent = Intent { revision: None, acting, verdict: Some(self.verdict) };
            let Standing { task, authority, reasons, .. } = Standing::of(tx, self.task.root.with(seat.task), intent)?;
            if reasons.iter().all(|reason| reason.code == Code::WorkloadLimit) {
                signed.push((task, Box::new(Evidence { authority, ..evidence.clone() })));
            }
        }
        Ok(signed)
    }
}

impl Command for TakeBack {
    type Reply = RequestView;

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        tx.catch_up(self.task.root)?;
        let (user, (request, step, _)) = (tx.access.signed_in()?, tx.seat(self.task)?);
        let own = step.standing().filter(|(_, decision)| user.active && decision.by == user.id);
        let tasks: Vec<_> = own.map(|(seat, _)| self.task.root.with(seat.task)).collect();
        if tasks.is_empty() {
            return Err(Code::NotPermitted
                .because(format!("{} has no standing decision at this step", user.id))
                .into());
        }
        if request.state != State::Pending || request.last_decider.as_ref() != Some(&user.id) {
            let why = "a decision can be taken back only while the request is pending and nobody has acted after it";
            return Err(Code::IllegalTransition.because(why).into());
        }
        let (id, step) = (self.task.root.with(request.n), step.key.clone());
        let comment = tx.optional_comment(id, self.reason.as_deref())?;
        for task in tasks {
            tx.note(id, AuditEvent::DecisionTakenBack { task, step: step.clone(), by: user.id.clone(), comment });
        }
        tx.advance(id)?;
        tx.view(id)
    }
}

impl Command for CallBack {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (task, by) = (self.task, tx.access.signed_in()?.id.clone());
        tx.catch_up(task.root)?;
        let mut standing = Standing::of(tx, task, Intent { revision: self.revision, ..Intent::ANY })?;
        let (request, _, seat) = tx.seat(task)?;
        if seat.kind != SeatKind::Service || standing.reasons.iter().any(|reason| reason.code == Code::NotACandidate) {
            standing.reasons.insert(0, Code::NotPermitted.reason("only a service step's executors call back"));
        }
        let Standing { request: id, step, .. } = standing.granted()?;
        let definition = tx.definition(request.submission.definition)?;
        let events = definition.node(&step)?.outgoing.iter().filter_map(|&flow| definition.graph[flow].on.as_deref());
        let mut answers: Vec<_> = events.filter(|on| !on.starts_with('$') && *on != event::TIMEOUT).collect();
        if definition.node(&step)?.parent.is_some() {
            answers = vec![event::APPROVE, event::REJECT, event::REQUEST_CHANGE];
        }
        if !answers.contains(&self.event.as_str()) {
            let expected = format!("the step {step} takes the events {}", answers.join(", "));
            return Err(Code::InvalidRequest.because(expected).into());
        }
        let result = self.result.as_ref().map(|result| tx.seal(task.root, result.to_string().as_bytes(), true));
        tx.note(id, AuditEvent::ServiceAnswered { task, step: step.clone(), by, result });
        tx.note(id, AuditEvent::TaskSettled { task, step, outcome: self.event.clone(), tally: None });
        tx.advance(id)?;
        tx.view(id)
    }
}
