//! The bound on one evaluation. Making or copying a value costs steps too, so that it bounds memory as well as time.

use super::FeelValue;
use crate::effort;
use crate::error::{Evaluated, fail};

const MAX_STEPS: usize = 2_000_000;
/// A step here takes about as long as this many of a script.
const EFFORT_PER_STEP: usize = 5;
/// Of terms within terms, across calls.
const MAX_DEPTH: usize = 5000;
/// Of lists and contexts within each other, which are copied and dropped by recursion.
pub(super) const MAX_VALUE_DEPTH: usize = 128;
pub(super) const BYTES_PER_STEP: usize = 32;

#[derive(Default)]
pub(super) struct Budget {
    steps: usize,
    depth: usize,
}

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Evaluated<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            fail!("the evaluation takes more than the limit of {MAX_STEPS} steps")
        } else {
            effort::spend(steps * EFFORT_PER_STEP)
        }
    }

    pub fn enter(&mut self) -> Evaluated<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return fail!("calls and expressions are nested more than {MAX_DEPTH} deep; a recursion may have no end");
        }
        self.spend(1)
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    pub fn weigh(&mut self, value: &FeelValue) -> Evaluated<()> {
        self.spend(weight(value)?)
    }

    pub fn copy(&mut self, value: &FeelValue) -> Evaluated<FeelValue> {
        self.weigh(value).map(|()| value.clone())
    }
}

pub(super) fn weight(value: &FeelValue) -> Evaluated<usize> {
    weight_within(value, MAX_VALUE_DEPTH)
}

fn weight_within(value: &FeelValue, levels: usize) -> Evaluated<usize> {
    let Some(levels) = levels.checked_sub(1) else {
        return fail!("lists and contexts are nested more than {MAX_VALUE_DEPTH} deep");
    };
    let inner = |value| weight_within(value, levels);
    let held = match value {
        FeelValue::String(text) => text.len() / BYTES_PER_STEP,
        FeelValue::List(items) => items.iter().map(inner).sum::<Evaluated<_>>()?,
        FeelValue::Context(entries) => {
            // A tree's first node has room for several entries.
            let entries = entries.iter().map(|(key, value)| Ok(key.as_str().len() / BYTES_PER_STEP + inner(value)?));
            4 + entries.sum::<Evaluated<usize>>()?
        }
        FeelValue::Range(start, _, end, _) => inner(start)? + inner(end)?,
        other => super::compare::as_bound(other).map_or(Ok(0), |(_, end)| inner(end))?,
    };
    Ok(1 + held)
}
