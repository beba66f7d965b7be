//! What the caller may do with an approval task. Each answer comes from rehearsing the command itself.

use paraf_expr::Name;

use super::standing::{Intent, Standing};
use super::{Answer, ClaimTask, Decide, Intervene, Intervention, ReleaseTask, TakeBack};
use crate::approval::{Acting, Authority, Panel, StandIn, Verdict};
use crate::catalog::Delegation;
use crate::{Code, Command, Decided, Id, Need, Reason, Stop, Tx};

/// The task may have closed. There is no reply where it is no approval task that the caller may see.
pub struct ReadOptions {
    pub task: Id,
    pub on_behalf_of: Option<Name>,
}

pub struct TaskOptions {
    pub request: Id,
    pub revision: u64,
    pub step: Name,
    pub open: bool,
    /// Each with all reasons why the caller may not take it now.
    pub actions: Vec<(TaskAction, Vec<Reason>)>,
    pub send_back_to: Vec<Name>,
    /// Those whose authority the caller may use, themselves included.
    pub acts_for: Vec<Name>,
    /// The step's rule for candidates, as it is written.
    pub rule: Option<String>,
    pub authority: Option<Authority>,
    pub delegation: Option<Delegation>,
}

#[derive(Clone, Copy)]
pub enum TaskAction {
    Approve,
    Reject,
    RequestChange,
    Abstain,
    Ask,
    SendBack,
    Escalate,
    AddSigner,
    Claim,
    Release,
    TakeBack,
    Answer,
}

impl Command for ReadOptions {
    type Reply = Option<TaskOptions>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<TaskOptions>> {
        let (task, tx, on_behalf_of) = (self.task, &*tx, &self.on_behalf_of);
        super::optional_name("the user who is acted for", on_behalf_of.as_ref())?;
        let Some((request, step, _)) = tx.document(task.root)?.and_then(|document| document.seat(task.n)) else {
            return Ok(None);
        };
        let (id, revision) = (task.root.with(request.n), request.submission.revision);
        if !tx.has_sight_of(id)? {
            return Ok(None);
        }
        let verdict = |verdict| {
            let (on_behalf_of, attachments) = (on_behalf_of.clone(), Vec::new());
            let reason = any_reason();
            refusals(tx, &Decide { task, revision, verdict, on_behalf_of, reason, reason_code: None, attachments })
        };
        let intervention = |intervention| {
            let on_behalf_of = on_behalf_of.clone();
            refusals(tx, &Intervene { task, revision, intervention, on_behalf_of, reason: any_reason() })
        };
        let standing = |verdict| {
            Standing::to_approve(&mut tx.rehearse()?, task, Intent::to(verdict, revision, on_behalf_of.as_ref()))
        };
        let Standing { authority, reasons, .. } = standing(None)?;

        let mut no_way_back = standing(Some(Verdict::RequestChange))?.reasons;
        let mut send_back_to = Vec::new();
        for earlier in request.steps.iter().filter(|earlier| !earlier.void && earlier.outcome().is_some()) {
            if no_way_back.is_empty() && intervention(Intervention::SendBack(earlier.key.clone()))?.is_empty() {
                send_back_to.push(earlier.key.clone());
            }
        }
        if no_way_back.is_empty() && send_back_to.is_empty() {
            no_way_back.push(Code::InvalidRequest.reason("there is no earlier step to send it back to"));
        }

        let open = tx.open_tasks(id)?.contains(&task);
        Ok(Some(TaskOptions {
            request: id,
            revision,
            step: step.key.clone(),
            open,
            actions: vec![
                (TaskAction::Approve, verdict(Verdict::Approve)?),
                (TaskAction::Reject, verdict(Verdict::Reject)?),
                (TaskAction::RequestChange, verdict(Verdict::RequestChange)?),
                (TaskAction::Abstain, verdict(Verdict::Abstain)?),
                (TaskAction::Ask, intervention(Intervention::Ask)?),
                (TaskAction::SendBack, no_way_back),
                (TaskAction::Escalate, intervention(Intervention::Escalate)?),
                // The rest depends on who the signer is.
                (TaskAction::AddSigner, reasons),
                (TaskAction::Claim, refusals(tx, &ClaimTask { task, user: None })?),
                (TaskAction::Release, refusals(tx, &ReleaseTask { task })?),
                (TaskAction::TakeBack, refusals(tx, &TakeBack { task, reason: None })?),
                (TaskAction::Answer, refusals(tx, &Answer { task, answer: any_reason() })?),
            ],
            send_back_to,
            acts_for: if open { acts_for(tx, task)? } else { Vec::new() },
            rule: open.then(|| tx.policy(request, &step.key)).transpose()?.map(|it| it.candidates.source().to_owned()),
            delegation: authority.as_ref().and_then(|authority| delegation_behind(tx, authority)),
            authority,
        }))
    }
}

fn acts_for(tx: &Tx<'_>, task: Id) -> Decided<Vec<Name>> {
    let (user, panel) = (tx.access.signed_in()?, Panel::of(tx, task)?);
    let holders = panel.holders().into_iter().map(|holder| &holder.id);
    Ok(holders.filter(|holder| panel.check(user, Acting::For(holder), None).is_ok()).cloned().collect())
}

fn delegation_behind(tx: &Tx<'_>, authority: &Authority) -> Option<Delegation> {
    let Some(StandIn::Delegation(id)) = &authority.stand_in else { return None };
    tx.access.home.delegations_of(&authority.holder, tx.now).find(|given| given.id == *id).cloned()
}

pub(super) fn any_reason() -> Option<String> {
    Some("rehearsal".into())
}

/// Why a command would be refused now.
pub(super) fn refusals(tx: &Tx<'_>, command: &impl Command) -> Decided<Vec<Reason>> {
    match command.decide(&mut tx.rehearse()?) {
        // The business system is asked last, and only about a real decision.
        Ok(_) | Err(Stop::Need(Need::Inquiry(..))) => Ok(Vec::new()),
        Err(Stop::Fail(error) | Stop::Refuse(error)) if error.reasons.is_empty() => {
            Ok(vec![error.code.reason(error.message)])
        }
        Err(Stop::Fail(error) | Stop::Refuse(error)) => Ok(error.reasons),
        Err(need) => Err(need),
    }
}
