//! The game of processes: random models, worked on by people, workers, timers and operators.

mod book;
mod history;
mod model;
mod moves;
mod operators;
mod payments;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{Deployed, Repeatable};
use paraf_engine::process::{Ending, Event, Runtime};
use paraf_engine::rows::JobRow;
use paraf_engine::{Caller, ExecutorSettings, Id, Outcome, Query, RootId, Time, Value};

use crate::chance::{chance, pick};
use crate::cluster::Cluster;
use crate::letter::{Answer, Letter, Reply};
use book::Book;

const STEPS: usize = 100;

pub type Definitions = BTreeMap<RootId, Arc<Definition>>;

struct Game<'w> {
    cluster: Cluster<'w>,
    rng: Rng,
    book: Book,
    definitions: Definitions,
    /// The versions of `p`.
    versions: Vec<RootId>,
}

/// A command, and what goes into the book if it is accepted.
struct Order {
    letter: Letter,
    then: Entry,
}

type Entry = Box<dyn FnOnce(&mut Book, Reply)>;

pub async fn play(cluster: Cluster<'_>) {
    let (rng, (book, definitions, versions)) = (Rng::with_seed(0), Default::default());
    let mut game = Game { cluster, rng, book, definitions, versions };
    game.prepare().await;
    for step in 0..STEPS {
        let Some(rng) = game.cluster.begin_step(step).await else { continue };
        game.rng = rng;
        game.make_move().await;
        game.check().await;
    }
    game.require_no_job_stuck().await;
    game.cluster.calm.verify().await;
}

impl Game<'_> {
    async fn prepare(&mut self) {
        let calls = self.book.calls.clone();
        self.cluster.equip(move |engine| {
            let calls = calls.clone();
            engine.register("delegate", move |call| {
                calls.lock().push(call.key());
                let is_broken = call.variable("broken") == Ok(&Value::Boolean(true));
                async move { if is_broken { Err("a part is missing".into()) } else { Ok(Outcome::done()) } }
            });
        });
        self.organise().await;
        self.deploy("q", 0).await;
        self.deploy("p", 0).await;
    }

    async fn deploy(&mut self, key: &str, version: u32) {
        let file = model::process(self.cluster.plan, key, version);
        let reply = self.cluster.deploy("model.bpmn", &file).await;
        let id = reply.unwrap_or_else(|error| panic!("{:?}", error.diagnostics)).typed::<Deployed>().definitions[0].id;
        self.definitions.insert(id, self.cluster.calm.engine.known_definition(id).await.unwrap().unwrap());
        self.versions.extend((key == "p").then_some(id));
    }

    async fn make_move(&mut self) {
        match self.rng.u32(..100) {
            0..2 => return self.deploy("p", self.versions.len() as u32).await,
            2..6 => return self.jump(),
            6..12 => return self.run_jobs().await,
            _ => {}
        }
        let Some(order) = self.order().await else { return };
        let rival = if chance(&mut self.rng, 20) { self.order().await } else { None };
        let Some(rival) = rival else {
            let answer = self.cluster.deliver(&order.letter).await;
            return order.settle(&mut self.book, answer);
        };
        let answers = self.cluster.race(&order.letter, &rival.letter).await;
        let mut orders = [Some(order), Some(rival)];
        for (is_rivals, answer) in answers {
            orders[usize::from(is_rivals)].take().unwrap().settle(&mut self.book, answer);
        }
    }

    /// Backwards too, as when a database fails over to a machine whose clock is behind.
    fn jump(&mut self) {
        let (clock, millis) = (&self.cluster.calm.clock, pick(&mut self.rng, &[-90_500, 11_000, 360_000, 46_800_000]));
        clock.set(Time::from_millis(clock.now().millis() + millis));
        self.cluster.note(format!("the clock jumps by {millis} ms"));
    }

    async fn run_jobs(&mut self) {
        for _ in 0..self.rng.u32(1..6) {
            if self.cluster.run_job().await == Some(false) {
                return self.cluster.calm.advance(ExecutorSettings::default().lease);
            }
        }
    }

    async fn check(&mut self) {
        let news = self.cluster.end_step().await;
        let roots = &self.cluster.inspector.roots;
        self.book.reconcile(&news, roots);
        payments::check(&self.book, roots);
        // All that run, because a request can strand a token in a root that has not changed.
        for (&id, known) in roots.iter().filter(|(_, known)| !known.history.runtime.instances.is_empty()) {
            tokens::check(&known.history.runtime, &self.definitions, roots, self.book.handling(id));
        }
        for id in news.iter().map(|(id, _)| *id).collect::<BTreeSet<_>>() {
            history::check(&roots[&id].history, &self.definitions, &self.book, id);
        }
        let on_shelves = news.iter().any(|(id, _)| !roots[id].record.runtime.shelved.is_empty());
        let sights = news.iter().flat_map(|(_, entry)| &entry.events).filter_map(|event| match event {
            Event::InstanceEnded { ending: Ending::Completed, .. } => Some("instance completed"),
            Event::WaitOpened { wait, .. } => wait.incident().map(|_| "incident"),
            _ => None,
        });
        let payments = std::iter::repeat_n("payment", std::mem::take(&mut self.book.payments.uncounted));
        sights.chain(payments).chain(on_shelves.then_some("step with shelves")).for_each(|it| self.cluster.count(it));
    }

    /// Whatever has befallen the engines, a job that is due runs once the leases have ended.
    async fn require_no_job_stuck(&mut self) {
        self.cluster.note("-- the last jobs".to_owned());
        self.cluster.calm.advance(Duration::from_mins(2));
        let due = Query::of(JobRow::due_at().at_most(self.cluster.calm.clock.now()));
        self.cluster.run_jobs().await;
        self.check().await;
        let ready = due.and(JobRow::retries().above(0_u32)).and(JobRow::suspended().is(false));
        let stuck = self.cluster.calm.engine.store().select(ready).await.unwrap();
        assert!(stuck.is_empty(), "a job that is due does not run: {stuck:?}");
    }

    fn order_of<C: Repeatable + Clone>(
        &mut self,
        caller: Caller,
        command: C,
        then: impl FnOnce(&mut Book, C::Reply) + 'static,
    ) -> Order {
        let then = Box::new(|book: &mut Book, reply: Reply| then(book, reply.typed()));
        Order { letter: self.cluster.letter(caller, command), then }
    }

    fn runtime(&self, root: RootId) -> &Runtime {
        &self.cluster.inspector.roots[&root].history.runtime
    }

    /// The roots in which an instance runs.
    fn running(&self) -> Vec<RootId> {
        let roots = self.cluster.inspector.roots.keys().copied();
        roots.filter(|&root| !self.runtime(root).instances.is_empty()).collect()
    }

    fn any_instance(&mut self, root: RootId) -> Id {
        let instances = Vec::from_iter(self.runtime(root).instances.keys().copied());
        root.with(pick(&mut self.rng, &instances))
    }
}

impl Order {
    fn settle(self, book: &mut Book, answer: Answer) {
        match answer {
            Ok(reply) => (self.then)(book, reply),
            Err(error) => book::require_foreseen(&error, &self.letter),
        }
    }
}
