//! What befalls an engine at one of its store calls: the call fails, or the other engine gets in between.
//!
//! The engine stands still meanwhile, so a race has one order, which follows from the seed.

use std::sync::{Arc, mpsc};

use fastrand::Rng;
use paraf_engine::store::{Call, Faults, Moment, StoreError};
use parking_lot::Mutex;

use crate::chance::pick;

/// Calls are counted at their start and at their end.
#[derive(Clone, Copy, Debug)]
pub enum When {
    Commit(Moment),
    Call(u32),
    /// Or else as the commit starts, if that is sooner.
    CallBeforeCommit(u32),
}

type Spring = Box<dyn FnOnce(Call, Moment) -> Option<StoreError> + Send>;

#[derive(Clone, Default)]
pub struct Trap(Arc<Mutex<Option<(When, Spring)>>>);

impl When {
    pub fn random(rng: &mut Rng) -> Self {
        let call = Self::Call(rng.u32(..10));
        pick(rng, &[Self::Commit(Moment::Before), Self::Commit(Moment::After), call])
    }

    fn has_come(&mut self, call: Call, moment: Moment) -> bool {
        match self {
            Self::Commit(wanted) => (call, moment) == (Call::Commit, *wanted),
            Self::Call(0) | Self::CallBeforeCommit(0) => true,
            Self::CallBeforeCommit(_) if call == Call::Commit => true,
            Self::Call(left) | Self::CallBeforeCommit(left) => {
                *left -= 1;
                false
            }
        }
    }
}

impl Trap {
    pub fn faults(&self) -> Faults {
        let set = self.0.clone();
        Arc::new(move |call, moment| {
            let (_, spring) = set.lock().take_if(|(when, _)| when.has_come(call, moment))?;
            spring(call, moment)
        })
    }

    /// A commit that has not begun may be reported as unknown too.
    pub fn fail(&self, when: When, rng: &mut Rng) {
        let unwritten = pick(rng, &[StoreError::Unavailable, StoreError::Unknown, StoreError::Conflict]);
        let spring = move |call, moment| {
            let error = match (call, moment) {
                (Call::Commit, Moment::Before) => unwritten,
                (Call::Commit | Call::Write, Moment::After) => StoreError::Unknown,
                _ => StoreError::Unavailable,
            };
            Some(error("simulated".to_owned()))
        };
        *self.0.lock() = Some((when, Box::new(spring)));
    }

    pub fn clear(&self) {
        self.0.lock().take();
    }

    /// Does `other` in the middle of `work`, or after it where `when` never comes, and says whether it came.
    pub async fn interleave<A, B: Send + 'static>(
        &self,
        when: When,
        work: impl Future<Output = A>,
        other: impl Future<Output = B> + Send + 'static,
    ) -> (A, B, bool) {
        let (sender, done) = mpsc::channel();
        let spring = move |_, _| {
            drop(sender.send(tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(other))));
            None
        };
        *self.0.lock() = Some((when, Box::new(spring)));
        let result = work.await;
        let unsprung = self.0.lock().take();
        let came = unsprung.map(|(_, spring)| spring(Call::Read, Moment::After)).is_none();
        (result, done.recv().unwrap(), came)
    }
}
