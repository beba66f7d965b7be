//! Bounds the calls in progress, and with them every queue behind. The rest wait briefly or are turned away.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use paraf_kernel::{Code, Error};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::Engine;

/// As many as one group commit takes.
const SLOTS: usize = 512;
const WAITING_PER_SLOT: usize = 4;
const PATIENCE: Duration = Duration::from_secs(2);
const LONG_POLLS: usize = 10_000;

tokio::task_local! {
    static PLACE: Place;
}

/// Each has slots of its own, so that slow lists do not keep commands out.
#[derive(Clone, Copy)]
pub enum Lane {
    Reads,
    Writes,
}

pub(crate) struct Admission {
    reads: Gate,
    writes: Gate,
    long_polls: Room,
}

struct Gate {
    slots: Room,
    queue: Room,
}

struct Room {
    free: Arc<Semaphore>,
    size: AtomicUsize,
}

/// A call's slot, or its place among the long polls. It is free again once all clones are gone.
#[derive(Clone)]
pub(crate) struct Place(Arc<Mutex<OwnedSemaphorePermit>>);

impl Admission {
    pub fn new() -> Self {
        let gate = || Gate { slots: Room::new(0), queue: Room::new(0) };
        let admission = Self { reads: gate(), writes: gate(), long_polls: Room::new(LONG_POLLS) };
        admission.resize(SLOTS);
        admission
    }

    /// Reads share a few connections, so more of them at once would only wait longer.
    fn resize(&self, slots: usize) {
        for (gate, running) in [(&self.writes, slots), (&self.reads, slots.div_ceil(4))] {
            gate.slots.resize(running);
            gate.queue.resize(slots * WAITING_PER_SLOT);
        }
    }

    /// How many calls are in progress, and how many wait for a slot.
    pub fn load(&self, lane: Lane) -> (usize, usize) {
        let gate = self.gate(lane);
        (gate.slots.taken(), gate.queue.taken())
    }

    pub fn long_polls(&self) -> usize {
        self.long_polls.taken()
    }

    fn gate(&self, lane: Lane) -> &Gate {
        match lane {
            Lane::Reads => &self.reads,
            Lane::Writes => &self.writes,
        }
    }
}

impl Gate {
    async fn enter(&self) -> Option<OwnedSemaphorePermit> {
        if let Some(slot) = self.slots.take() {
            return Some(slot);
        }
        let _waiting = self.queue.take()?;
        timeout(PATIENCE, self.slots.free.clone().acquire_owned()).await.ok()?.ok()
    }
}

impl Room {
    fn new(size: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(size)), size: size.into() }
    }

    fn resize(&self, size: usize) {
        self.free.forget_permits(self.size.swap(size, Relaxed));
        self.free.add_permits(size);
    }

    fn take(&self) -> Option<OwnedSemaphorePermit> {
        self.free.clone().try_acquire_owned().ok()
    }

    fn taken(&self) -> usize {
        self.size.load(Relaxed).saturating_sub(self.free.available_permits())
    }
}

impl Place {
    /// For work that goes on when its caller hangs up, and so must keep the slot.
    pub fn of_this_call() -> Option<Self> {
        PLACE.try_with(Self::clone).ok()
    }
}

impl Engine {
    /// Sets how many calls that write are in progress at most. Call it before any is admitted.
    pub fn set_request_slots(&self, slots: NonZeroU16) {
        self.0.admission.resize(slots.get().into());
    }

    /// Does the work of one outside call once there is room. Otherwise it is never begun.
    pub async fn admit<F: Future>(&self, lane: Lane, work: impl FnOnce() -> F) -> Result<F::Output, Error> {
        let slot = self.0.admission.gate(lane).enter().await.ok_or_else(|| overloaded("calls"))?;
        Ok(PLACE.scope(Place(Arc::new(Mutex::new(slot))), work()).await)
    }

    /// A long poll gives up its slot before it sleeps.
    pub(crate) fn step_aside(&self) -> Result<(), Error> {
        let Some(place) = Place::of_this_call() else { return Ok(()) };
        let (mut held, polls) = (place.0.lock(), &self.0.admission.long_polls);
        if !Arc::ptr_eq(held.semaphore(), &polls.free) {
            *held = polls.take().ok_or_else(|| overloaded("long polls"))?;
        }
        Ok(())
    }
}

/// The refusal of a call that the server has no room for.
pub fn overloaded(with: &str) -> Error {
    Code::Unavailable.because(format!("the server has too many {with} in progress; nothing was changed"))
}
