//! The way of every command: decide on what is cached, commit under a version check, and decide again if it fails.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use paraf_expr::effort;
use paraf_kernel::access::Caller;
use paraf_kernel::{Change, Code, Command, Decided, Environment, Error, Facts, Id, Leased, Need, Stop, Tx};
use paraf_store::{Commit, Outcome, StoreError};
use tracing::Instrument;

use crate::Engine;
use crate::admission::Place;
use crate::engine::{compute, crashed};
use crate::idempotency::{Once, Replied};
use crate::seal::Sealer;
use crate::subject::Subject;
use crate::supply::Knowledge;
use crate::trace;

/// How long a command goes on losing races before its caller is told to come back later.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long it tries again without a pause.
const EAGER: Duration = Duration::from_secs(1);
/// The steps that a command may take on a thread that other tasks need: a few milliseconds' worth.
const BRIEF: u32 = 200_000;
/// Commands that decide on threads of their own at once. The rest of Tokio's pool is left to the store.
pub(crate) const LENGTHY: usize = 64;

/// A reply whose type only the caller knows, so that the pipeline is compiled once and not for each command.
pub(crate) type Reply = Box<dyn Any + Send>;

/// A reply or an error, and what must be committed before it is given.
type Decision = (Result<Reply, Error>, Option<Change>);

pub(crate) trait AnyCommand: Send + Sync {
    fn name(&self) -> &'static str;
    fn target(&self) -> Option<Id>;
    fn writes(&self) -> bool;
    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Reply>;
}

impl<C: Command> AnyCommand for C {
    fn name(&self) -> &'static str {
        let path = std::any::type_name::<C>();
        path.split('<').next().and_then(|plain| plain.rsplit("::").next()).unwrap_or(path)
    }

    fn target(&self) -> Option<Id> {
        Command::target(self)
    }

    fn writes(&self) -> bool {
        C::WRITES
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Reply> {
        Ok(Box::new(tx.run(self)?))
    }
}

impl Engine {
    /// A command that writes gets a task of its own, so that it ends properly even if its caller goes away.
    pub(crate) fn submit<'e>(
        &'e self,
        caller: &'e Caller,
        command: Arc<dyn AnyCommand>,
        once: Option<Once>,
    ) -> BoxFuture<'e, Result<Replied<Reply>, Error>> {
        if !command.writes() {
            return Box::pin(async move { self.run(caller, &command, None).await });
        }
        let (engine, caller) = (self.clone(), caller.clone());
        let (span, place) = (trace::command(command.name()), Place::of_this_call());
        let run = async move {
            let _place = place;
            engine.run(&caller, &command, once.as_ref()).await
        };
        let task = tokio::spawn(run.instrument(span));
        Box::pin(async { task.await.map_err(crashed)? })
    }

    async fn run(
        &self,
        caller: &Caller,
        command: &Arc<dyn AnyCommand>,
        once: Option<&Once>,
    ) -> Result<Replied<Reply>, Error> {
        let mut began = Instant::now();
        let mut known = Knowledge::new(self, command.writes());
        let mut lengthy = false;
        loop {
            let decided = if lengthy {
                self.decide_aside(caller, command, &mut known.facts).await?
            } else if let Some(decided) = effort::briefly(BRIEF, || self.decide(caller, &**command, &known.facts)) {
                decided
            } else {
                lengthy = true;
                continue;
            };
            let (result, mut change) = match decided {
                Ok(decision) => decision,
                Err(need @ Need::Inquiry(_)) => {
                    if let Some(first) = self.first_reply(once).await? {
                        return first;
                    }
                    known.supply(need).await?;
                    began = Instant::now();
                    continue;
                }
                Err(need) => {
                    known.supply(need).await?;
                    continue;
                }
            };
            // The key is not looked up first. Most commands are new, and a repeat ends below as a failure would.
            if let (Some(change), Some(once)) = (&mut change, once) {
                change.claims.push(once.claim(&result, change.at));
            }
            let failure = match change.filter(|change| !change.is_empty()) {
                Some(change) => match self.commit(&change).instrument(trace::commit()).await {
                    Ok(Outcome::Committed) => {
                        self.observe_commit(&**command, &change, &known.facts);
                        let observe = |refusal: &Error| self.observe_refusal(caller, &**command, refusal, &known.facts);
                        return result.inspect_err(observe).map(Replied::first);
                    }
                    Ok(Outcome::LeaseLost) => Some(lease_lost(&change)),
                    Ok(Outcome::ClaimTaken) => match self.first_reply(once).await? {
                        Some(first) => return first,
                        None => {
                            known.supply(Need::Claims(change.claims.iter().map(|claim| claim.key).collect())).await?;
                            None
                        }
                    },
                    Ok(Outcome::Stale(_)) | Err(StoreError::Conflict(_)) => None,
                    Err(error) => {
                        let span = Subject::of_command(command.target(), Some(&change), &known.facts).span();
                        return Err(span.in_scope(|| error.into()));
                    }
                },
                None if known.confirm().await? => match result {
                    Ok(reply) => return Ok(Replied::first(reply)),
                    Err(error) => Some(error),
                },
                None => continue,
            };
            if let Some(error) = failure {
                let facts = std::mem::take(&mut known.facts);
                drop(known);
                let once = once.filter(|_| error.code != Code::Unauthenticated);
                return self.first_reply(once).await?.unwrap_or_else(|| {
                    self.observe_refusal(caller, &**command, &error, &facts);
                    Err(error)
                });
            }
            if began.elapsed() > PATIENCE {
                return Err(Code::Unavailable.because("the database is too busy; nothing was changed"));
            }
            if began.elapsed() > EAGER {
                tokio::time::sleep(Duration::from_millis(u64::from(crate::entropy::random::<1>()[0] % 16))).await;
            }
            known.forget();
        }
    }

    /// Does `work` with what a reading command makes of the caches, while those are being confirmed, which saves a
    /// round trip. Where they were stale its result is dropped and it is done again, so it must have no effect.
    pub(crate) async fn presuming<C: Command, T, F: Future<Output = Result<T, Error>>>(
        &self,
        caller: &Caller,
        command: C,
        work: impl Fn(C::Reply) -> F,
    ) -> Result<T, Error> {
        if let Some((presumed, mut known)) = self.presume(caller, &command).await?
            && let (Ok(true), done) = tokio::join!(known.confirm(), work(presumed))
        {
            return done;
        }
        work(self.execute(caller, command).await?).await
    }

    /// A reading command's reply and the unconfirmed knowledge that it rests on. None if it fails.
    pub(crate) async fn presume<C: Command>(
        &self,
        caller: &Caller,
        command: &C,
    ) -> Result<Option<(C::Reply, Knowledge<'_>)>, Error> {
        let mut known = Knowledge::new(self, false);
        loop {
            match self.decide(caller, command, &known.facts) {
                Ok((reply, _)) => return Ok(reply.ok().map(|reply| (Replied::first(reply).typed().reply, known))),
                Err(need) => known.supply(need).await?,
            }
        }
    }

    /// On a thread of its own, so that a script or a long loop holds up no other command.
    async fn decide_aside(
        &self,
        caller: &Caller,
        command: &Arc<dyn AnyCommand>,
        facts: &mut Facts,
    ) -> Result<Result<Decision, Need>, Error> {
        let turn = self.0.lengthy.clone().acquire_owned().await.expect("it is never closed");
        let (engine, caller, command, lent) = (self.clone(), caller.clone(), command.clone(), std::mem::take(facts));
        let (decided, lent) = compute(move || {
            let _turn = turn;
            (engine.decide(&caller, &*command, &lent), lent)
        })
        .await?;
        *facts = lent;
        Ok(decided)
    }

    fn decide(&self, caller: &Caller, command: &dyn AnyCommand, facts: &Facts) -> Result<Decision, Need> {
        let went_back = self.0.sealer.get().is_some_and(Sealer::has_seen_a_loss);
        let environment =
            Environment { now: self.0.store.now(), zone: &self.0.zone, entropy: &self.0.entropy, went_back };
        let decided = Tx::begin(facts, caller, environment).and_then(|mut tx| match command.decide(&mut tx) {
            Ok(reply) => Ok((Ok(reply), Some(tx.finish()))),
            Err(Stop::Refuse(refusal)) => Ok((Err(refusal), Some(tx.finish()))),
            Err(stop) => Err(stop),
        });
        decided.or_else(|stop| match stop {
            Stop::Need(need) => Err(need),
            Stop::Fail(error) | Stop::Refuse(error) => Ok((Err(error), None)),
        })
    }

    /// Commits, brings the caches in line with what that showed, and sets off the effects.
    async fn commit(&self, change: &Change) -> Result<Outcome, StoreError> {
        let parts = &self.0;
        let mut handover = parts.executor.handover(change);
        let mut commit = Commit::of(change, &mut |id, job| handover.offer(id, job, change.at))?;
        commit.publish(change, trace::parent_of(&tracing::Span::current()).as_deref());
        let began = Instant::now();
        let outcome = parts.committer.commit(Arc::new(commit)).await;
        parts.metrics.counters.count_commit(&outcome, began.elapsed());
        match &outcome {
            Ok(Outcome::Committed) => {
                parts.caches.keep_committed(change);
                change.roots.iter().for_each(|root| parts.catalogs.notice(root.id, root.before.version + 1));
                self.take_over(handover);
                self.announce(change);
            }
            Ok(Outcome::Stale(roots)) => {
                for (id, current) in roots {
                    parts.catalogs.correct(&change.seen, *id, current.as_ref().map_or(0, |row| row.version));
                    parts.caches.replace_root(*id, current.as_ref());
                }
            }
            Ok(Outcome::ClaimTaken | Outcome::LeaseLost) => {}
            Err(_) => change.roots.iter().for_each(|root| parts.caches.replace_root(root.id, None)),
        }
        outcome
    }
}

fn lease_lost(change: &Change) -> Error {
    Code::LeaseNotHeld.because(match change.leases.first() {
        Some(lease) if lease.on == Leased::ExternalTask => {
            format!("the external task {} is not locked by the worker '{}'", lease.id, lease.holder)
        }
        _ => "the job's lease has passed to another executor".to_owned(),
    })
}
