//! The bound on how much one evaluation may build.

use std::fmt::{self, Display, Write};

use crate::error::Evaluated;
use crate::{EvalError, Value, effort};

const MAX_BYTES: usize = 16 * 1024 * 1024;
const BYTES_PER_STEP: usize = 8;

/// Counts the bytes of every result along the way, so that it bounds time as well as memory.
#[derive(Default)]
pub(super) struct Budget {
    spent: usize,
}

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Evaluated<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > MAX_BYTES { Err(exhausted()) } else { effort::spend(bytes.div_ceil(BYTES_PER_STEP)) }
    }

    pub fn text(&mut self, pieces: impl IntoIterator<Item = impl Display>) -> Evaluated<Value> {
        let mut text = String::new();
        pieces.into_iter().try_for_each(|piece| self.append(&mut text, piece))?;
        Ok(text.into())
    }

    /// Appends to `text`, and stops as soon as the budget runs out.
    pub fn append(&mut self, text: &mut String, value: impl Display) -> Evaluated<()> {
        write!(Metered { budget: self, text }, "{value}").map_err(|_| exhausted())
    }
}

fn exhausted() -> EvalError {
    EvalError(format!("the expression builds more than {} MiB of text", MAX_BYTES >> 20))
}

struct Metered<'a> {
    budget: &'a mut Budget,
    text: &'a mut String,
}

impl Write for Metered<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.budget.spend(piece.len()).map_err(|_| fmt::Error)?;
        self.text.write_str(piece)
    }
}
