//! Runs one seed: publishes definitions, changes the directory, moves the clock, and after each move holds Paraf's
//! requests against the checker's.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use paraf_engine::approval::{State, Verdict};
use paraf_engine::commands::*;
use paraf_engine::{Caller, Id, Time};
use serde_json::{Value, json};

use super::definition::*;
use super::directory::*;
use super::ledger::{Allowances, Ledger};
use crate::chance::*;
use crate::cluster::Cluster;
use crate::world::SYSTEM;

const MOVES_PER_DEFINITION: usize = 70;
const DOCUMENTS_PER_DEFINITION: usize = 3;

pub struct Game<'s> {
    pub cluster: Cluster<'s>,
    pub rng: Rng,
    pub directory: Directory,
    pub code: String,
    pub definition: Option<Definition>,
    pub files: Vec<File>,
    allowances: Allowances,
    approved: BTreeSet<Id>,
    versions: usize,
}

/// A document, as the checker and Paraf each have it.
pub struct File {
    pub ledger: Ledger,
    pub shown: RequestDetail,
}

impl<'s> Game<'s> {
    pub async fn new(cluster: Cluster<'s>) -> Self {
        let mut rng = cluster.plan.rng("directory");
        let directory = Directory::random(&mut rng, 9);
        let (code, files, allowances, approved, versions) = Default::default();
        let mut game = Self { cluster, rng, directory, code, definition: None, files, allowances, approved, versions };
        game.merge(game.directory.json()).await;
        game
    }

    pub async fn play_round(&mut self, round: usize) {
        (self.code, self.definition, self.files, self.allowances) =
            (format!("D{round}"), None, Vec::new(), Allowances::new());
        let Some(rng) = self.cluster.plan.part(&self.code) else { return };
        self.rng = rng;
        self.publish().await;
        for step in round * MOVES_PER_DEFINITION..(round + 1) * MOVES_PER_DEFINITION {
            let Some(rng) = self.cluster.begin_step(step).await else { continue };
            self.rng = rng;
            self.make_move().await;
            self.cluster.end_step().await;
        }
    }

    async fn make_move(&mut self) {
        let file = self.rng.usize(..DOCUMENTS_PER_DEFINITION).min(self.files.len());
        match self.rng.u32(..100) {
            0..2 => self.publish().await,
            2..6 => self.wait().await,
            6..11 => self.change_directory().await,
            11..18 => self.delegate().await,
            _ => {
                self.act_on(file).await;
                return self.compare(file).await;
            }
        }
        // Decisions must hold before the sweep has run too. Only quorums depend on when it does.
        if self.rng.bool() || self.files.iter().any(|file| !file.ledger.open_quorums().is_empty()) {
            self.cluster.run_jobs().await;
            self.cluster.calm.assert_nothing_was_missed("the last move").await;
        }
        for file in 0..self.files.len() {
            self.compare(file).await;
        }
    }

    pub async fn send<C: Repeatable + Clone>(&mut self, actor: Word, command: C) -> Option<C::Reply> {
        self.cluster.send(Caller::user(actor), command).await.ok()
    }

    pub async fn read(&mut self, request: Id) -> RequestDetail {
        self.cluster.reader().execute(SYSTEM, ReadRequest { request }).await.unwrap()
    }

    async fn compare(&mut self, number: usize) {
        let Some(file) = self.files.get(number) else { return };
        let shown = self.read(file.shown.request.id).await;
        let (ledger, request) = (&mut self.files[number].ledger, &shown.request);
        ledger.proceed(&self.directory, &mut self.allowances);
        if request.state == State::Approved {
            ledger.vouch();
            assert_eq!(request.unattended, !ledger.is_attended(), "whether {} is unattended", request.id);
            if self.approved.insert(request.id) {
                self.cluster.count(if request.unattended { "approved unattended" } else { "approved by people" });
            }
        }
        assert_eq!(request.state.name(), ledger.state, "the state of {}", request.id);
        let mut open = BTreeSet::new();
        for step in &request.steps {
            for (chair, seat) in step.seats.iter().enumerate().filter(|(_, seat)| seat.open) {
                open.insert((step.key.as_str(), chair));
                let bench = ledger.bench(&self.directory, &step.key, chair);
                for id in shown.deciders[&seat.task].iter().filter(|_| bench.sitting.step.rule.is_some()) {
                    let admitted = PEOPLE.iter().any(|holder| bench.admits(word(id), holder, None));
                    assert!(admitted, "{id} is offered {} of {}", step.key, request.id);
                }
            }
        }
        assert_eq!(open, ledger.open_chairs(), "the open seats of {}", request.id);
        self.files[number].shown = shown;
    }

    /// A first version, the same route under another name, or another route.
    async fn publish(&mut self) {
        let ways = [
            Unattended::Denied,
            Unattended::Denied,
            Unattended::Denied,
            Unattended::Allowed,
            Unattended::Capped(1, 900),
            Unattended::Capped(3, 150),
        ];
        let unattended = self.definition.as_ref().map_or(pick(&mut self.rng, &ways), |known| known.unattended);
        self.versions += 1;
        let name = format!("V{}_", self.versions);
        loop {
            let same = self.definition.clone().filter(|_| chance(&mut self.rng, 20));
            let definition = same.unwrap_or_else(|| Definition::random(&mut self.rng, &name, unattended));
            let text = definition.json(&self.code, &name).to_string();
            match self.cluster.deploy(&format!("{}.yaml", self.code), &text).await {
                Ok(_) => return self.definition = Some(definition),
                Err(error) => {
                    let of_route = ["APPROVE", "no route"].iter().any(|sign| format!("{error:?}").contains(sign));
                    assert!(of_route, "{text}: {error:?}");
                }
            }
        }
    }

    async fn merge(&mut self, patch: Value) {
        self.cluster.send(Caller::System, serde_json::from_value::<MergeDirectory>(patch).unwrap()).await.unwrap();
    }

    async fn wait(&mut self) {
        let hours = pick(&mut self.rng, &[1, 3, 4, 4, 24, 48]);
        self.cluster.note(format!("the clock jumps by {hours} hours"));
        self.cluster.calm.advance(Duration::from_hours(hours as u64));
        self.cluster.run_jobs().await;
        self.directory.now += hours;
        self.files.iter_mut().for_each(|file| file.ledger.wait(hours, self.directory.now));
    }

    async fn change_directory(&mut self) {
        let (id, unit) = (pick(&mut self.rng, &PEOPLE), pick(&mut self.rng, &CENTRES));
        if chance(&mut self.rng, 15) {
            self.directory.owners.insert(unit, id);
            return self.merge(json!({ "units": [{ "id": unit, "owner": id }] })).await;
        }
        let person = Person::random(&mut self.rng, id, self.directory.now / 24);
        self.merge(json!({ "users": [person.json(id)] })).await;
        self.directory.people.insert(id, person);
    }

    /// Gives a delegation, or approves or revokes the last.
    async fn delegate(&mut self) {
        let (holder, to, now) = (pick(&mut self.rng, &PEOPLE), pick(&mut self.rng, &PEOPLE), self.directory.now);
        if let Some(last) = self.directory.delegations.last().filter(|_| chance(&mut self.rng, 40)) {
            let (id, parties, operator) =
                (last.id.as_str().into(), [last.holder, last.to], pick(&mut self.rng, &OPERATORS));
            if chance(&mut self.rng, 25) {
                if self.send(parties[0], RevokeDelegation { id }).await.is_some() {
                    self.directory.delegations.pop();
                }
            } else if self.send(operator, ApproveDelegation { id }).await.is_some() {
                assert!(!parties.contains(&operator), "{operator} approved their own delegation");
                self.directory.delegations.last_mut().unwrap().approved = true;
            }
            return;
        }
        let deciders = self.files.iter().flat_map(|file| file.shown.deciders.values().flatten());
        let holder = self.rng.choice(deciders.collect::<Vec<_>>()).map_or(holder, |id| word(id));
        let from = now + pick(&mut self.rng, &[0, 0, 0, 4]);
        let (hours, only_to_reject) = (from..from + pick(&mut self.rng, &[4, 48, 200, 200]), chance(&mut self.rng, 15));
        let bounds = Bounds { commodity: None, ..Bounds::random(&mut self.rng) };
        let at = |hour: i64| -> Option<Time> {
            Some(self.cluster.calm.clock.now().plus(Duration::from_hours((hour - now) as u64)))
        };
        let command = Delegate {
            to: to.into(),
            from: at(hours.start),
            until: at(hours.end),
            scope: bounds.scope.map(Into::into),
            actions: only_to_reject.then_some(Verdict::Reject).into_iter().collect(),
            limit: bounds.limit.map(|limit| limit.text().parse().unwrap()),
            ..Delegate::default()
        };
        if let Some(given) = self.send(holder, command).await {
            let id = given.id.to_string();
            self.directory.delegations.push(Delegation {
                id,
                holder,
                to,
                hours,
                bounds,
                only_to_reject,
                approved: false,
            });
        }
    }
}

pub fn word(id: &str) -> Word {
    PEOPLE.into_iter().find(|known| *known == id).unwrap_or(ROBOT)
}
