//! Two engines on one database, and a caller who repeats a command under its key until it has an answer.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use paraf_engine::commands::Repeatable;
use paraf_engine::{Caller, Clock, Code, Engine, Error, ExecutorSettings};
use paraf_testkit::Database;

use crate::chance::chance;
use crate::inspector::{Inspector, News};
use crate::letter::{Answer, Letter};
use crate::plan::Plan;
use crate::runner::Diary;
use crate::traps::{Trap, When};
use crate::world::World;

pub struct Cluster<'w> {
    pub plan: &'w Plan,
    pub diary: &'w mut Diary,
    pub inspector: Inspector,
    /// A third engine, on which nothing fails.
    pub calm: World,
    replicas: [(Engine, Trap); 2],
    /// What is done to each engine as it starts.
    equip: Arc<dyn Fn(&Engine)>,
    /// None in a step without mishaps, where all goes to the first engine.
    luck: Option<Rng>,
    keys: u64,
    /// With their replies.
    accepted: Vec<(Letter, Vec<u8>)>,
}

enum Mishap {
    Failure(When),
    /// The other engine is given the same work.
    Twin(When),
}

impl<'w> Cluster<'w> {
    pub async fn new(database: Database, plan: &'w Plan, diary: &'w mut Diary) -> Self {
        let calm = World::new(database).await;
        let (replicas, inspector) = ([start(&calm).await, start(&calm).await], Inspector::new(calm.engine.clone()));
        let (equip, accepted) = (Arc::new(|_: &Engine| {}), Vec::new());
        Self { plan, diary, inspector, calm, replicas, equip, luck: None, keys: 0, accepted }
    }

    pub fn equip(&mut self, equip: impl Fn(&Engine) + 'static) {
        self.replicas.iter().for_each(|(engine, _)| equip(engine));
        self.equip = Arc::new(equip);
    }

    /// The step's own generator, unless the step is left out.
    pub async fn begin_step(&mut self, number: usize) -> Option<Rng> {
        let rng = self.plan.part(&format!("s{number:03}"))?;
        self.luck = self.plan.part(&format!("m{number:03}")).filter(|_| std::env::var("CALM").is_err());
        self.note(format!("-- step {number}"));
        if self.strikes(2) {
            let replica = self.choose();
            self.restart(replica).await;
        }
        if let Some(luck) = &mut self.luck
            && chance(luck, 5)
            && let Some((letter, reply)) = luck.choice(&self.accepted).cloned()
        {
            self.repeat(&letter, Ok(&reply)).await;
        }
        Some(rng)
    }

    pub async fn end_step(&mut self) -> News {
        self.count("step");
        self.inspector.inspect().await
    }

    pub fn letter<C: Repeatable + Clone>(&mut self, caller: Caller, command: C) -> Letter {
        Letter::of(self.new_key(), caller, command)
    }

    pub async fn send<C: Repeatable + Clone>(&mut self, caller: Caller, command: C) -> Result<C::Reply, Error> {
        let letter = self.letter(caller, command);
        Ok(self.deliver(&letter).await?.typed())
    }

    pub async fn deploy(&mut self, name: &str, content: &str) -> Answer {
        let letter = Letter::deploying(self.new_key(), name, content);
        self.deliver(&letter).await
    }

    pub async fn deliver(&mut self, letter: &Letter) -> Answer {
        let replica = self.choose();
        self.note(format!("to {replica}: {}", letter.text));
        let answer = match self.mishap() {
            None => self.post(replica, letter).await,
            Some(Mishap::Failure(when)) => self.deliver_despite_failure(replica, letter, when).await,
            Some(Mishap::Twin(when)) => self.deliver_to_both(replica, letter, when).await,
        };
        self.record(letter, &answer);
        if self.strikes(8) {
            self.repeat(letter, answer.as_ref().map(|reply| &reply.bytes)).await;
        }
        answer
    }

    /// One engine begins on a command, and before it commits the other has answered a rival. The answers come in the
    /// order in which they were given, each with whether it is the rival's.
    pub async fn race(&mut self, letter: &Letter, rival: &Letter) -> [(bool, Answer); 2] {
        let replica = self.choose();
        let when = When::CallBeforeCommit(self.luck.as_mut().map_or(u32::MAX, |luck| luck.u32(..8)));
        self.note(format!("to {replica}: {}\n  and at {when:?} to the other: {}", letter.text, rival.text));
        let (work, other) = (self.post(replica, letter), self.post(1 - replica, rival));
        let (answer, rivals, came) = self.replicas[replica].1.interleave(when, work, other).await;
        self.record(letter, &answer);
        self.record(rival, &rivals);
        if came {
            self.count("mishap: race");
            return [(true, rivals), (false, answer)];
        }
        [(false, answer), (true, rivals)]
    }

    /// Says whether one was due. None where the engine gave up on the way, and so may have left a lease behind.
    pub async fn run_job(&mut self) -> Option<bool> {
        let replica = self.choose();
        let ((engine, trap), clock) = (self.replicas[replica].clone(), self.calm.clock.clone());
        let work = ticking(clock.clone(), engine.run_due_job());
        let ran = match self.mishap() {
            None => work.await,
            Some(Mishap::Failure(when)) => {
                trap.fail(when, self.luck.as_mut().unwrap());
                let ran = work.await;
                trap.clear();
                if ran.as_ref().is_err_and(is_passing) {
                    self.suffer(replica, ran.unwrap_err(), when).await;
                    return None;
                }
                ran
            }
            Some(Mishap::Twin(when)) => {
                let other = self.replicas[1 - replica].0.clone();
                let take_over = async move {
                    clock.set(clock.now().plus(ExecutorSettings::default().lease));
                    other.run_due_job().await
                };
                let (ran, taken, came) = trap.interleave(when, work, ticking(self.calm.clock.clone(), take_over)).await;
                if came {
                    self.count("mishap: stall");
                    self.note(format!("  {replica} stalls at {when:?} until its lease has ended"));
                }
                ran.and_then(|ran| Ok(ran | taken?))
            }
        };
        let ran = ran.expect("a job failed though the store did not");
        if ran {
            self.count("job");
            self.note(format!("{replica} runs a job"));
        }
        Some(ran)
    }

    /// Until none is due.
    pub async fn run_jobs(&mut self) {
        loop {
            match self.run_job().await {
                Some(true) => {}
                Some(false) => return,
                None => self.calm.advance(ExecutorSettings::default().lease),
            }
        }
    }

    /// Mostly the calm one, because a read brings an engine's caches up to date, and stale caches are wanted.
    pub fn reader(&mut self) -> Engine {
        let replica = self.choose();
        if self.strikes(25) { &self.replicas[replica].0 } else { &self.calm.engine }.clone()
    }

    pub fn note(&mut self, line: String) {
        if std::env::var("LIVE").is_ok() {
            println!("{} {line:.150}", std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() % 1000000);
        }
        self.diary.lines.push(line);
    }

    pub fn count(&mut self, what: &str) {
        self.diary.tally.count(what);
    }

    async fn deliver_despite_failure(&mut self, replica: usize, letter: &Letter, when: When) -> Answer {
        let (before, trap) = (self.inspector.versions().await, self.replicas[replica].1.clone());
        trap.fail(when, self.luck.as_mut().unwrap());
        let first = self.post(replica, letter).await;
        trap.clear();
        let Some(error) = first.as_ref().err().filter(|error| is_passing(error)).cloned() else { return first };
        let between = self.inspector.versions().await;
        assert!(error.code == Code::CommitUnknown || between == before, "a command took effect, and said it had not");
        self.suffer(replica, error, when).await;
        let again = self.choose();
        let answer = self.post(again, letter).await;
        assert!(between == before || between == self.inspector.versions().await, "a retry took effect again");
        answer
    }

    async fn deliver_to_both(&mut self, replica: usize, letter: &Letter, when: When) -> Answer {
        self.count("mishap: twin");
        self.note(format!("  and at {when:?} to the other"));
        let (work, other) = (self.post(replica, letter), self.post(1 - replica, letter));
        let (answer, twins, _) = self.replicas[replica].1.interleave(when, work, other).await;
        match (&answer, &twins) {
            (Ok(one), Ok(other)) => {
                assert!(one.repeated != other.repeated, "of two commands with one key, not just one took effect");
                assert!(one.bytes == other.bytes, "one key got two replies");
            }
            _ => assert_eq!(code_of(&answer), code_of(&twins), "one key got two answers"),
        }
        answer
    }

    async fn repeat(&mut self, letter: &Letter, first: Result<&Vec<u8>, &Error>) {
        let (replica, before) = (self.choose(), self.inspector.versions().await);
        self.count("repeat");
        self.note(format!("again to {replica}: {:.200}", letter.text));
        let again = self.post(replica, letter).await;
        assert_eq!(code_of(&again), first.err().map(|error| error.code), "a repeat got another answer");
        if let (Ok(again), Ok(first)) = (again, first) {
            assert!(again.repeated && again.bytes == *first, "a repeat got another reply");
        }
        assert!(before == self.inspector.versions().await, "a repeat took effect");
    }

    fn post(&self, replica: usize, letter: &Letter) -> impl Future<Output = Answer> + Send + use<> {
        ticking(self.calm.clock.clone(), letter.send(&self.replicas[replica].0))
    }

    fn record(&mut self, letter: &Letter, answer: &Answer) {
        self.count("command");
        self.count(&format!("{} {}", letter.name, if answer.is_ok() { "accepted" } else { "refused" }));
        match answer {
            Ok(reply) => self.accepted.push((letter.clone(), reply.bytes.clone())),
            Err(error) => {
                if std::env::var("WHY").is_ok() {
                    self.count(&format!(
                        "why {} {:.70}",
                        letter.name,
                        error.message.replace(|c: char| c.is_ascii_digit(), "")
                    ));
                }
                self.note(format!("  {} is refused as {}: {error}", letter.name, error.code));
                assert!(!error.has(Code::Internal) && !is_passing(error), "the engine failed by itself: {error}");
            }
        }
    }

    /// Sometimes the engine dies of it.
    async fn suffer(&mut self, replica: usize, error: Error, when: When) {
        self.count(&format!("mishap: {:?}", error.code));
        self.note(format!("  {replica} fails at {when:?} with {}", error.code));
        if self.strikes(15) {
            self.restart(replica).await;
        }
    }

    async fn restart(&mut self, replica: usize) {
        self.count("mishap: restart");
        self.note(format!("  {replica} restarts"));
        self.replicas[replica] = start(&self.calm).await;
        (self.equip)(&self.replicas[replica].0);
    }

    fn mishap(&mut self) -> Option<Mishap> {
        let luck = self.luck.as_mut()?;
        match luck.u32(..100) {
            0..25 => Some(Mishap::Failure(When::random(luck))),
            25..37 => Some(Mishap::Twin(When::random(luck))),
            _ => None,
        }
    }

    fn strikes(&mut self, percent: u32) -> bool {
        self.luck.as_mut().is_some_and(|luck| chance(luck, percent))
    }

    fn choose(&mut self) -> usize {
        self.strikes(50).into()
    }

    fn new_key(&mut self) -> String {
        self.keys += 1;
        self.keys.to_string()
    }
}

async fn start(calm: &World) -> (Engine, Trap) {
    let trap = Trap::default();
    (calm.faulty(trap.faults()).await.engine, trap)
}

/// Within a millisecond each engine's ids begin at random. A tick between calls gives them the same order in every run.
async fn ticking<T>(clock: Clock, work: impl Future<Output = T>) -> T {
    let tick = || clock.set(clock.now().plus(Duration::from_millis(1)));
    tick();
    let result = work.await;
    tick();
    result
}

fn is_passing(error: &Error) -> bool {
    matches!(error.code, Code::Unavailable | Code::CommitUnknown)
}

fn code_of(answer: &Answer) -> Option<Code> {
    answer.as_ref().err().map(|error| error.code)
}
