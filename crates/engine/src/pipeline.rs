//! The way of every command: decide on what is cached, commit under a version check, and decide again if it fails.

use std::sync::Arc;
use std::time::{Duration, Instant};

use paraf_kernel::access::Caller;
use paraf_kernel::{Change, Code, Command, Environment, Error, Facts, Leased, Need, Stop, Tx};
use paraf_store::{Commit, Outcome, StoreError};

use crate::Engine;
use crate::idempotency::{Once, Replied};
use crate::supply::Knowledge;

/// How long a command goes on losing races before its caller is told to come back later.
const PATIENCE: Duration = Duration::from_secs(30);

/// A reply or an error, and what must be committed before it is given.
type Decision<R> = (Result<R, Error>, Option<Change>);

impl Engine {
    pub(crate) async fn run<C: Command>(
        &self,
        caller: &Caller,
        command: &C,
        once: Option<&Once<C::Reply>>,
    ) -> Result<Replied<C::Reply>, Error> {
        let began = Instant::now();
        let mut known = Knowledge::new(self, C::WRITES);
        loop {
            let (result, mut change) = match self.decide(caller, command, &known.facts) {
                Ok(decision) => decision,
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
                Some(change) => match self.commit(&change).await {
                    Ok(Outcome::Committed) => return result.map(Replied::first),
                    Ok(Outcome::LeaseLost) => Some(lease_lost(&change)),
                    Ok(Outcome::ClaimTaken) => match self.first_reply(once).await? {
                        Some(first) => return first,
                        None => None,
                    },
                    Ok(Outcome::Stale(_)) | Err(StoreError::Conflict(_)) => None,
                    Err(error) => return Err(error.into()),
                },
                None if known.confirm().await? => match result {
                    Ok(reply) => return Ok(Replied::first(reply)),
                    Err(error) => Some(error),
                },
                None => continue,
            };
            if let Some(error) = failure {
                drop(known);
                let once = once.filter(|_| error.code != Code::Unauthenticated);
                return self.first_reply(once).await?.unwrap_or(Err(error));
            }
            if began.elapsed() > PATIENCE {
                return Err(Code::Unavailable.because("the database is too busy; nothing was changed"));
            }
            known.forget();
        }
    }

    fn decide<C: Command>(&self, caller: &Caller, command: &C, facts: &Facts) -> Result<Decision<C::Reply>, Need> {
        let environment = Environment { now: self.0.store.now(), zone: &self.0.zone, entropy: &self.0.entropy };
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
        let mut handover = parts.executor.handover();
        let commit = Commit::of(change, &mut |id, job| handover.offer(id, job, change.at))?;
        let outcome = parts.committer.commit(Arc::new(commit)).await;
        match &outcome {
            Ok(Outcome::Committed) => {
                parts.caches.keep_committed(change);
                change.roots.iter().for_each(|root| parts.catalogs.notice(root.id, root.before.version + 1));
                self.take_over(handover);
                self.announce_work(change);
            }
            Ok(Outcome::Stale(roots)) => {
                for (id, current) in roots {
                    parts.catalogs.notice(*id, current.as_ref().map_or(0, |row| row.version));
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
