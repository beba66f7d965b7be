//! The timers and subscriptions by which the latest version of a process starts itself.
//!
//! Those waits live in a root that has the definition's id, so that firing one does not touch the catalog.

use paraf_expr::{EvalError, Expression, Host, Name, Scope, Time, TimeZone, Value};
use paraf_model::timer::{Schedule, TimerError};
use paraf_model::{Graph, Logic, Node, NodeKind, Trigger};

use super::{Job, Variables, WaitKind, Work};
use crate::access::Tenants;
use crate::catalog::DefinitionInfo;
use crate::{Code, Decided, Error, RootId, Subscribers, Tx, limits};

/// Opens a definition's start timers and subscriptions. `replaced` are the definitions that this command disarms.
pub(crate) fn arm(tx: &mut Tx<'_>, info: &DefinitionInfo, graph: &Graph, replaced: &[RootId]) -> Decided<()> {
    for node in graph.nodes.iter().filter(|node| node.parent.is_none()) {
        let NodeKind::Start { trigger: Some(trigger), .. } = &node.kind else { continue };
        let fault = |cause: String| {
            Code::InvalidDefinition.because(format!("{}: start event '{}': {cause}", info.resource, node.id))
        };
        let Some(kind) = wait_for(tx, graph, node, trigger).map_err(fault)? else { continue };
        if let WaitKind::Message(name) = &kind
            && is_taken(tx, info, &kind, replaced)?
        {
            return Err(fault(format!("another process already starts on the message '{name}'")).into());
        }
        tx.open_wait(info.id, None, node.id.clone(), kind);
    }
    Ok(())
}

pub(crate) fn disarm(tx: &mut Tx<'_>, definition: RootId) -> Decided<()> {
    let open: Vec<u32> = tx.find(definition)?.iter().flat_map(|root| root.runtime.waits.keys().copied()).collect();
    for n in open {
        tx.emit(definition, super::Event::WaitClosed { n, canceled: true });
    }
    Ok(())
}

/// None for a cycle that is already over.
fn wait_for(tx: &Tx<'_>, graph: &Graph, node: &Node, trigger: &Trigger) -> Result<Option<WaitKind>, String> {
    let none = Variables::new();
    let evaluate =
        |expression: &Expression| expression.evaluate(&mut NoInstance::new(tx, &none)).map_err(|error| error.0);
    let name = |expression| {
        let name: Name = evaluate(expression)?.to_string().into();
        limits::name("the event's name", &name).map(|()| name).map_err(|error: Error| error.message)
    };
    match trigger {
        Trigger::Message(message) => Ok(Some(WaitKind::Message(name(message)?))),
        Trigger::Signal(signal) => Ok(Some(WaitKind::Signal(name(signal)?))),
        Trigger::Conditional(_) => Ok(Some(WaitKind::Condition)),
        Trigger::Error { .. } | Trigger::Escalation { .. } | Trigger::Cancel | Trigger::Compensation => Ok(None),
        Trigger::Timer(kind, expression) => {
            let text = super::jobs::timer_text(evaluate(expression)?);
            let schedule = match Schedule::start(*kind, &text, tx.now, tx.zone) {
                Err(TimerError::NoOccurrence { .. }) => return Ok(None),
                other => other.map_err(|error| error.to_string())?,
            };
            // A priority may name variables, and there are none yet.
            let priority = node.job_priority.as_ref().or(graph.job_priority.as_ref());
            let priority = priority.and_then(|priority| evaluate(priority).ok()?.to_string().parse().ok());
            Ok(Some(Job::waiting(Work::Timer(schedule), priority.unwrap_or(0), tx.now)))
        }
    }
}

fn is_taken(tx: &Tx<'_>, info: &DefinitionInfo, message: &WaitKind, replaced: &[RootId]) -> Decided<bool> {
    let stored = tx.subscribers(Subscribers::starts(message.clone(), Tenants::Only(vec![info.tenant.clone()])))?;
    let in_this_command = tx.changed().any(|(_, root)| root.runtime.waits.values().any(|wait| wait.kind == *message));
    Ok(in_this_command || stored.iter().any(|definition| !replaced.contains(definition)))
}

/// Whether the condition of a start event holds for these variables. One that reads another variable does not.
pub(crate) fn is_met(node: &Node, variables: &Variables, tx: &Tx<'_>) -> Result<bool, Error> {
    let Some(Trigger::Conditional(condition)) = node.trigger() else { return Ok(false) };
    if condition.variable.as_ref().is_some_and(|name| !variables.contains_key(name)) {
        return Ok(false);
    }
    let mut scope = NoInstance::new(tx, variables);
    let value = match &condition.test {
        Logic::Expression(expression) => expression.evaluate(&mut scope),
        Logic::Script(script) => script.evaluate(&mut scope),
        _ => Err(EvalError("Paraf cannot run it".to_owned())),
    };
    match value {
        Err(error) if !scope.missed => {
            Err(Code::ExecutionFailed.because(format!("the condition of '{}' failed: {error}", node.id)))
        }
        value => Ok(matches!(value, Ok(Value::Boolean(true)))),
    }
}

/// What a start event's expressions see.
struct NoInstance<'v> {
    now: Time,
    zone: TimeZone,
    variables: &'v Variables,
    missed: bool,
}

impl<'v> NoInstance<'v> {
    fn new(tx: &Tx<'_>, variables: &'v Variables) -> Self {
        Self { now: tx.now, zone: tx.zone.clone(), variables, missed: false }
    }
}

impl Scope for NoInstance<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn zone(&self) -> TimeZone {
        self.zone.clone()
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        self.missed |= !self.variables.contains_key(name);
        Ok(self.variables.get(name).map(|value| value.plain().clone()))
    }

    fn has_object(&self, _: Host) -> bool {
        false
    }

    fn call(&mut self, _: Host, method: &str, _: &[Value]) -> Result<Value, EvalError> {
        Err(EvalError(format!("{method} cannot be called before there is an instance")))
    }
}
