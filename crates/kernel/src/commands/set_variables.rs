//! Writing the variables of an instance or an execution from outside.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::Right;
use crate::operation_log::PropertyChange;
use crate::process::Variables;
use crate::{Command, Decided, Id, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct SetVariables {
    /// An instance or an execution.
    pub scope: Id,
    pub set: Variables,
    pub remove: Vec<Name>,
}

impl SetVariables {
    pub fn of(scope: Id, set: Variables) -> Self {
        Self { scope, set, remove: Vec::new() }
    }
}

impl Command for SetVariables {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.require_on_variables(Right::Work, self.scope)?;
        tx.require_process(self.scope)?;
        let names = self.set.keys().chain(&self.remove).map(|name| PropertyChange::to("name", name));
        tx.log("Variable", "ModifyVariable", self.scope, names.collect())?;
        let (mut run, at) = tx.resume_process(self.scope)?;
        run.set_all(at, &self.set)?;
        run.unset_all(at, &self.remove)?;
        run.settle()
    }
}
