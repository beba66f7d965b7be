//! What people and workers do. They mostly answer a wait that is open, and sometimes one that has closed.

use std::time::Duration;

use paraf_engine::commands::*;
use paraf_engine::process::{Variables, WaitKind, WaitRecord};
use paraf_engine::{Caller, Id, Leased, RootId, Time, Value};

use super::book::{Book, Handling, Reach};
use super::{Game, Order};
use crate::chance::{chance, maybe, pick};
use crate::world::{self, SYSTEM};

/// Each check replays a root's journal, so one that has made more things than this is soon cancelled.
const LARGE: u32 = 250;
const WORKERS: [&str; 2] = ["one", "other"];

pub fn maker() -> Caller {
    Caller::user("maker")
}

impl Game<'_> {
    /// None where the move needed no command.
    pub async fn order(&mut self) -> Option<Order> {
        let running = self.running();
        let root = self.rng.choice(&running).copied();
        let Some(root) = root.filter(|_| !chance(&mut self.rng, if running.len() < 3 { 8 } else { 0 })) else {
            return Some(self.start());
        };
        if self.cluster.inspector.roots[&root].record.next > LARGE && chance(&mut self.rng, 25) {
            return Some(self.cancel(root.with(0)));
        }
        if let Some(&n) = self.runtime(root).suspended.first()
            && chance(&mut self.rng, 40)
        {
            let resume = SuspendInstance { instance: root.with(n), suspended: false };
            return Some(self.order_of(Caller::System, resume, |_, ()| {}));
        }
        match self.rng.u32(..100) {
            0..10 => Some(self.operate(root).await),
            10..22 => Some(self.pay(None)),
            22..27 => {
                let (scope, values) = (self.any_instance(root), self.any_values());
                Some(self.set(scope, values))
            }
            _ => self.answer(root).await,
        }
    }

    fn start(&mut self) -> Order {
        let mut values = world::variables(&format!("pick={} purpose=train", self.rng.u32(..3)));
        values.extend(["flag", "broken"].map(|name| (name.into(), chance(&mut self.rng, 15).into())));
        self.marked(values, Reach::OneRoot, |variables| StartProcess { variables, ..world::start("") }, |_| {})
    }

    async fn answer(&mut self, root: RootId) -> Option<Order> {
        let (history, too_late) = (&self.cluster.inspector.roots[&root].history, chance(&mut self.rng, 6));
        let is_answered = |wait: &WaitRecord| !matches!(wait.last(), WaitKind::Compensation { .. });
        let waits = history.waits.iter().filter(|(_, wait)| wait.ended.is_some() == too_late && is_answered(wait));
        // Events around an activity would otherwise come so often that little gets done.
        let is_own = |wait: &WaitRecord| history.runtime.tokens.get(&wait.token?).map(|it| it.node == wait.node);
        let waits = Vec::from_iter(waits);
        let drawn = Vec::from_iter((0..3).filter_map(|_| self.rng.choice(&waits).copied()));
        let &(&n, wait) = drawn.iter().find(|(_, wait)| is_own(wait) == Some(true)).or(drawn.first())?;
        let (id, wait) = (root.with(n), wait.clone());
        let (token, instance) = (root.with(wait.token?), root.with(wait.instance?));
        self.cluster.note(format!("at {}", wait.node));
        Some(match wait.last() {
            WaitKind::Task(_) => self.work_on_task(id),
            WaitKind::Job(job) if job.retries == 0 => self.repair(Leased::Job, id, instance),
            WaitKind::ExternalTask(task) if task.retries == Some(0) => self.repair(Leased::ExternalTask, id, instance),
            WaitKind::ExternalTask(task) if task.topic == "work" => self.work_outside(id).await,
            WaitKind::Job(_) if chance(&mut self.rng, 30) => {
                self.order_of(Caller::System, RunJob { job: id, lease: None }, |_, ()| {})
            }
            WaitKind::Job(job) => return self.run_jobs_at(job.due).await,
            WaitKind::ExternalTask(task) => return self.run_jobs_at(task.due).await,
            WaitKind::Message(name) => {
                let (execution, all) = (chance(&mut self.rng, 60).then_some(token), chance(&mut self.rng, 25));
                let message = SendMessage { name: name.clone(), execution, all, ..SendMessage::default() };
                let reach = if all { Reach::AllThatWait } else { Reach::OneRoot };
                self.marked(Variables::new(), reach, |variables| SendMessage { variables, ..message }, |_| {})
            }
            WaitKind::Signal(name) => {
                let execution = self.rng.bool().then_some(token);
                let signal =
                    |variables| SendSignal { name: name.clone(), execution, variables, ..SendSignal::default() };
                self.marked(Variables::new(), Reach::AllThatWait, signal, |_| {})
            }
            WaitKind::Condition => self.set(instance, [("flag".into(), true.into())].into()),
            WaitKind::Approval(awaited) => self.pay(awaited.request()),
            WaitKind::Incident(_) | WaitKind::Compensation { .. } => self.mend(instance),
        })
    }

    async fn run_jobs_at(&mut self, due: Time) -> Option<Order> {
        if due > self.cluster.calm.clock.now() {
            self.cluster.calm.clock.set(due);
            self.cluster.note(format!("the clock jumps to {due}"));
        }
        self.run_jobs().await;
        None
    }

    fn work_on_task(&mut self, task: Id) -> Order {
        let values = if chance(&mut self.rng, 20) { self.any_values() } else { Variables::new() };
        let throw = |thrown| move |variables| ThrowFromTask { task, thrown, variables };
        match self.rng.u32(..100) {
            0..4 => self.marked(values, Reach::OneRoot, throw(Thrown::Error(error())), disturbs(task)),
            4..7 => self.marked(values, Reach::OneRoot, throw(Thrown::Escalation { code: "up".into() }), |_| {}),
            7..11 => self.order_of(maker(), ClaimTask { task, user: None }, |_, ()| {}),
            _ => {
                let complete = |variables| CompleteTask { variables, ..world::complete(task) };
                self.marked(values, Reach::OneRoot, complete, move |book| book.complete(task))
            }
        }
    }

    /// One worker tries to lock the task, and mostly the same one reports.
    async fn work_outside(&mut self, task: Id) -> Order {
        let (locker, engine) = (pick(&mut self.rng, &WORKERS), self.cluster.reader());
        if engine.lock(SYSTEM, task, locker.into(), Duration::from_mins(1), false).await.is_ok() {
            self.cluster.note(format!("{locker} locks {task}"));
            self.book.locks.insert(task, locker);
        }
        let worker = maybe(&mut self.rng, 25, |rng| pick(rng, &WORKERS)).unwrap_or(locker);
        let reported = move |book: &mut Book| {
            assert_eq!(book.locks.get(&task), Some(&worker), "a worker reported without the lock");
        };
        let (values, retries) = (Variables::new(), Retries::Left(self.rng.u32(..2)));
        match self.rng.u32(..100) {
            0..5 => {
                let throw =
                    |variables| ThrowFromExternalTask { task, worker: worker.into(), error: error(), variables };
                self.marked(values, Reach::OneRoot, throw, disturbs(task))
            }
            5..25 => {
                let failure = world::give_up(task, worker, retries, Duration::from_secs(5));
                self.marked(values, Reach::OneRoot, |variables| FailExternalTask { variables, ..failure }, reported)
            }
            _ => {
                let finish = |variables| CompleteExternalTask { variables, ..world::finish(task, worker) };
                self.marked(values, Reach::OneRoot, finish, move |book| {
                    reported(book);
                    book.complete(task);
                })
            }
        }
    }

    fn repair(&mut self, of: Leased, id: Id, instance: Id) -> Order {
        match chance(&mut self.rng, 30) {
            true => self.mend(instance),
            false => self.order_of(Caller::System, AdjustWork::retries(of, id, 1), |_, ()| {}),
        }
    }

    fn mend(&mut self, instance: Id) -> Order {
        self.set(instance, [("broken".into(), false.into())].into())
    }

    fn set(&mut self, scope: Id, values: Variables) -> Order {
        self.marked(values, Reach::OneRoot, |set| SetVariables::of(scope, set), |_| {})
    }

    fn any_values(&mut self) -> Variables {
        let rng = &mut self.rng;
        let (name, value): (_, Value) = match rng.u32(..10) {
            0..2 => ("flag", rng.bool().into()),
            2..6 => ("broken", chance(rng, 25).into()),
            6..8 => ("pick", Value::Long(rng.i64(0..3))),
            8 => ("purpose", pick(rng, &["train", "plane"]).into()),
            _ => ("large", "long ".repeat(250).as_str().into()),
        };
        [(name.into(), value)].into()
    }

    /// A command whose variables have a mark, by which its effect is found in the journals.
    fn marked<C: Repeatable + Clone>(
        &mut self,
        mut values: Variables,
        reach: Reach,
        command: impl FnOnce(Variables) -> C,
        then: impl FnOnce(&mut Book) + 'static,
    ) -> Order {
        self.book.last_mark += 1;
        let mark = self.book.last_mark;
        values.insert("mark".into(), Value::Long(mark));
        self.order_of(maker(), command(values), move |book, _| {
            book.marks.insert(mark, reach);
            then(book);
        })
    }
}

impl Book {
    fn complete(&mut self, task: Id) {
        let is_first = self.completed.insert(task);
        assert!(is_first || self.handling(task.root) != Handling::ByTheModel, "a task was completed twice");
    }
}

fn error() -> BpmnError {
    BpmnError { code: "a".into(), message: None }
}

/// An error from outside may be one that nothing catches.
fn disturbs(task: Id) -> impl FnOnce(&mut Book) {
    move |book| book.handle(task.root, Handling::Disturbed)
}
