//! Counts the work that a thread does on expressions, scripts and decisions, across evaluations.
//!
//! Each evaluation has its own limits. This lets a caller bound many of them together, and find out early that some
//! work is too long for the thread that it is on. The unit is one step of a script.

use std::cell::Cell;

use crate::EvalError;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
    /// What remains of a brief attempt, and below zero once it is given up. None outside one.
    static LEFT: Cell<Option<i64>> = const { Cell::new(None) };
}

/// Only the difference between two readings on one thread means anything.
pub fn spent() -> u64 {
    SPENT.get()
}

/// Fails only within [`briefly`], which then drops whatever comes of the error.
pub fn spend(steps: usize) -> Result<(), EvalError> {
    SPENT.set(SPENT.get().wrapping_add(steps as u64));
    take(steps.try_into().unwrap_or(i64::MAX))
}

/// Comes before work that cannot be stopped promptly.
pub(crate) fn take_time() -> Result<(), EvalError> {
    take(i64::MAX)
}

fn take(steps: i64) -> Result<(), EvalError> {
    let Some(left) = LEFT.get().map(|left| left.saturating_sub(steps)) else { return Ok(()) };
    LEFT.set(Some(left));
    if left < 0 { Err(EvalError("the attempt was given up".into())) } else { Ok(()) }
}

/// Gives up on `work` once it takes more than `steps`, or reaches a script. So `work` must have no effects.
pub fn briefly<T>(steps: u32, work: impl FnOnce() -> T) -> Option<T> {
    struct Restore(Option<i64>);
    impl Drop for Restore {
        fn drop(&mut self) {
            LEFT.set(self.0);
        }
    }
    let _also_on_a_panic = Restore(LEFT.replace(Some(steps.into())));
    let result = work();
    take(0).ok().map(|()| result)
}
