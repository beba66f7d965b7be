//! The engine's own part in an execution: beginning for a target, and asking what became of an attempt.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::approval::{Executor, Finding, Inquiry, Outcome, State, Witness, read_reply};
use crate::{Command, Decided, Id, Tx, limits};

/// Does what is due, if anything. Where that is to begin, it gives the call to make and then to report on.
pub struct Pursue {
    pub request: Id,
}

pub struct Order {
    pub attempt: Id,
    pub operation_id: Id,
    pub call: Inquiry,
}

#[derive(Deserialize)]
struct FromStatus {
    outcome: String,
    /// The target promises to refuse this attempt from now on.
    #[serde(default)]
    fenced: bool,
    /// The target acts once on an operation id, however often it comes.
    #[serde(default)]
    deduplicates: bool,
}

impl Command for Pursue {
    type Reply = Option<Order>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Order>> {
        let id = self.request;
        tx.access.require_system()?;
        tx.catch_up(id.root)?;
        let request = tx.request(id)?.1;
        let is_due = request.dispatch().is_some_and(|dispatch| dispatch.by_engine && dispatch.at <= tx.now);
        match (request.state, request.submission.executor.clone()) {
            (State::Approved, Executor::Target(target)) if is_due => {
                let (document, operation_id) =
                    (tx.json(id.root, &request.submission)?, request.submission.operation_id);
                tx.require_executable(id)?;
                let permit = tx.begin_attempt(id, false, None)?;
                let order = json!({
                    "operationId": operation_id, "attempt": permit.attempt, "leaseUntil": permit.lease_until,
                    "document": document,
                });
                let call = tx.call_about(id, &target, "execute", &order)?;
                Ok(Some(Order { attempt: permit.attempt, operation_id, call }))
            }
            (State::Unknown, _) if is_due => probe(tx, id).map(|()| None),
            _ => Ok(None),
        }
    }
}

fn probe(tx: &mut Tx<'_>, id: Id) -> Decided<()> {
    let request = tx.request(id)?.1;
    let status = tx.approval(request.submission.definition)?.1.execution.status.as_ref();
    let (status, attempt) = status.zip(request.running_attempt()).expect("a probe is due only with both");
    let question = json!({ "operationId": request.submission.operation_id, "attempt": attempt.id });
    let heard = tx.inquire(tx.call_about(id, status, "status", &question)?)?;
    // Deduplication makes another attempt safe. It does not stop this one from landing after the approval has ended.
    let may_repeat = request.may_run_again(tx.now) && request.execution.unsettled().count() < limits::ATTEMPTS;
    let reply = read_reply::<FromStatus>(heard);
    let is_fenced = reply.as_ref().is_ok_and(|reply| reply.fenced);
    let (outcome, doubt) = match reply {
        Ok(reply) if reply.outcome == "done" => (Outcome::Done, None),
        Ok(reply) if reply.outcome != "not-found" => (Outcome::Unknown, Some("it cannot say yet".to_owned())),
        Ok(reply) if reply.fenced || reply.deduplicates && may_repeat => (Outcome::NoEffect, None),
        Ok(_) => (Outcome::Unknown, Some("it has not seen the attempt, and does not promise to refuse it".to_owned())),
        Err(cause) => (Outcome::Unknown, Some(cause)),
    };
    let comment =
        tx.optional_comment(id, doubt.map(|doubt| format!("'{status}' was asked, but {doubt}")).as_deref())?;
    let result = read_reply::<Value>(heard).ok().map(|reply| tx.seal_result(id, &reply));
    let unfenced = outcome == Outcome::NoEffect && !is_fenced;
    tx.settle_attempt(id, Finding { result, unfenced, ..Finding::new(outcome, Witness::Probe, comment) })
}
