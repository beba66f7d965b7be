//! Governed purchase orders: a buyer submits one, and a manager and then finance find it in their inbox and approve.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use paraf_load::texts;
use paraf_testkit::Backend;

use super::Bench;
use super::callers::{Caller, crowd, scatter, text};
use super::load::{Figures, Workload};
use super::organisation::{Organisation, Parties};
use super::paraf::Paraf;
use super::rates::{MOST_MEGABYTES, PEER, peak_memory};
use super::report::{Table, Target, Unit, number};

pub(super) fn measure(bench: &Bench, backend: Backend, table: &mut Table) -> Result<()> {
    let mut paraf = Paraf::start(bench, backend);
    let organisation = prepare(bench, &paraf)?;
    if let Some(peak) = paraf.peak_megabytes() {
        table.row("Peak memory while taking in the directory", peak, Unit::Megabytes);
    }
    paraf.restart()?;
    bench.settle();
    let (time, mut first) = (Duration::from_secs(bench.options.seconds.into()), 0);
    let figures = Figures::of_runs(bench.options, || {
        let began = Instant::now();
        let (next, mut latencies) = crowd(&paraf.server, first..u64::MAX / 2, time, |caller, number| {
            Order::numbered(&organisation, number).pass(caller, 2, "/api/v1/tasks")
        })?;
        let instances = next - std::mem::replace(&mut first, next);
        let instances_per_s = instances as f64 / began.elapsed().as_secs_f64();
        let (p50_ms, p99_ms) = (latencies.percentile(50), latencies.percentile(99));
        eprintln!("{instances} orders, {instances_per_s:.1} a second");
        Ok(Figures { instances, instances_per_s, p50_ms, p99_ms, failed_fetches: 0 })
    })?;
    let pending = &paraf.client().get("/api/v1/requests?state=pending").ok()["items"];
    ensure!(pending.as_array().is_some_and(Vec::is_empty), "orders are still pending: {pending}");

    let [users, signed_in] = [organisation.users() as f64, organisation.signed_in() as f64].map(number);
    let peer = bench.peer.on(Workload::Approval).map(|peer| peer.crowd);
    table
        .row(
            format!("Orders, with {users} users of whom {signed_in} take part"),
            figures.instances_per_s,
            Unit::PerSecond,
        )
        .beside(PEER, peer.map(|peer| peer.instances_per_s))
        .target(Target::RatioAtLeast(15.0));
    table.row("p99", figures.p99_ms, Unit::Milliseconds).beside(PEER, peer.map(|peer| peer.p99_ms));
    peak_memory(table, "Peak memory under the orders", paraf.peak_megabytes(), MOST_MEGABYTES);
    Ok(())
}

/// Sets up the directory and the definition.
pub(super) fn prepare(bench: &Bench, paraf: &Paraf) -> Result<Organisation> {
    let organisation = Organisation::found(paraf, bench.options.shrink)?;
    paraf.deploy(&["purchase-order.yaml"])?;
    Ok(organisation)
}

pub struct Order<'a> {
    organisation: &'a Organisation,
    pub id: String,
    pub parties: Parties,
    choice: u64,
    euros: u64,
}

impl<'a> Order<'a> {
    pub fn numbered(organisation: &'a Organisation, number: u64) -> Self {
        let choice = scatter(number);
        let euros = 500 + scatter(choice) % 60_000;
        Self {
            organisation,
            id: format!("PO-{choice:010}"),
            parties: organisation.parties(choice, euros),
            choice,
            euros,
        }
    }

    /// Submits it, and has the first `decisions` of its two approvers look for it on the page `inbox` and approve.
    pub fn pass(&self, caller: &mut Caller, decisions: usize, inbox: &str) -> Result<()> {
        let Parties { buyer, manager, finance, .. } = &self.parties;
        let mut reply = caller.post(self.organisation.token(buyer), "/api/v1/requests", &self.submission())?;
        for approver in [manager, finance].into_iter().take(decisions) {
            let token = self.organisation.token(approver);
            let page = caller.get(token, inbox)?;
            let task = self.task_on(&page).with_context(|| format!("{approver} does not find {}: {page}", self.id))?;
            reply = caller.post(token, &format!("/api/v1/tasks/{task}/approve"), r#"{"revision":1}"#)?;
        }
        let expected = if decisions < 2 { "pending" } else { "approved" };
        ensure!(text(&reply, "state")? == expected, "expected {} to be {expected}: {reply}", self.id);
        Ok(())
    }

    /// Each task on a page has two ids: its own, and then its request's.
    fn task_on<'p>(&self, page: &'p str) -> Option<&'p str> {
        let place = texts(page, "documentId").iter().position(|&id| id == self.id)?;
        texts(page, "id").get(place * 2).copied()
    }

    fn submission(&self) -> String {
        let Self { id, parties: Parties { centre, vendor_maintainer, .. }, choice, euros, .. } = self;
        let (vendor, article, price) = (choice % 5000, choice % 20_000, euros - 100);
        format!(
            r#"{{"definition":"PO","documentId":"{id}","document":{{"title":"Supplies for {centre} from V-{vendor}","total":{euros}.50,"currency":"EUR","costCenter":"{centre}","vendor":"V-{vendor}","vendorMaintainer":"{vendor_maintainer}","lines":[{{"article":"A-{article}","quantity":1,"price":{price}.50}},{{"article":"FREIGHT","quantity":4,"price":25.00}}]}}}}"#
        )
    }
}
