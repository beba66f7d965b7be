//! A request that ends takes its task with it, and a task that goes takes its request.

use std::collections::BTreeSet;

use crate::access::Caller;
use crate::approval::State;
use crate::process::{At, Job, Run, WaitKind, Work};
use crate::{Decided, Error, Id, RootId, Stop, Tx, limits};

impl<'a> Run<'_, 'a> {
    /// Ends a task, unless it has closed or its request has yet to end.
    pub(super) fn conclude(&mut self, task: Id) -> Decided<()> {
        let Some((at, model, awaited)) = self.governed_task(task)? else { return Ok(()) };
        let Some(request) = awaited.request() else { return Ok(()) };
        let state = self.tx.acting_as(&Caller::System, |tx| {
            tx.catch_up(request.root)?;
            let request = tx.request(request)?.1;
            // Its execution may have begun, where the process comes back to the task after a failure.
            Ok(
                if request.execution.begun > 0 && (request.state == State::Executed || request.state.is_in_execution())
                {
                    State::Approved
                } else {
                    request.state
                },
            )
        })?;
        if state == State::Pending {
            return Ok(());
        }
        self.fulfil(task);
        self.drop_retry(at);
        self.set(at, &model.outcome_variable, state.name().into())?;
        self.set(at, &model.request_variable, request.to_string().into())?;
        if state == State::Approved || model.always_continues {
            return self.leave(at);
        }
        // An uncaught error would only end this path, and whatever is around it would go on as if all were well.
        let code = format!("APPROVAL_{}", state.name().to_uppercase()).into();
        let message = format!("the request for {} ended as {}", awaited.document_id, state.name());
        if self.throw_if_caught(at, &code, Some(message.as_str().into()))? {
            return Ok(());
        }
        Err(at.fault(format!("{message}, and no event catches the error {code}")).into())
    }

    /// The job that stands for a task's end, where that has failed before.
    pub(in crate::process) fn conclude_again(&mut self, job: Id, token: u32) {
        self.fulfil(job);
        let task = self.runtime(job.root).waits_of(token).find(|(_, wait)| wait.awaited().is_some()).map(|(n, _)| n);
        self.tx.backlog.answered.extend(task.map(|n| job.root.with(n)));
    }

    pub(super) fn drop_retry(&mut self, at: At<'a>) {
        let mut waits = self.runtime(at.id.root).waits_of(at.id.n);
        let retry = waits.find(|(_, wait)| wait.job().is_some_and(|job| job.work == Work::Conclude)).map(|(n, _)| n);
        drop(waits);
        retry.into_iter().for_each(|n| self.tx.close_wait(at.id.root, n, true));
    }
}

impl Tx<'_> {
    /// Ends every command that writes. A process that fails behind its task never undoes how the request ended:
    /// it stays at the task, with a job that tries again.
    pub(crate) fn follow_requests(&mut self) -> Decided<()> {
        Run::new(self).settle()?;
        while let Some(request) = self.backlog.ended.pop() {
            let Some(task) = self.task_waiting_for(request)? else { continue };
            let attempt = self.attempt(|tx| {
                let mut run = Run::new(tx);
                run.tx.backlog.answered.push(task);
                run.settle()
            });
            match attempt {
                Err(Stop::Fail(error)) => self.retry_later(task, &error)?,
                other => other?,
            }
        }
        Ok(())
    }

    fn task_waiting_for(&self, request: Id) -> Decided<Option<Id>> {
        let made = self.root(request.root).document.as_ref().and_then(|document| document.request(request.n));
        let Some(task) = made.and_then(|made| made.submission.process_task) else { return Ok(None) };
        let awaited = self.reach(task)?.and_then(|root| root.runtime.waits.get(&task.n)?.awaited());
        Ok(awaited.filter(|awaited| awaited.request() == Some(request)).map(|_| task))
    }

    fn retry_later(&mut self, task: Id, error: &Error) -> Decided<()> {
        let mut run = Run::new(self);
        let Some((at, ..)) = run.governed_task(task)? else { return Ok(()) };
        let (error, due) = (Some(limits::shortened(&error.message)), run.tx.now);
        let job =
            Job { work: Work::Conclude, priority: 0, retries: Job::RETRIES, due, failures: 0, error, suspended: false };
        run.drop_retry(at);
        run.open(at, WaitKind::Job(Box::new(job)));
        Ok(())
    }

    /// For a root that is about to be erased, with all its shelves at hand.
    pub(crate) fn abandon_requests(&mut self, root: RootId) {
        let waits = self.root(root).runtime.waits.iter();
        let tasks: Vec<_> = waits.filter(|(_, wait)| wait.awaited().is_some()).map(|(&n, _)| n).collect();
        tasks.into_iter().for_each(|n| self.close_wait(root, n, true));
    }

    /// Whoever may end the task needs no say over its document, and may be of another tenant.
    pub(super) fn cancel_abandoned(&mut self) -> Decided<()> {
        let requests = std::mem::take(&mut self.backlog.abandoned);
        self.load_documents(&Vec::from_iter(requests.iter().map(|request| request.root).collect::<BTreeSet<_>>()))?;
        self.acting_as(&Caller::System, |tx| {
            for request in requests {
                tx.catch_up(request.root)?;
                if !tx.request(request)?.1.state.has_ended() {
                    let comment = tx.comment(request, Some("The task of the process that asked for it has ended."))?;
                    tx.cancel_request(request, comment)?;
                }
            }
            Ok(())
        })
    }
}
