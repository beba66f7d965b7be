//! Requests to pay, which a governed task or a person submits. The book stands for the bank: a worker with a permit
//! pays or does not, and whoever reports on that tells the truth, late or never.

use std::collections::{BTreeMap, HashMap, HashSet};

use paraf_engine::approval::{Outcome, Request, State, Verdict};
use paraf_engine::chain::Digest;
use paraf_engine::commands::*;
use paraf_engine::{Caller, Id, RootId};
use serde_json::json;

use super::book::Book;
use super::moves::maker;
use super::{Game, Order};
use crate::chance::{chance, pick};
use crate::inspector::Known;
use crate::world::{self, SYSTEM};

const PAY: &str = "
code: PAY
submitters: role('requester')
expiresAfter: PT12H
document: { type: payment, approvalRelevant: [purpose] }
nodes: [{ key: CHECK, candidateRule: role('approver') }]
execution: { executors: role('worker'), validFor: PT12H }
";

#[derive(Default)]
pub struct Payments {
    /// Each document, with the fingerprints that were approved.
    approved: HashSet<(RootId, Digest)>,
    /// What was presented for each fingerprint.
    purposes: HashMap<Digest, &'static str>,
    attempts: Vec<Attempt>,
    pub uncounted: usize,
}

#[derive(Clone, Copy)]
struct Attempt {
    id: Id,
    paid: bool,
    /// Whether Paraf has been told that it had no effect.
    ruled_out: bool,
}

impl Game<'_> {
    /// The maker is an approver too, and must never get to use that.
    pub async fn organise(&mut self) {
        self.cluster.calm.organise(SYSTEM).await;
        let roles = ["requester", "admin", "approver"].map(|role| json!({ "role": role }));
        let users = json!([{ "id": "maker", "roles": roles }, { "id": "second", "roles": [{ "role": "operator" }] }]);
        self.cluster.send(Caller::System, world::directory(users)).await.unwrap();
        assert!(self.cluster.deploy("pay.yaml", PAY).await.is_ok());
    }

    /// Takes a request a step further, or tries what its state does not allow.
    pub fn pay(&mut self, request: Option<Id>) -> Order {
        let all = requests(&self.cluster.inspector.roots);
        let open = all.filter(|(id, it)| request.map_or(!it.state.has_ended(), |wanted| wanted == *id));
        let Some((id, request)) = self.rng.choice(Vec::from_iter(open)).map(|(id, it)| (id, it.clone())) else {
            let document_id = self.book.payments.approved.len().to_string().into();
            let submit = Submit { definition: "PAY".into(), document_id, ..world::expense() };
            return self.order_of(maker(), submit, |_, _| {});
        };
        let attempts = self.book.payments.attempts.iter().filter(|attempt| attempt.id.root == id.root);
        let attempts = Vec::from_iter(attempts.copied());
        match (request.state, attempts.last(), self.rng.u32(..100)) {
            (.., 0..15) => self.begin(id),
            (.., 15..18) => {
                let cancel = CancelRequest { request: id, duplicate_of: None, reason: reason() };
                self.order_of(maker(), cancel, |_, _| {})
            }
            (_, Some(_), 18..30) => {
                let attempt = pick(&mut self.rng, &attempts);
                self.report(attempt)
            }
            (State::Unknown, Some(&last), 30..85) => self.reconcile(id, &request, last),
            (State::Executing | State::Unknown, Some(&last), _) => self.report(last),
            (State::Approved, ..) => self.begin(id),
            _ => self.decide(id, &request),
        }
    }

    fn decide(&mut self, id: Id, request: &Request) -> Order {
        let actor = if chance(&mut self.rng, 85) { "approver" } else { pick(&mut self.rng, &["maker", "worker"]) };
        let verdict = if chance(&mut self.rng, 80) { Verdict::Approve } else { Verdict::Reject };
        let task = id.root.with(request.steps.last().map_or(0, |step| step.n()));
        let (revision, fingerprint) = (request.submission.revision, request.submission.fingerprint);
        let (on_behalf_of, reason_code, attachments) = Default::default();
        let decide = Decide { task, revision, verdict, on_behalf_of, reason: reason(), reason_code, attachments };
        self.order_of(Caller::user(actor), decide, move |book, _| {
            assert_eq!(actor, "approver", "somebody decided who may not");
            book.payments.approved.extend((verdict == Verdict::Approve).then_some((id.root, fingerprint)));
        })
    }

    fn begin(&mut self, request: Id) -> Order {
        let (purpose, paid) = (if chance(&mut self.rng, 90) { "train" } else { "plane" }, self.rng.bool());
        let document = Some(json!({ "purpose": purpose }));
        let begin = Begin { request, document, attachments: None, manual: false, reason: None };
        self.order_of(Caller::user("worker"), begin, move |Book { payments, .. }, permit| {
            let fingerprint = permit.request.submission.fingerprint;
            assert!(payments.approved.contains(&(request.root, fingerprint)), "a permit was given without approval");
            assert_eq!(*payments.purposes.entry(fingerprint).or_insert(purpose), purpose, "another document was paid");
            let mut earlier = payments.attempts.iter().filter(|attempt| attempt.id.root == request.root);
            assert!(earlier.all(|attempt| attempt.ruled_out), "a permit was given for what may have been paid");
            payments.attempts.push(Attempt { id: permit.attempt, paid, ruled_out: false });
            payments.uncounted += usize::from(paid);
        })
    }

    fn report(&mut self, Attempt { id, paid, .. }: Attempt) -> Order {
        let truth = if paid { Outcome::Done } else { Outcome::NoEffect };
        let outcome = if chance(&mut self.rng, 35) { Outcome::Unknown } else { truth };
        let report = Report { attempt: id, outcome, reason: None, status: None, result: None };
        self.order_of(Caller::user("worker"), report, move |book, _| book.rule_out(id, outcome == Outcome::NoEffect))
    }

    fn reconcile(&mut self, id: Id, request: &Request, last: Attempt) -> Order {
        let Some(proposal) = &request.proposal else {
            let reconcile = Reconcile { request: id, took_effect: last.paid, reason: reason() };
            let then = move |book: &mut Book, view: paraf_engine::approval::RequestView| {
                book.rule_out(last.id, !last.paid && view.state.has_ended());
            };
            return self.order_of(Caller::user("operator"), reconcile, then);
        };
        let confirm = SettleCorrection { correction: proposal.id, confirm: true, reason: None };
        let operator = pick(&mut self.rng, &["second", "second", "operator"]);
        self.order_of(Caller::user(operator), confirm, move |book, _| book.rule_out(last.id, operator == "second"))
    }
}

impl Book {
    fn rule_out(&mut self, attempt: Id, ruled_out: bool) {
        self.payments.attempts.iter_mut().filter(|it| it.id == attempt).for_each(|it| it.ruled_out |= ruled_out);
    }

    pub fn has_approved(&self, document: RootId) -> bool {
        self.payments.approved.iter().any(|(root, _)| *root == document)
    }
}

pub fn check(Book { payments, .. }: &Book, roots: &BTreeMap<RootId, Known>) {
    for (id, request) in requests(roots) {
        let (state, submission) = (request.state, &request.submission);
        let was_approved = payments.approved.contains(&(id.root, submission.fingerprint));
        assert!(was_approved || !state.is_in_execution() && state != State::Executed, "nobody approved {id}");
        let was_paid = payments.attempts.iter().any(|attempt| attempt.id.root == id.root && attempt.paid);
        let may_be_paid = matches!(state, State::Executing | State::Unknown | State::Executed);
        assert!(if was_paid { may_be_paid } else { state != State::Executed }, "the bank disagrees on {id}: {state:?}");
        let is_open = |task: Id| roots[&task.root].history.runtime.waits.contains_key(&task.n);
        assert!(state != State::Pending || submission.process_task.is_none_or(is_open), "{id} has outlived its task");
    }
}

/// The latest of each document.
fn requests(roots: &BTreeMap<RootId, Known>) -> impl Iterator<Item = (Id, &Request)> {
    let latest = roots.iter().filter_map(|(root, known)| Some((root, known.record.document.as_ref()?.latest())));
    latest.map(|(root, request)| (root.with(request.n), request))
}

fn reason() -> Option<String> {
    Some("because".to_owned())
}
