//! The one place where a command's end becomes metrics, log lines and attributes of its span.
//!
//! No line has an error's message: those of expressions, scripts and workers can quote any value.

use opentelemetry::trace::Status;
use paraf_kernel::access::Caller;
use paraf_kernel::audit::AuditEvent;
use paraf_kernel::process::{Event, ExternalTask, Wait, WaitKind};
use paraf_kernel::{Change, Code, Error, Facts, Id, Root, RootChange};
use tracing::level_filters::LevelFilter;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::pipeline::AnyCommand;
use crate::subject::Subject;
use crate::{Engine, trace};

pub(crate) enum Setback<'e> {
    /// Of one attempt at a job or an external task.
    Failure {
        kind: &'e str,
        retries: Option<u32>,
    },
    Incident {
        kind: &'e str,
    },
}

impl Engine {
    pub(crate) fn observe_commit(&self, command: &dyn AnyCommand, change: &Change, facts: &Facts) {
        self.0.metrics.counters.count_change(change, facts);
        for root in &change.roots {
            let Some(after) = &root.after else { continue };
            for (n, setback) in root.events.iter().filter_map(|event| setback(root, event)) {
                self.observe_setback(&setback, &Subject::of_wait(Id { root: root.id, n }, after, facts));
            }
            log_hindrances(root, after);
        }
        let traced = trace::current();
        if traced.is_some() || LevelFilter::current() >= LevelFilter::DEBUG {
            let subject = Subject::of_command(command.target(), Some(change), facts);
            traced.iter().for_each(|span| subject.describe(span));
            subject.span().in_scope(|| tracing::debug!(command = command.name(), "a command was committed"));
        }
    }

    pub(crate) fn observe_refusal(&self, caller: &Caller, command: &dyn AnyCommand, error: &Error, facts: &Facts) {
        // A job that was cancelled after the executor had taken it is nobody's failure.
        if error.code == Code::NotFound && matches!(caller, Caller::System) {
            return;
        }
        let subject = Subject::of_command(command.target(), None, facts);
        self.0.metrics.counters.count_refusal(command.name(), error, &subject);
        if !command.writes() {
            return;
        }
        if let Some(span) = trace::current() {
            subject.describe(&span);
            span.set_status(Status::error(error.code.to_string()));
        }
        subject
            .span()
            .in_scope(|| tracing::info!(command = command.name(), code = %error.code, "a command was refused"));
    }

    fn observe_setback(&self, setback: &Setback<'_>, subject: &Subject) {
        self.0.metrics.counters.count_setback(setback, subject);
        subject.span().in_scope(|| match *setback {
            Setback::Failure { kind, retries } => tracing::warn!(kind, retries, "an attempt failed"),
            Setback::Incident { kind } => tracing::error!(kind, "an incident was raised"),
        });
    }
}

/// With the number of the wait that it befell.
fn setback<'e>(root: &RootChange, event: &'e Event) -> Option<(u32, Setback<'e>)> {
    let (n, kind) = match event {
        Event::WaitOpened { wait, .. } => {
            let first = wait.incident().filter(|incident| incident.below.is_none())?;
            return Some((first.cause, Setback::Incident { kind: &first.kind }));
        }
        Event::WaitChanged { n, kind } => (*n, kind),
        _ => return None,
    };
    let (_, before) = wait_before(root, n)?;
    let (kind, retries) = match kind {
        WaitKind::Job(job) if job.failures > before.job()?.failures => (job.work.kind(), Some(job.retries)),
        WaitKind::ExternalTask(task) if task.failures > before.external_task()?.failures => {
            (ExternalTask::KIND, task.retries)
        }
        _ => return None,
    };
    Some((n, Setback::Failure { kind, retries }))
}

fn log_hindrances(root: &RootChange, after: &Root) {
    for audited in &root.audited {
        let about = || Subject::of_audited(audited, after).span();
        match &audited.event {
            AuditEvent::RequestUnknown => about().in_scope(|| tracing::error!("an execution's outcome is unknown")),
            AuditEvent::RequestBlocked { block, .. } => {
                about().in_scope(|| tracing::warn!(code = %block.code, "a request is blocked"));
            }
            _ => {}
        }
    }
}

pub(crate) fn wait_before(root: &RootChange, n: u32) -> Option<(&Root, &Wait)> {
    let before = root.before.root.as_deref()?;
    Some((before, before.runtime.waits.get(&n)?))
}
