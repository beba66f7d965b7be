//! Approving, rejecting and returning a request.

use paraf_expr::Name;
use serde::Serialize;

use crate::approval::{Authority, BlockCode, Evidence, Panel, RequestView, Verdict};
use crate::audit::AuditEvent;
use crate::process::Run;
use crate::{Code, Command, Decided, Error, Id, Reason, Stop, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct Decide {
    pub task: Id,
    /// The revision that the decider saw.
    pub revision: u64,
    pub verdict: Verdict,
    /// Needed unless the verdict is to approve.
    pub reason: Option<String>,
    pub reason_code: Option<Name>,
}

/// Whether the caller may act on an approval task now. The reasons go to people who may not see the request, so
/// they say nothing of its content.
pub(super) struct Standing {
    pub request: Id,
    pub step: Name,
    pub authority: Option<Authority>,
    /// Empty where they may.
    pub reasons: Vec<Reason>,
}

impl Command for Decide {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let Standing { request, step, authority, mut reasons } = Standing::of(tx, self.task, Some(self.revision))?;
        super::optional_name("the reason code", self.reason_code.as_ref())?;
        let comment = super::optional_reason(self.reason.as_deref())?;
        if comment.is_none() && self.verdict != Verdict::Approve {
            reasons.push(Code::ReasonRequired.reason("a rejection or change request needs a reason"));
        }
        let submission = tx.request(request)?.1.submission.clone();
        let evidence = Box::new(Evidence {
            actor: tx.access.signed_in()?.id.clone(),
            credential: tx.access.credential(),
            authority,
            amount: submission.amount,
            definition: submission.definition,
            definition_version: submission.definition_version,
            definition_checksum: tx.definition(submission.definition)?.info.checksum,
            directory_version: tx.access.home.version,
            revision: self.revision,
            fingerprint: submission.fingerprint,
            reason_code: self.reason_code.clone(),
            comment: comment.map(|comment| tx.seal(request.root, comment.as_bytes(), true)),
        });
        let (task, verdict) = (self.task, self.verdict);
        if let Some(refusal) = Error::from_reasons(reasons.clone()) {
            tx.audit(
                request.root,
                Some(request.n),
                AuditEvent::DecisionRefused { task, step, verdict, reasons, evidence },
            );
            return Err(Stop::Refuse(refusal));
        }
        tx.reassess(task)?;
        tx.audit(request.root, Some(request.n), AuditEvent::DecisionRecorded { task, step, verdict, evidence });
        let (token, _) = tx.open_task(task)?;
        let mut run = Run::new(tx);
        run.fulfil(task);
        run.follow(run.at(token)?, verdict)?;
        run.settle()?;
        tx.view(request)
    }
}

impl Standing {
    pub fn of(tx: &Tx<'_>, task: Id, revision: Option<u64>) -> Decided<Self> {
        let user = tx.access.signed_in()?;
        let document = tx.document(task.root)?;
        let found = document.and_then(|document| Some((document.latest(), document.step(task.n)?)));
        let (latest, (request, step)) = found.ok_or_else(|| Error::not_found("approval task", task))?;
        let id = task.root.with(request.n);

        let mut reasons = Vec::new();
        let highest = latest.submission.revision;
        if request.n != latest.n || revision.is_some_and(|seen| seen != highest) {
            reasons.push(Code::StaleRevision.reason("that is not the document's latest revision"));
        }
        let open = tx.root(task.root).runtime.waits.get(&task.n).and_then(|wait| wait.task());
        if open.is_none() {
            reasons.push(Code::TaskNotOpen.reason(format!("the step {} is no longer open", step.key)));
        }
        let panel = Panel::convene(tx, id, &step.key)?;
        let authority = panel.check(user).map_err(|refused| reasons.extend(refused)).ok();
        if panel.holder(open.and_then(|task| task.assignee.as_ref())).is_some_and(|holder| *holder != user.id) {
            reasons.push(Code::TaskClaimed.reason("somebody else has claimed this task"));
        }
        // That nobody is eligible adds nothing to the caller's own reasons.
        if let Some(block) = panel.block.filter(|block| open.is_some() && block.code != BlockCode::NoEligibleApprover) {
            reasons.push(Code::StepBlocked.reason(format!("the step is blocked: {}", block.code)));
        }
        Ok(Self { request: id, step: step.key.clone(), authority, reasons })
    }
}
