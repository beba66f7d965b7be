//! Whether the caller may act on an approval task now.

use paraf_expr::Name;

use crate::approval::{Acting, Authority, Evidence, Panel, SeatKind, Verdict, conflicts};
use crate::{Code, Decided, Error, Id, Reason, Tx};

/// The reasons go to people who may not see the request, so they say nothing of its content.
pub(super) struct Standing {
    pub task: Id,
    pub request: Id,
    pub step: Name,
    pub authority: Option<Authority>,
    /// Empty where they may.
    pub reasons: Vec<Reason>,
}

/// What the caller sets out to do.
#[derive(Clone, Copy)]
pub(super) struct Intent<'n> {
    /// The revision that they saw.
    pub revision: Option<u64>,
    pub acting: Acting<'n>,
    /// What a delegation must allow.
    pub verdict: Option<Verdict>,
}

impl<'n> Intent<'n> {
    pub const ANY: Self = Self { revision: None, acting: Acting::Somehow, verdict: None };

    pub fn to(verdict: Option<Verdict>, revision: u64, on_behalf_of: Option<&'n Name>) -> Self {
        Self { revision: Some(revision), acting: on_behalf_of.map_or(Acting::Unstated, Acting::For), verdict }
    }
}

impl Standing {
    /// Whoever asks: whether the task is open, and of the latest revision.
    pub fn of_task(tx: &Tx<'_>, task: Id, revision: Option<u64>) -> Decided<Self> {
        let (request, step, _) = tx.seat(task)?;
        let id = task.root.with(request.n);
        let latest = tx.request(id)?.0.latest();
        let mut reasons = Vec::new();
        if request.n != latest.n || revision.is_some_and(|seen| seen != latest.submission.revision) {
            reasons.push(Code::StaleRevision.reason("that is not the document's latest revision"));
        }
        if request.open_seats().all(|(_, open)| open.task != task.n) {
            reasons.push(Code::TaskNotOpen.reason(format!("the step {} is no longer open", step.key)));
        }
        Ok(Self { task, request: id, step: step.key.clone(), authority: None, reasons })
    }

    pub fn of(tx: &Tx<'_>, task: Id, intent: Intent<'_>) -> Decided<Self> {
        let (user, mut standing) = (tx.access.signed_in()?, Self::of_task(tx, task, intent.revision)?);
        let reasons = &mut standing.reasons;
        // A closed step's rules are not run: its document may have been erased, or its definition replaced.
        if reasons.iter().any(|reason| reason.code == Code::TaskNotOpen) {
            reasons.extend(conflicts(tx.request(standing.request)?.0, &user.id));
            return Ok(standing);
        }
        let panel = Panel::of(tx, task)?;
        standing.authority =
            panel.check(user, intent.acting, intent.verdict).map_err(|refused| reasons.extend(refused)).ok();
        reasons.extend(standing.authority.as_ref().and_then(|_| panel.too_busy(user)));
        if panel.holder().is_some_and(|holder| *holder != user.id) {
            reasons.push(Code::TaskClaimed.reason("somebody else has claimed this task"));
        }
        reasons.extend(failure(&panel));
        Ok(standing)
    }

    /// For what only an approver does. What is due takes effect first.
    pub fn to_approve(tx: &mut Tx<'_>, task: Id, intent: Intent<'_>) -> Decided<Self> {
        tx.catch_up(task.root)?;
        let mut standing = Self::of(tx, task, intent)?;
        if tx.seat(task)?.2.kind == SeatKind::Service {
            standing.reasons.push(Code::NotACandidate.reason("a service step is settled only by its callback"));
        }
        Ok(standing)
    }

    pub fn granted(self) -> Result<Self, Error> {
        Error::from_reasons(self.reasons.clone()).map_or(Ok(self), Err)
    }

    pub fn evidence(&self, tx: &mut Tx<'_>, intent: Intent<'_>, comment: Option<&str>) -> Decided<Box<Evidence>> {
        let comment = comment.map(|comment| tx.seal(self.task.root, comment.as_bytes(), true));
        let (actor, submission) = (&tx.access.signed_in()?.id, &tx.request(self.request)?.1.submission);
        let named = if let Acting::For(holder) = intent.acting { Some(holder) } else { None };
        let holder = self.authority.as_ref().map(|authority| &authority.holder).or(named);
        Ok(Box::new(Evidence {
            actor: actor.clone(),
            on_behalf_of: holder.filter(|&holder| holder != actor).cloned(),
            credential: tx.access.credential(),
            authority: self.authority.clone(),
            amount: submission.amount.clone(),
            definition: submission.definition,
            definition_version: submission.definition_version,
            definition_checksum: tx.definition(submission.definition)?.info.checksum,
            directory_version: tx.access.home.version,
            revision: intent.revision.unwrap_or(submission.revision),
            fingerprint: submission.fingerprint,
            reason_code: None,
            comment,
            attachments: Vec::new(),
        }))
    }
}

/// Refuses where somebody who has just been put on a task could not decide it.
pub(super) fn require_eligible(tx: &Tx<'_>, task: Id, user: &Name) -> Decided<()> {
    let user =
        tx.access.home.user(user).ok_or_else(|| Code::NotACandidate.because(format!("there is no user '{user}'")))?;
    let panel = Panel::of(tx, task)?;
    let refused = panel.check(user, Acting::For(&user.id), None).err().into_iter().flatten();
    let reasons = failure(&panel).into_iter().chain(refused).chain(panel.too_busy(user));
    Error::from_reasons(reasons.collect()).map_or(Ok(()), |refusal| Err(refusal.into()))
}

fn failure(panel: &Panel<'_>) -> Option<Reason> {
    panel.has_failed().then(|| Code::StepBlocked.reason("the step is blocked, because one of its rules fails"))
}
