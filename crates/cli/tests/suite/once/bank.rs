//! The business system: the documents' source, the guard, and a bank that pays as often as it is told to.
//!
//! Only a fence makes the bank refuse an attempt. It never looks at what it has paid before, or at the source.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::http::{Answer, Call};
use super::plan::{Action, LEASE, Mishap, Process, Twist};
use super::stage::{Stage, caller};

pub const SECRET: &str = "YSB0aHJvd2F3YXkga2V5IGZvciB0aGUgYmFuaw==";
/// A call is held no longer for a probe that a kill has delayed.
const LONGEST_HOLD: Duration = Duration::from_secs(15);

pub struct Bank {
    ledger: Mutex<Ledger>,
    changed: Condvar,
}

#[derive(Clone, Default)]
pub struct Ledger {
    /// One for each action.
    pub accounts: Vec<Account>,
    pub complaints: Vec<String>,
    open_calls: usize,
}

/// Attempts are named by their ids, as JSON.
#[derive(Clone, Default)]
pub struct Account {
    pub effects: Vec<Effect>,
    pub struck: Vec<Strike>,
    /// The attempts whose call came up against their fence.
    pub turned_away: Vec<Value>,
    /// The attempts about which a probe got no reply.
    pub unanswered: Vec<Value>,
    /// As its source has it now.
    document: Value,
    fenced: Vec<Value>,
    /// The held attempts that the next probe will fail to fence.
    hidden: Vec<Value>,
    calls: usize,
}

#[derive(Clone)]
pub struct Effect {
    pub attempt: Value,
    pub operation: Value,
    pub document: Value,
    /// The document as its source had it then.
    pub at_source: Value,
}

#[derive(Clone)]
pub struct Strike {
    pub mishap: Mishap,
    pub attempt: Value,
    pub at: Timestamp,
}

impl Bank {
    pub fn new(plan: &[Action]) -> Self {
        let accounts = plan.iter().map(|action| Account { document: action.document(1), ..Account::default() });
        Self {
            ledger: Mutex::new(Ledger { accounts: accounts.collect(), ..Ledger::default() }),
            changed: Condvar::new(),
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    /// Waits until no call is held.
    pub fn settled_ledger(&self) -> Ledger {
        self.changed.wait_while(self.ledger(), |ledger| ledger.open_calls > 0).unwrap().clone()
    }

    pub fn revise(&self, action: &Action) {
        self.with_account(action, |account| account.revise(action));
    }

    fn with_account<T>(&self, action: &Action, change: impl FnOnce(&mut Account) -> T) -> T {
        change(&mut self.ledger().accounts[action.number])
    }

    pub fn answer(&self, stage: &Stage, call: &Call) -> Answer {
        if let Some(flaw) = flaw_in(call) {
            self.ledger().complaints.push(format!("{flaw}: {}", call.text));
            return Some((401, json!({})));
        }
        let action = &stage.plan[call.body["documentId"].as_str().unwrap().parse::<usize>().unwrap()];
        self.ledger().open_calls += 1;
        let answer = match (call.path.as_str(), call.body["type"].as_str().unwrap()) {
            ("/erp", "source") => Some((200, self.with_account(action, |it| json!({ "document": it.document })))),
            ("/erp", "guard") => Some((200, self.guard(action, call))),
            ("/bank", "execute") => self.execute(stage, action, call),
            ("/bank-status", "status") => self.with_account(action, |it| it.status(&call.body, stage.roll(5) == 0)),
            (path, kind) => {
                self.ledger().complaints.push(format!("{path} got a call of the type {kind}"));
                None
            }
        };
        self.ledger().open_calls -= 1;
        self.changed.notify_all();
        answer
    }

    fn guard(&self, action: &Action, call: &Call) -> Value {
        let is_for_decision = call.body["before"] == "decision";
        // The last moment at which an edit is sure to come before Paraf's next look at the source.
        if is_for_decision && action.twist == Some(Twist::Edited) {
            self.revise(action);
        }
        json!({ "allow": is_for_decision || action.twist != Some(Twist::Vetoed) })
    }

    fn execute(&self, stage: &Stage, action: &Action, call: &Call) -> Answer {
        use Mishap::*;
        let attempt = &call.body["attempt"];
        let land = || self.with_account(action, |account| account.land(&call.body));
        let Some(mishap) = self.with_account(action, |account| account.next_mishap(action, attempt)) else {
            return land();
        };
        let answer = match mishap {
            Busy | BusyAndEdited => Some((429, json!({}))),
            Refused => Some((422, json!({}))),
            CutBeforeEffect | KilledBeforeEffect => None,
            CutAfterEffect | KilledAfterEffect => land().and(None),
            ErrorAfterEffect => land().and(Some((500, json!({})))),
            Slow => {
                thread::sleep(LEASE + LEASE / 4);
                land()
            }
            Overtaken => {
                self.hold(action, |account| !account.fenced.contains(attempt));
                land()
            }
            Missed => {
                self.hold(action, |account| account.hidden.contains(attempt));
                land().and(None)
            }
        };
        let strike = Strike { mishap, attempt: attempt.clone(), at: Timestamp::now() };
        self.with_account(action, |account| account.struck.push(strike));
        if matches!(mishap, KilledBeforeEffect | KilledAfterEffect) {
            stage.kill(caller(call));
        }
        answer
    }

    fn hold(&self, action: &Action, so_long_as: impl Fn(&Account) -> bool) {
        let holds = |ledger: &mut Ledger| so_long_as(&ledger.accounts[action.number]);
        drop(self.changed.wait_timeout_while(self.ledger(), LONGEST_HOLD, holds).unwrap());
    }
}

impl Ledger {
    pub fn effects(&self) -> usize {
        self.accounts.iter().map(|account| account.effects.len()).sum()
    }
}

impl Account {
    fn revise(&mut self, action: &Action) {
        self.document = action.document(2);
    }

    /// A fenced attempt has none. So no later attempt is under way when the document is edited, and any effect after
    /// an edit was begun after it.
    fn next_mishap(&mut self, action: &Action, attempt: &Value) -> Option<Mishap> {
        let mishap = *action.mishaps.get(self.calls).filter(|_| !self.fenced.contains(attempt))?;
        self.calls += 1;
        match mishap {
            Mishap::BusyAndEdited => self.revise(action),
            Mishap::Missed => self.hidden.push(attempt.clone()),
            _ => {}
        }
        Some(mishap)
    }

    fn land(&mut self, order: &Value) -> Answer {
        let [attempt, operation, document] = ["attempt", "operationId", "document"].map(|name| order[name].clone());
        if self.fenced.contains(&attempt) {
            self.turned_away.push(attempt);
            return Some((409, json!({ "outcome": "no-effect" })));
        }
        self.effects.push(Effect { attempt, operation, document, at_source: self.document.clone() });
        Some((200, json!({})))
    }

    fn status(&mut self, probe: &Value, is_unlucky: bool) -> Answer {
        // Only once, because Paraf's pause doubles each time.
        let (attempt, loses_reply) = (&probe["attempt"], is_unlucky && self.unanswered.is_empty());
        let reply = if self.effects.iter().any(|effect| effect.operation == probe["operationId"]) {
            json!({ "outcome": "done" })
        } else if self.hidden.extract_if(.., |hidden| hidden == attempt).count() > 0 {
            json!({ "outcome": "not-found" })
        } else {
            self.fenced.push(attempt.clone());
            json!({ "outcome": "not-found", "fenced": true })
        };
        self.unanswered.extend(loses_reply.then(|| attempt.clone()));
        (!loses_reply).then_some((200, reply))
    }
}

fn flaw_in(call: &Call) -> Option<&'static str> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64_STANDARD.decode(SECRET).unwrap());
    let signed = format!("{}.{}.{}", call.header("webhook-id"), call.header("webhook-timestamp"), call.text);
    let signature = format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(&key, signed.as_bytes())));
    if matches!(caller(call), Process::Server(_)) && call.header("webhook-signature") != signature {
        return Some("a call has a wrong signature");
    }
    let is_keyed = call.body["operationId"] == call.header("idempotency-key");
    (call.path == "/bank" && !is_keyed).then_some("an order's Idempotency-Key is not its operation id")
}
