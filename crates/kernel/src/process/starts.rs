//! Starting instances, and the timers and subscriptions by which the latest version of a process starts itself.
//!
//! Those waits live in a root that has the definition's id, so that firing one does not touch the catalog.

use paraf_expr::{EvalError, Expression, Host, Name, Scope, Time, Value};
use paraf_model::timer::{Schedule, TimerError};
use paraf_model::{Graph, Node, NodeIx, NodeKind, Trigger};

use super::{Job, Run, Start, Variables, WaitKind, Work};
use crate::access::{DEFAULT_TENANT, Tenants};
use crate::catalog::{Definition, DefinitionInfo};
use crate::{Code, Decided, Error, Id, RootId, Subscribers, Tx, limits};

/// Starts an instance in a root of its own, and runs it to its first wait states.
pub(crate) fn start_root<'a>(
    tx: &mut Tx<'a>,
    definition: &'a Definition,
    node: NodeIx,
    business_key: Option<&Name>,
    variables: &Variables,
) -> Decided<Id> {
    let business_key = business_key.filter(|key| !key.is_empty()).cloned();
    business_key.iter().try_for_each(|key| limits::at_most("the business key", key, limits::NAME))?;
    let shared = definition.info.tenant == DEFAULT_TENANT;
    let tenant = if shared { &tx.access.home.tenant } else { &definition.info.tenant }.clone();
    let root = tx.new_id();
    tx.create(root, tenant);
    let id = root.with(tx.next_number(root));
    Run::start(tx, definition, Start { id, node, business_key, variables })?.settle()?;
    Ok(id)
}

/// Opens a definition's start timers and subscriptions. `replaced` are the definitions that this command disarms.
pub(crate) fn arm(tx: &mut Tx<'_>, info: &DefinitionInfo, graph: &Graph, replaced: &[RootId]) -> Decided<()> {
    for node in &graph.nodes {
        let NodeKind::Start { trigger: Some(trigger), .. } = &node.kind else { continue };
        let fault = |cause: String| {
            Code::InvalidDefinition.because(format!("{}: start event '{}': {cause}", info.resource, node.id))
        };
        let Some(kind) = wait_for(tx, graph, node, trigger).map_err(fault)? else { continue };
        if let WaitKind::Message(name) = &kind
            && is_taken(tx, info, name, replaced)?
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
    let evaluate = |expression: &Expression| expression.evaluate(&mut NoInstance(tx.now)).map_err(|error| error.0);
    match trigger {
        Trigger::Message(name) => {
            let name: Name = evaluate(name)?.to_string().into();
            limits::name("the message's name", &name).map_err(|error: Error| error.message)?;
            Ok(Some(WaitKind::Message(name)))
        }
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

fn is_taken(tx: &Tx<'_>, info: &DefinitionInfo, message: &Name, replaced: &[RootId]) -> Decided<bool> {
    let stored = tx.subscribers(Subscribers::starts(message.clone(), Tenants::Only(vec![info.tenant.clone()])))?;
    let in_this_command = tx.changed().any(|root| root.runtime.waits.values().any(|wait| wait.awaits(message)));
    Ok(in_this_command || stored.iter().any(|definition| !replaced.contains(definition)))
}

/// What a start event's expressions see.
struct NoInstance(Time);

impl Scope for NoInstance {
    fn now(&self) -> Time {
        self.0
    }

    fn variable(&mut self, _: &str) -> Result<Option<Value>, EvalError> {
        Ok(None)
    }

    fn has_object(&self, _: Host) -> bool {
        false
    }

    fn call(&mut self, _: Host, method: &str, _: &[Value]) -> Result<Value, EvalError> {
        Err(EvalError(format!("{method} cannot be called before there is an instance")))
    }
}
