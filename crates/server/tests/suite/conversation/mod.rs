//! Plays the files in `tests/conversations`, whose README has the format. Each reply is checked against Camunda's
//! description of its API, and with `PARAF_CAMUNDA` against the reply of a running Camunda.

mod access;
mod comparison;
mod description;
mod script;
mod spoiling;
mod stored;

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, thread};

use paraf_testkit::{Backend, Client, Database};

use crate::harness::Paraf;
use description::Description;
use script::{Party, Step};

paraf_testkit::on_both_databases!(all_go_as_written);

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/conversations")
}

/// Each with its name. `PARAF_CONVERSATION` picks those whose names begin with it.
fn scripts() -> Vec<(String, Vec<(usize, Step)>)> {
    let wanted = env::var("PARAF_CONVERSATION").unwrap_or_default();
    let names = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names = names.filter(|name| name.ends_with(".txt") && name.starts_with(&wanted));
    let all: Vec<_> =
        names.map(|name| (name.clone(), script::read(&fs::read_to_string(folder().join(name)).unwrap()))).collect();
    assert!(!all.is_empty());
    all
}

fn all_go_as_written(database: Database) {
    let description = Description::load();
    let camunda = env::var("PARAF_CAMUNDA").ok().filter(|_| database.backend() == Backend::Sqlite);
    let mut faults = Vec::new();
    for (name, steps) in scripts() {
        let paraf = Paraf::start(Database::new(database.backend()));
        let mut ours = Party::new(paraf.admin.clone(), false);
        let found = play(&paraf, &mut ours, camunda.as_deref(), description.as_ref(), steps);
        faults.extend(found.into_iter().map(|(line, fault)| format!("{name}:{line}: {fault}")));
        paraf.verify();
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn play(
    paraf: &Paraf,
    ours: &mut Party,
    camunda: Option<&str>,
    description: Option<&Description>,
    steps: Vec<(usize, Step)>,
) -> Vec<(usize, String)> {
    let mut theirs = camunda.map(|url| Party::new(Client::anonymous(url.trim_end_matches("/engine-rest")), true));
    let (mut faults, mut excused) = (Vec::new(), Vec::new());
    for (line, step) in steps {
        match step {
            Step::As(_) | Step::Receiver(_) | Step::Sealing => drop(take(ours, paraf, &step)),
            Step::Wait(_) => {
                take(ours, paraf, &step);
                theirs.iter().for_each(|_| thread::sleep(Duration::from_secs(3)));
            }
            Step::Differs(fields) => excused.extend(fields),
            Step::OnlyParaf => theirs = None,
            Step::Exchange(exchange) => {
                let (reply, mut found) = ours.ask(&exchange);
                found.extend(description.iter().flat_map(|description| description.check(&exchange, &reply)));
                if let Some(theirs) = theirs.as_mut().filter(|_| !exchange.only_paraf) {
                    let (other, unexpected) = theirs.ask(&exchange);
                    found.extend(unexpected.into_iter().map(|fault| format!("Camunda: {fault}")));
                    found.extend(comparison::differences(&reply, &other, &excused));
                }
                faults.extend(found.into_iter().map(|fault| (line, fault)));
            }
        }
    }

    faults
}

/// Takes a step on Paraf's side alone, and says how a reply is not as expected.
fn take(party: &mut Party, paraf: &Paraf, step: &Step) -> Vec<String> {
    match step {
        Step::As(user) => party.client = if user == "admin" { paraf.admin.clone() } else { paraf.user(user) },
        Step::Wait(seconds) => paraf.advance(Duration::from_secs(*seconds)),
        Step::Sealing => paraf.use_sealer(),
        Step::Receiver(name) => paraf.park_events_for(name),
        Step::Exchange(exchange) => return party.ask(exchange).1,
        Step::Differs(_) | Step::OnlyParaf => {}
    }
    Vec::new()
}

#[test]
fn every_operation_succeeds_in_some_conversation() {
    let (all, steps) = (paraf_server::camunda_operations(), scripts().into_iter().flat_map(|(_, steps)| steps));
    let succeeding = steps.filter_map(|(_, step)| if let Step::Exchange(it) = step { Some(it) } else { None });
    let used: Vec<_> = succeeding.filter(|it| it.status < 300).filter_map(|it| it.operation(&all).cloned()).collect();
    assert_eq!(all.iter().filter(|operation| !used.contains(operation)).collect::<Vec<_>>(), [&all[0]; 0]);
}
