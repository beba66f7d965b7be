//! Prometheus metrics. Counters and histograms are this process's own; gauges of stored state are the whole database's.

mod changes;
mod counters;
mod exposition;
mod labelled;
mod load;
mod stored;

use std::time::Duration;

use paraf_kernel::access::{Caller, DEFAULT_TENANT, Permission};
use paraf_kernel::{Code, Error};
use prometheus_client::registry::Registry;

use crate::Engine;
pub(crate) use counters::Counters;

pub(crate) struct Metrics {
    pub counters: Counters,
    registry: Registry,
    stored: stored::Cache,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = exposition::registry();
        Self { counters: Counters::new(&mut registry), registry, stored: stored::Cache::default() }
    }
}

impl Engine {
    /// All metrics in Prometheus's text format. It checks nobody's permissions, and answers without the database too.
    pub async fn metrics(&self) -> String {
        let stored = self.stored_metrics().await;
        [exposition::text(&self.0.metrics.registry), exposition::text(&self.saturation_gauges()), stored].concat()
    }

    /// Metrics name the definitions, groups and legal entities of every tenant.
    pub async fn authorize_metrics(&self, caller: &Caller) -> Result<(), Error> {
        self.with_access(caller, |access| {
            access.require(Permission::Audit)?;
            let home = access.home;
            let reaches_all = home.tenant == DEFAULT_TENANT && home.tenants.keys().all(|tenant| access.reaches(tenant));
            let refusal =
                || Code::NotPermitted.because("metrics are for users of the default tenant who reach all tenants");
            reaches_all.then_some(()).ok_or_else(refusal)
        })
        .await
    }

    /// `route` is the pattern that matched, never the path.
    pub fn count_http_request(&self, method: &str, route: &str, status: &str, took: Duration) {
        let counters = &self.0.metrics.counters;
        let (method, route) = (paraf_expr::Name::from(method), paraf_expr::Name::from(route));
        counters.http_requests.inc([method.clone(), route.clone(), status.into()]);
        counters.http_duration.observe([method, route], took.as_secs_f64());
    }

    /// `source` is the queue that they came from, or the commit that made them.
    pub(crate) fn count_acquired(&self, source: &str, jobs: usize) {
        if jobs > 0 {
            self.0.metrics.counters.jobs_acquired.with([source.into()], |count| count.inc_by(jobs as u64));
        }
    }
}
