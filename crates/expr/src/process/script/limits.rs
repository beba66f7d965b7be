//! How much one run of a script may do, and the record of why it was stopped.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use crate::error::Evaluated;
use crate::{EvalError, effort};

pub(super) const MAX_MEMORY: usize = 64 << 20;
/// Leaves room on a 2 MiB thread for the caller, and for the calls that a script makes.
pub(super) const MAX_STACK: usize = 768 << 10;
/// What it takes to set up a context.
const MIN_STACK: usize = 128 << 10;
pub(super) const MAX_VALUE_BYTES: usize = 16 << 20;
/// More than fit in its memory, so only an array with gaps is longer.
const MAX_ITEMS: f64 = 10_000_000.0;
const MAX_STEPS: usize = 10_000_000;
/// A built-in function is one step however long it takes, so steps alone do not bound a loop of slow ones.
const MAX_TIME: Duration = Duration::from_secs(10);

/// QuickJS calls the interrupt handler once in this many branches and calls.
pub(super) const STEPS_PER_POLL: usize = 10_000;
/// Work outside QuickJS is paid for in steps too, which also bounds the memory that it holds.
pub(super) const STEPS_PER_CALLBACK: usize = 10;
pub(super) const STEPS_PER_OBJECT: usize = 25;
pub(super) const STEPS_PER_ENGINE_CALL: usize = 100;
const BYTES_PER_STEP: usize = 8;
/// The least that a run counts for, so that many runs of slow built-in functions are bounded too.
const STEPS_PER_MICROSECOND: usize = 5;

// Where on the stack the outermost of the running scripts began.
scoped_tls_hkt::scoped_thread_local!(static STACK_START: usize);

pub(super) struct Meter {
    steps: Cell<usize>,
    started: Instant,
    halted: OnceCell<EvalError>,
}

impl Meter {
    pub fn start() -> Self {
        Self { steps: Cell::new(0), started: Instant::now(), halted: OnceCell::new() }
    }

    pub fn spend(&self, steps: usize) -> Evaluated<()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MAX_STEPS {
            return Err(self.exceed(format!("{MAX_STEPS} steps; look for an endless loop")));
        }
        if self.started.elapsed() > MAX_TIME {
            return Err(self.exceed(format!("{} seconds; look for an endless loop", MAX_TIME.as_secs())));
        }
        self.check()
    }

    /// Adds the run to its thread's effort.
    pub fn finish(&self) -> Evaluated<()> {
        effort::spend(self.steps.get().max(self.started.elapsed().as_micros() as usize * STEPS_PER_MICROSECOND))
    }

    pub fn admit_array(&self, length: f64) -> Evaluated<()> {
        if length > MAX_ITEMS {
            return Err(self.exceed(format!("{MAX_ITEMS} for an array's length; keep items by their ids in an object")));
        }
        Ok(())
    }

    pub fn spend_bytes(&self, bytes: usize) -> Evaluated<()> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Tells `run` how much stack it has. A script that sets off another, as a listener, shares its own with it.
    pub fn share_stack<T>(&self, run: impl FnOnce(usize) -> Evaluated<T>) -> Evaluated<T> {
        let marker = 0_u8;
        let here = (&raw const marker).addr();
        let start = if STACK_START.is_set() { STACK_START.with(|start| *start) } else { here };
        match MAX_STACK.saturating_sub(start.abs_diff(here)) {
            ..MIN_STACK => Err(self.exceed_stack()),
            left => STACK_START.set(&start, || run(left)),
        }
    }

    pub fn exceed_stack(&self) -> EvalError {
        self.exceed(format!("{} KiB of stack; look for endless recursion", MAX_STACK >> 10))
    }

    pub fn exceed(&self, limit: String) -> EvalError {
        self.halt(EvalError(format!("the script exceeds its limit of {limit}")))
    }

    /// Ends the run, whatever the script catches. The first reason stands.
    pub fn halt(&self, reason: EvalError) -> EvalError {
        self.halted.get_or_init(|| reason).clone()
    }

    pub fn check(&self) -> Evaluated<()> {
        self.halted.get().cloned().map_or(Ok(()), Err)
    }
}
