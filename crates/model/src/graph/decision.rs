//! One decision of a DMN file.

use std::sync::Arc;

use paraf_expr::feel::{Decisions, Outcome};
use paraf_expr::{EvalError, Scope};

#[derive(Debug)]
pub struct Decision {
    pub(crate) file: Arc<Decisions>,
    pub(crate) index: usize,
}

impl Decision {
    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<Outcome, EvalError> {
        self.file.evaluate(self.index, scope)
    }
}
