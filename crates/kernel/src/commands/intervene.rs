//! What approvers can do with a task besides deciding it, and the requester's answer to their question.

use paraf_expr::Name;
use serde::Serialize;

use super::standing::{Intent, Standing, require_eligible};
use crate::approval::{Panel, RequestView, SeatKind, Verdict, Walk};
use crate::audit::AuditEvent;
use crate::{Code, Command, Decided, Error, Id, Tx, limits};

/// It is open to whoever may decide the task now.
#[derive(Clone, Debug, Serialize)]
pub struct Intervene {
    pub task: Id,
    /// The revision that the approver saw.
    pub revision: u64,
    pub intervention: Intervention,
    pub on_behalf_of: Option<Name>,
    /// Needed to ask and to send back.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Intervention {
    /// Puts a question to the requester, and stops the step's clock until it is answered.
    Ask,
    /// Voids the decisions from this earlier step on.
    SendBack(Name),
    /// Fires the next escalation now or, where there is none and no quorum, brings in the approver's manager.
    Escalate,
    /// Adds a seat for this person, who must approve too.
    AddSigner(Name),
}

#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    pub task: Id,
    pub answer: Option<String>,
}

impl Command for Intervene {
    type Reply = RequestView;

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let verdict = matches!(self.intervention, Intervention::SendBack(_)).then_some(Verdict::RequestChange);
        let intent = Intent::to(verdict, self.revision, self.on_behalf_of.as_ref());
        let standing = Standing::to_approve(tx, self.task, intent)?.granted()?;
        match &self.intervention {
            Intervention::Ask => self.ask(tx, &standing)?,
            Intervention::SendBack(to) => self.send_back(tx, &standing, intent, to)?,
            Intervention::Escalate => self.escalate(tx, &standing)?,
            Intervention::AddSigner(signer) => self.add_signer(tx, &standing, signer)?,
        }
        tx.advance(standing.request)?;
        tx.view(standing.request)
    }
}

impl Intervene {
    fn ask(&self, tx: &mut Tx<'_>, &Standing { task, request: id, ref step, .. }: &Standing) -> Decided<()> {
        let (by, comment) = (tx.access.signed_in()?.id.clone(), tx.comment(id, self.reason.as_deref())?);
        let (request, opened, _) = tx.seat(task)?;
        let worked_millis = tx.watch(id.root, request, opened)?.worked(tx.now).as_millis() as u64;
        tx.note(id, AuditEvent::QuestionAsked { task, step: step.clone(), by, worked_millis, comment });
        Ok(())
    }

    fn send_back(&self, tx: &mut Tx<'_>, standing: &Standing, intent: Intent<'_>, to: &Name) -> Decided<()> {
        let (task, id, step) = (standing.task, standing.request, standing.step.clone());
        let evidence = standing.evidence(tx, intent, Some(super::required_reason(self.reason.as_deref())?))?;
        let request = tx.request(id)?.1;
        let graph = tx.approval(request.submission.definition)?.0;
        let not_earlier = || Code::InvalidRequest.because(format!("'{to:.255}' is no step that led to {step}"));
        if !Walk::of(graph, request)?.can_return_to(graph, to) {
            return Err(not_earlier().into());
        }
        tx.note(id, AuditEvent::SentBack { task, step: step.clone(), to: to.clone(), evidence });
        tx.void_step(id, to)?;
        tx.advance(id)?;
        // It is still open if the other step lies in another branch.
        if tx.open_tasks(id)?.contains(&task) { Err(not_earlier().into()) } else { Ok(()) }
    }

    fn escalate(&self, tx: &mut Tx<'_>, standing: &Standing) -> Decided<()> {
        let (task, id, user) = (standing.task, standing.request, tx.access.signed_in()?);
        let (request, opened, seat) = tx.seat(task)?;
        let by_chain = !matches!(seat.kind, SeatKind::Signer(_)) && tx.watch(id.root, request, opened)?.can_escalate();
        let holder = standing.authority.as_ref().and_then(|authority| tx.access.home.user(&authority.holder));
        let manager = holder.and_then(|holder| holder.manager.clone()).filter(|to| !seat.appointed.contains(to));
        // A voter must not be able to supply the vote that is missing.
        let votes = Panel::of(tx, task)?.quorum().is_some();
        if !by_chain && (votes || manager.is_none()) {
            return Err(Code::IllegalTransition.because("there is nobody left to escalate this step to").into());
        }
        let (to, comment) = (manager.filter(|_| !by_chain), tx.optional_comment(id, self.reason.as_deref())?);
        let (step, by) = (standing.step.clone(), Some(user.id.clone()));
        tx.escalate(task, AuditEvent::TaskEscalated { task, step, by, to: to.clone(), comment })?;
        to.map_or(Ok(()), |manager| require_eligible(tx, task, &manager))
    }

    fn add_signer(&self, tx: &mut Tx<'_>, standing: &Standing, signer: &Name) -> Decided<()> {
        let (task, id, step) = (standing.task, standing.request, standing.step.clone());
        limits::name("the signer", signer)?;
        let (by, seats) = (tx.access.signed_in()?.id.clone(), &tx.seat(task)?.1.seats);
        let holder = standing.authority.as_ref().map(|authority| &authority.holder);
        let signs =
            seats.iter().any(|seat| matches!(seat.kind, SeatKind::Signer(_)) && seat.appointed.contains(signer));
        if *signer == by || holder == Some(signer) || signs {
            return Err(Code::InvalidRequest.because(format!("{signer} is already to sign this step")).into());
        }
        if seats.len() >= 2 * limits::SEATS {
            return Err(Code::TooLarge.because(format!("a step may have {} seats", 2 * limits::SEATS)).into());
        }
        let comment = tx.optional_comment(id, self.reason.as_deref())?;
        tx.note(id, AuditEvent::SignerAdded { task, step: step.clone(), by, signer: signer.clone(), comment });
        let main = task.root.with(tx.seat(task)?.1.n());
        let reachable =
            |tx: &Tx<'_>| Decided::Ok(Panel::of(tx, main)?.tally().is_none_or(|tally| tally.is_reachable()));
        let was_reachable = reachable(tx)?;
        let added = tx.open_seat(id, &step, SeatKind::Signer(signer.clone()))?;
        if was_reachable && !reachable(tx)? {
            let why = format!("the quorum needs the vote of {signer}, and a signer has none");
            return Err(Code::InvalidRequest.because(why).into());
        }
        require_eligible(tx, added, signer)
    }
}

impl Command for Answer {
    type Reply = RequestView;

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (task, user) = (self.task, tx.access.signed_in()?);
        tx.catch_up(task.root)?;
        let (request, opened, _) = tx.seat(task)?;
        let (id, step) = (task.root.with(request.n), opened.key.clone());
        if !user.active || !tx.request(id)?.0.is_maker(&user.id) {
            return Err(Code::NotPermitted.because("only a document's makers answer questions about it").into());
        }
        if !request.is_open(opened) {
            Standing::of_task(tx, task, None)?.granted()?;
        }
        if opened.clock.running_since.is_some() {
            return Err(Code::IllegalTransition.because(format!("no question is open at the step {step}")).into());
        }
        let comment = tx.comment(id, self.answer.as_deref())?;
        tx.note(id, AuditEvent::QuestionAnswered { task, step, by: user.id.clone(), comment });
        tx.advance(id)?;
        tx.view(id)
    }
}

pub(super) fn claim(tx: &mut Tx<'_>, task: Id) -> Decided<()> {
    let Standing { request, step, .. } = Standing::to_approve(tx, task, Intent::ANY)?.granted()?;
    if Panel::of(tx, task)?.quorum().is_some() {
        return Err(shared_task().into());
    }
    let holder = tx.access.signed_in()?.id.clone();
    if tx.seat(task)?.2.claimed_by.as_ref() != Some(&holder) {
        tx.refresh(task)?;
        tx.note(request, AuditEvent::TaskClaimed { task, step, holder });
    }
    tx.advance(request)
}

pub(super) fn release(tx: &mut Tx<'_>, task: Id) -> Decided<()> {
    let Standing { request, step, .. } = Standing::to_approve(tx, task, Intent::ANY)?.granted()?;
    if let Some(holder) = tx.seat(task)?.2.claimed_by.clone() {
        tx.note(request, AuditEvent::TaskReleased { task, step, holder });
    }
    tx.advance(request)
}

fn shared_task() -> Error {
    Code::IllegalTransition.because("a task with a quorum is for all who may vote, and cannot be claimed")
}
