//! The counters and histograms, with their labels and buckets.

use paraf_kernel::Code;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::labelled::{Counts, ROUTE, Times};

pub(crate) struct Counters {
    pub(super) instances_started: Counts<2>,
    pub(super) instances_ended: Counts<3>,
    pub(super) instance_duration: Times<2>,
    pub(super) task_duration: Times<3>,
    pub(super) requests_submitted: Counts<3>,
    pub(super) request_outcomes: Counts<4>,
    pub(super) request_duration: Times<3>,
    pub(super) escalations: Counts<3>,
    pub(super) case_escalations: Counter,
    pub(super) denials: Counts<4>,
    pub(super) stale_revisions: Counts<1>,
    pub(super) expiries: Counts<2>,
    pub(super) unknown_outcomes: Counts<2>,
    pub(super) refusals: Counts<2>,
    pub(super) jobs_acquired: Counts<1>,
    pub(super) job_wait: Times<1>,
    pub(super) timer_lag: Times<1>,
    pub(super) job_failures: Counts<3>,
    pub(super) incidents: Counts<3>,
    pub(super) commit_duration: Times<1>,
    pub(super) http_requests: Counts<3>,
    pub(super) http_duration: Times<2>,
}

impl Counters {
    #[rustfmt::skip]
    pub(super) fn new(to: &mut Registry) -> Self {
        let counters = Self {
            instances_started: Counts::new(to, "instances_started", ["definition", "version"],
                "Process instances that started"),
            instances_ended: Counts::new(to, "instances_ended", ["definition", "version", "outcome"],
                "Process instances that ended"),
            instance_duration: Times::of(lifetimes, to, "instance_duration_seconds", ["definition", "outcome"],
                "From an instance's start to its end"),
            task_duration: Times::of(lifetimes, to, "task_duration_seconds", ["definition", "level", "outcome"],
                "From a task's opening until it was completed or settled"),
            requests_submitted: Counts::new(to, "requests_submitted", ["definition", "version", "legal_entity"],
                "Revisions that were submitted for approval"),
            request_outcomes: Counts::new(to, "request_outcomes", ["definition", "version", "legal_entity", "outcome"],
                "What became of requests"),
            request_duration: Times::of(lifetimes, to, "request_duration_seconds",
                ["definition", "legal_entity", "outcome"],
                "From a request's submission until it was no longer pending"),
            escalations: Counts::new(to, "escalations", ["definition", "legal_entity", "level"],
                "Escalations of approval tasks, by deadline or by hand"),
            case_escalations: Counter::default(),
            denials: Counts::new(to, "denials", ["definition", "legal_entity", "level", "reason"],
                "Refused decisions, once for each reason that applied"),
            stale_revisions: Counts::new(to, "stale_revisions", ["definition"],
                "Commands that were refused because the document has a higher revision"),
            expiries: Counts::new(to, "expiries", ["definition", "legal_entity"],
                "Requests and approvals whose time ran out"),
            unknown_outcomes: Counts::new(to, "unknown_outcomes", ["definition", "legal_entity"],
                "Executions whose outcome became unknown"),
            refusals: Counts::new(to, "refusals", ["command", "code"],
                "Commands and reads that were refused or rolled back"),
            jobs_acquired: Counts::new(to, "jobs_acquired", ["source"],
                "Jobs and calls that this server leased"),
            job_wait: Times::of(delays, to, "job_wait_seconds", ["kind"],
                "From when a job that is no timer fell due until it ran"),
            timer_lag: Times::of(delays, to, "timer_lag_seconds", ["kind"],
                "From when a timer or deadline fell due until it fired"),
            job_failures: Counts::new(to, "job_failures", ["definition", "version", "kind"],
                "Failed attempts at jobs and external tasks"),
            incidents: Counts::new(to, "incidents", ["definition", "version", "kind"],
                "Incidents that were raised, without their echoes in calling instances"),
            commit_duration: Times::of(latencies, to, "commit_duration_seconds", ["outcome"],
                "From handing a command's rows to the committer until the database answered"),
            http_requests: Counts::new(to, "http_requests", ["method", ROUTE, "status"],
                "HTTP requests that were answered"),
            http_duration: Times::of(latencies, to, "http_request_duration_seconds", ["method", ROUTE],
                "From an HTTP request's head to its reply's"),
        };
        to.register("case_escalations", "Escalations of cases", counters.case_escalations.clone());
        // A rate misses a series' first step unless it was there at zero, and an alert watches these two.
        for code in [Code::NoSubscriber, Code::AmbiguousMessage] {
            counters.refusals.with(["SendMessage".into(), code.to_string().into()], |_| ());
        }
        counters
    }
}

fn latencies() -> Histogram {
    Histogram::new([0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0])
}

fn delays() -> Histogram {
    Histogram::new([0.01, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 60.0, 300.0, 1800.0])
}

fn lifetimes() -> Histogram {
    const HOUR: f64 = 3600.0;
    const DAY: f64 = 24.0 * HOUR;
    Histogram::new([0.1, 1.0, 10.0, 60.0, 600.0, HOUR, 4.0 * HOUR, DAY, 3.0 * DAY, 7.0 * DAY, 30.0 * DAY])
}
