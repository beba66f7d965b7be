//! Evaluating a decision outside any process. It changes nothing and leaves no record.

use jiff::tz::TimeZone;
use paraf_expr::feel::Outcome;
use paraf_expr::{EvalError, Host, Scope, Time, Value};

use super::DefinitionRef;
use crate::access::Permission;
use crate::catalog::{DefinitionInfo, Family};
use crate::process::Variables;
use crate::{Code, Command, Decided, RootId, Tx, limits};

#[derive(Clone, Debug)]
pub struct EvaluateDecision {
    pub decision: DefinitionRef,
    pub variables: Variables,
}

/// Says which definition a key stands for at present.
pub struct FindDecision(pub DefinitionRef);

pub(super) struct Given<'g, 'a>(pub &'g Variables, pub &'g Tx<'a>);

impl Command for EvaluateDecision {
    type Reply = (DefinitionInfo, Outcome);

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        tx.access.require(Permission::Run)?;
        let definition = tx.deployed(Family::Decision, &self.decision)?;
        let outcome = definition.decision()?.evaluate(&mut Given(&self.variables, tx));
        Ok((
            definition.info.clone(),
            outcome.map_err(|error| Code::ExecutionFailed.because(limits::shortened(&error.0)))?,
        ))
    }
}

impl Command for FindDecision {
    type Reply = RootId;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RootId> {
        tx.access.require(Permission::Inspect)?;
        Ok(tx.deployed(Family::Decision, &self.0)?.info.id)
    }
}

impl Scope for Given<'_, '_> {
    fn now(&self) -> Time {
        self.1.now
    }

    fn zone(&self) -> TimeZone {
        self.1.zone.clone()
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        Ok(self.0.get(name).map(|value| value.plain().clone()))
    }

    fn has_object(&self, _: Host) -> bool {
        false
    }

    fn call(&mut self, _: Host, method: &str, _: &[Value]) -> Result<Value, EvalError> {
        Err(EvalError(format!("a decision cannot call {method}")))
    }
}
