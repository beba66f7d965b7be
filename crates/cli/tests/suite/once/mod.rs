//! An approved action happens once or visibly not at all, whatever fails around it.
//!
//! Real servers and worker processes pay at a bank that counts effects and does not deduplicate. `PARAF_SEED` picks the
//! plan; how the processes interleave differs from run to run. `--nocapture` shows the counts.

mod bank;
mod clerks;
mod crew;
mod http;
mod oracle;
mod plan;
mod record;
mod relay;
mod servers;
mod stage;
mod tally;

use std::env;
use std::sync::atomic::Ordering::Relaxed;

use paraf_testkit::{Database, on_both_databases};

use crate::office::assert_consistent;
use stage::Stage;

on_both_databases!(no_effect_happens_twice_or_without_approval);

fn no_effect_happens_twice_or_without_approval(database: Database) {
    let seed = env::var("PARAF_SEED").map_or(1, |seed| seed.parse().expect("PARAF_SEED is a number"));
    println!("PARAF_SEED={seed} on {:?}", database.backend());
    let stage = Stage::open(&database, seed);
    let submitted = clerks::submit_and_decide(&stage);
    let (records, ledger) = record::at_rest(&stage, &submitted);

    let (traffic, cut_off) = (stage.relay.traffic().clone(), stage.servers.cut_off.load(Relaxed));
    let (states, faults) = (tally::end_states(&records, &ledger), tally::faults(&records, &ledger, &traffic, cut_off));
    for (what, count) in states.iter().chain(&faults) {
        println!("{count:>6}  {what}");
    }
    let violations = [oracle::violations(&records, &ledger), ledger.complaints, traffic.complaints].concat();
    assert!(violations.is_empty(), "{} violations:\n{}", violations.len(), violations.join("\n"));

    let approved = records.iter().filter(|record| record.submitted.revision == 1 && record.has("request.approved"));
    let (approved, executed) = (approved.count(), records.iter().filter(|record| record.state() == "executed").count());
    assert!(approved >= 1000, "only {approved} actions were approved");
    assert!(executed * 2 >= stage.plan.len(), "only {executed} of {} actions were executed", stage.plan.len());
    let missing: Vec<_> = faults.iter().filter(|(_, count)| *count == 0).map(|(fault, _)| fault).collect();
    assert!(missing.is_empty(), "these faults never occurred: {missing:?}");

    drop(stage);
    assert_consistent(&database);
}
