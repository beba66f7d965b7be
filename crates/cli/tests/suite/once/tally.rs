//! Counts end states and faults. A fault counts by the mark that it left, never because it was planned.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::bank::{Account, Ledger, Strike};
use super::plan::Mishap::{self, *};
use super::record::{Record, items, time};
use super::relay::{Begin, Traffic};

pub type Counts = Vec<(String, usize)>;

pub fn end_states(records: &[Record], ledger: &Ledger) -> Counts {
    let mut states = BTreeMap::new();
    for record in records {
        let effects = account(ledger, record).effects.iter().filter(|effect| record.began(&effect.attempt)).count();
        *states.entry(format!("ended {}, effects: {effects}", record.state())).or_default() += 1;
    }
    let approvals = records.iter().filter(|record| record.has("request.approved")).count();
    let attempts = records.iter().map(|record| record.all("execution.begun").count()).sum();
    let totals = [("requests", records.len()), ("approvals", approvals), ("attempts", attempts)];
    totals.map(|(what, count)| (what.to_owned(), count)).into_iter().chain(states).collect()
}

pub fn faults(records: &[Record], ledger: &Ledger, traffic: &Traffic, cut_off: usize) -> Counts {
    let mut counts = Counts::new();
    for (pushed, caller) in [(false, "worker"), (true, "server")] {
        let records: Vec<_> = records.iter().filter(|record| record.submitted.action.terms.pushed == pushed).collect();
        counts.extend(at_the_bank(&records, ledger).into_iter().map(|(fault, n)| (format!("{caller}: {fault}"), n)));
    }
    counts.extend(elsewhere(records, traffic).into_iter().map(|(fault, count)| (fault.to_owned(), count)));
    counts.push(("command cut off by a server's death".to_owned(), cut_off));
    counts
}

/// Each of these must befall both the workers and the servers' own calls.
fn at_the_bank(records: &[&Record], ledger: &Ledger) -> Vec<(&'static str, usize)> {
    let requests = |marked: &dyn Fn(&Record, &Account) -> bool| {
        records.iter().filter(|record| marked(record, account(ledger, record))).count()
    };
    let struck = |mishaps: &[Mishap], bit: &dyn Fn(&Record, &Account, &Strike) -> bool| {
        requests(&|record, account| {
            let strikes = account.struck.iter().filter(|it| mishaps.contains(&it.mishap) && record.began(&it.attempt));
            strikes.into_iter().any(|strike| bit(record, account, strike))
        })
    };
    let paid = |account: &Account, attempt: &Value| account.effects.iter().any(|effect| effect.attempt == *attempt);
    let said =
        |record: &Record, attempt: &Value, witness, outcome| record.findings(attempt, witness).contains(&outcome);
    let lapsed = |record: &Record, attempt: &Value| record.about(attempt, "execution.lapsed").next().is_some();
    let in_doubt = |record: &Record, strike: &Strike| said(record, &strike.attempt, "executor", "unknown");
    let found_changed = |record: &Record| record.has("execution.document_changed");
    vec![
        (
            "killed during an attempt",
            struck(&[KilledBeforeEffect, KilledAfterEffect], &|record, _, it| died_in(record, &it.attempt, it.at)),
        ),
        ("call cut before the effect", struck(&[CutBeforeEffect], &|record, _, it| in_doubt(record, it))),
        (
            "reply dropped after the effect",
            struck(&[CutAfterEffect], &|record, account, it| in_doubt(record, it) && paid(account, &it.attempt)),
        ),
        (
            "status 500 after the effect",
            struck(&[ErrorAfterEffect], &|record, account, it| in_doubt(record, it) && paid(account, &it.attempt)),
        ),
        (
            "done reported after the lease",
            struck(&[Slow], &|record, _, it| {
                lapsed(record, &it.attempt) && said(record, &it.attempt, "executor", "done")
            }),
        ),
        (
            "call after the lease refused by its fence, and paid by another attempt",
            requests(&|record, account| {
                record.state() == "executed" && account.turned_away.iter().any(|attempt| lapsed(record, attempt))
            }),
        ),
        (
            "call landed after an unfenced not-found",
            struck(&[Missed], &|record, account, it| {
                said(record, &it.attempt, "probe", "unknown") && paid(account, &it.attempt)
            }),
        ),
        (
            "probe's reply dropped",
            requests(&|record, account| account.unanswered.iter().any(|it| said(record, it, "probe", "unknown"))),
        ),
        ("left unknown with a case", requests(&|record, _| record.state() == "unknown")),
        ("refused by the bank", struck(&[Refused], &|record, _, it| said(record, &it.attempt, "executor", "refused"))),
        ("document changed before any attempt", requests(&|it, _| found_changed(it) && !it.has("execution.begun"))),
        ("document changed between attempts", requests(&|it, _| found_changed(it) && it.has("execution.begun"))),
        ("approval expired", requests(&|record, _| record.has("request.approved") && record.state() == "expired")),
    ]
}

fn elsewhere(records: &[Record], traffic: &Traffic) -> Vec<(&'static str, usize)> {
    let requests = |marked: &dyn Fn(&Record) -> bool| records.iter().filter(|record| marked(record)).count();
    let refused = |record: &Record, code| begins(traffic, record).any(|begin| is_refused(begin, code));
    let raced = |record: &Record| {
        let overlap = |a: &Begin, b: &Begin| a.during.start < b.during.end && b.during.start < a.during.end;
        let beat = |winner| begins(traffic, record).any(|it| is_refused(it, "NOT_EXECUTABLE") && overlap(winner, it));
        begins(traffic, record).filter(|begin| begin.reply["repeated"] == false).any(beat)
    };
    let recovered = |record: &Record, attempt| record.about(attempt, "execution.extended").next().is_some();
    vec![
        ("begins raced, and one won", requests(&raced)),
        ("begin refused as expired", requests(&|record| refused(record, "APPROVAL_EXPIRED"))),
        ("begin refused as pending", requests(&|it| it.state() == "pending" && refused(it, "NOT_EXECUTABLE"))),
        ("begin refused as rejected", requests(&|it| it.state() == "rejected" && refused(it, "NOT_EXECUTABLE"))),
        ("vetoed by the guard", requests(&|it| it.all("execution.refused").any(|it| it["reason"]["code"] == "VETOED"))),
        (
            "approval superseded by a revision",
            requests(&|record| record.all("request.superseded").any(|event| event["byRevision"] == 2)),
        ),
        (
            "worker killed before it got its permit",
            requests(&|record| traffic.orphaned.iter().any(|(attempt, at)| died_in(record, attempt, *at))),
        ),
        (
            "permit lost, asked for again and extended",
            requests(&|record| traffic.lost_permits.iter().any(|attempt| recovered(record, attempt))),
        ),
        ("reply to an accepted report lost", traffic.lost_receipts),
    ]
}

/// Whether an attempt was running at that moment, and its executor was never heard from again.
fn died_in(record: &Record, attempt: &Value, at: Timestamp) -> bool {
    let ran_on = record.about(attempt, "execution.lapsed").any(|lapse| time(&lapse["at"]) > at);
    ran_on && record.findings(attempt, "executor").is_empty()
}

fn begins<'a>(traffic: &'a Traffic, record: &'a Record) -> impl Iterator<Item = &'a Begin> {
    traffic.begins.iter().filter(|begin| begin.request == record.submitted.id)
}

fn is_refused(begin: &Begin, code: &str) -> bool {
    begin.reply.get("reasons").is_some_and(|reasons| items(reasons).any(|reason| reason["code"] == code))
}

fn account<'a>(ledger: &'a Ledger, record: &Record) -> &'a Account {
    &ledger.accounts[record.submitted.action.number]
}
