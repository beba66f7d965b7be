//! The actions of one seed, and what is to befall each.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

const APPROVED: usize = 1020;
const UNAPPROVED: usize = 60;
/// While the server waits for the bank. Blind kills come whatever the victim is doing.
const SERVER_KILLS: usize = 6;
const BLIND_SERVER_KILLS: usize = 4;
const BLIND_WORKER_KILLS: usize = 20;
/// Kills that can strand a reservation for 30 seconds fall among this many actions, so that the rest fill the wait.
const EARLY: usize = 500;

pub const LEASE: Duration = Duration::from_secs(2);

pub struct Action {
    /// The document's id, which is also its place in the plan.
    pub number: usize,
    pub terms: Terms,
    /// `approve` or `reject`. With none it stays pending.
    pub verdict: Option<&'static str>,
    pub twist: Option<Twist>,
    /// What befalls its first calls to the bank. Later ones go well.
    pub mishaps: Vec<Mishap>,
    /// Who is killed as it is submitted, whatever they are doing.
    pub victim: Option<Process>,
}

/// Each combination is a definition.
#[derive(Clone, Copy)]
pub struct Terms {
    /// Whether Paraf asks a source and a guard and calls the bank, or workers do the work.
    pub pushed: bool,
    /// Whether it has a status target.
    pub probed: bool,
    /// Whether its approval runs out within seconds.
    pub brief: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Twist {
    /// Several workers begin it at once, without fetching it.
    Contested,
    /// The document changes at its source before any attempt.
    Edited,
    /// A revision with another amount races the execution.
    Revised,
    Vetoed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    Busy,
    /// The bank is busy, and the document changes before the next attempt.
    BusyAndEdited,
    Refused,
    CutBeforeEffect,
    CutAfterEffect,
    ErrorAfterEffect,
    KilledBeforeEffect,
    KilledAfterEffect,
    /// The call is held until its lease has run out.
    Slow,
    /// The call is held until a probe has fenced it.
    Overtaken,
    /// The call is held until a probe has missed it and set no fence. Then it lands, and its reply is lost.
    Missed,
}

#[derive(Clone, Copy)]
pub enum Process {
    Server(usize),
    Worker(usize),
}

pub fn draw(rng: &mut Rng) -> Vec<Action> {
    let mut verdicts = vec![Some("approve"); APPROVED];
    verdicts.extend([Some("reject"), None].repeat(UNAPPROVED / 2));
    rng.shuffle(&mut verdicts);
    let mut plan: Vec<_> = (0..).zip(verdicts).map(|(number, verdict)| Action::draw(number, verdict, rng)).collect();

    let is_plain_push = |it: &&mut Action| it.terms.pushed && it.twist.is_none() && it.verdict == Some("approve");
    for action in rng.choose_multiple(plan[..EARLY].iter_mut().filter(is_plain_push), SERVER_KILLS) {
        action.mishaps = vec![if rng.bool() { Mishap::KilledBeforeEffect } else { Mishap::KilledAfterEffect }];
    }
    for kill in 0..BLIND_SERVER_KILLS + BLIND_WORKER_KILLS {
        let kind = if kill < BLIND_SERVER_KILLS { Process::Server } else { Process::Worker };
        plan[rng.usize(..EARLY)].victim = Some(kind(rng.usize(..)));
    }
    plan
}

impl Action {
    fn draw(number: usize, verdict: Option<&'static str>, rng: &mut Rng) -> Self {
        let terms = Terms { pushed: rng.u8(..100) < 45, probed: rng.u8(..100) < 75, brief: rng.u8(..100) < 8 };
        let twist = match rng.u8(..100) {
            _ if !terms.pushed && (terms.brief || verdict != Some("approve")) => Some(Twist::Contested),
            0..5 => Some(Twist::Edited),
            5..11 if verdict == Some("approve") => Some(Twist::Revised),
            11..14 if terms.pushed => Some(Twist::Vetoed),
            14..45 if !terms.pushed => Some(Twist::Contested),
            _ => None,
        };
        let mut mishaps = Vec::new();
        while mishaps.len() < 2 && rng.u8(..100) < 35 {
            mishaps.push(Mishap::draw(terms, twist, rng));
        }
        // The pauses after two fruitless attempts outlast a brief approval.
        if terms.brief && rng.bool() {
            mishaps = vec![Mishap::Busy; 2];
        }
        Self { number, terms, verdict, twist, mishaps, victim: None }
    }

    pub fn document(&self, revision: u64) -> Value {
        json!({ "payee": format!("supplier-{}", self.number), "amount": 100 * revision })
    }
}

impl Mishap {
    fn draw(terms: Terms, twist: Option<Twist>, rng: &mut Rng) -> Self {
        use Mishap::*;
        let mut possible = vec![Busy, Refused, CutBeforeEffect, CutAfterEffect, ErrorAfterEffect];
        possible.extend(if terms.probed { vec![Overtaken, Missed] } else { vec![Slow; 4] });
        if !terms.pushed {
            possible.extend([KilledBeforeEffect, KilledAfterEffect]);
        }
        // A rival could present what it read before the edit, and Paraf could not know.
        if twist.is_none() {
            possible.push(BusyAndEdited);
        }
        rng.choice(possible).unwrap()
    }
}

impl Terms {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(|bits| Self { pushed: bits & 1 != 0, probed: bits & 2 != 0, brief: bits & 4 != 0 })
    }

    pub fn code(self) -> String {
        let by = if self.pushed { "PUSHED" } else { "PULLED" };
        format!("{by}{}{}", if self.probed { "_PROBED" } else { "" }, if self.brief { "_BRIEF" } else { "" })
    }

    pub fn valid_for(self) -> Duration {
        Duration::from_secs(if self.brief { 2 } else { 3600 })
    }

    pub fn definition(self) -> Value {
        let period = |length: Duration| format!("PT{}S", length.as_secs());
        let mut definition = json!({
            "code": self.code(), "submitters": "role('requester')", "document": { "type": self.code().to_lowercase() },
            "nodes": [{ "key": "CHECK", "candidateRule": "role('checker')" }],
            "execution": { "lease": period(LEASE), "validFor": period(self.valid_for()) },
        });
        if self.pushed {
            definition["businessSystem"] = json!({ "source": "erp", "guard": "erp" });
            definition["execution"]["target"] = json!("bank");
        } else {
            definition["execution"]["executors"] = json!("role('executor')");
        }
        if self.probed {
            definition["execution"]["status"] = json!("bank-status");
        }
        definition
    }
}
