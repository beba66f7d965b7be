//! Signals and conditions, which go to all that wait for them.

use paraf_expr::Name;
use paraf_model::{NodeKind, Trigger};
use serde::Serialize;

use super::{DefinitionRef, InstanceView};
use crate::access::{Right, Tenants};
use crate::process::{Broadcast, Run, Start, Variables, WaitKind, starts};
use crate::{Code, Command, Decided, Error, Id, RootId, Subscribers, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct SendSignal {
    pub name: Name,
    /// Defaults to all of the caller's tenants.
    pub tenant: Option<Name>,
    /// The one token or instance that it goes to, which must wait for it.
    pub execution: Option<Id>,
    pub variables: Variables,
}

/// Starts every process whose conditional start event holds for the variables.
#[derive(Clone, Debug, Default, Serialize)]
pub struct EvaluateConditions {
    /// Defaults to all of the caller's tenants.
    pub tenant: Option<Name>,
    /// Only this one is tried, which need not be the latest version.
    pub definition: Option<RootId>,
    pub business_key: Option<Name>,
    pub variables: Variables,
}

impl Tx<'_> {
    /// Refuses a caller who may send no event at all, and gives the tenants that one reaches.
    pub(super) fn addressed(&self, tenant: Option<&Name>) -> Decided<Tenants> {
        self.access.bounds(Right::Work).or_else(|refusal| self.access.bounds(Right::Start).map_err(|_| refusal))?;
        Ok(match tenant {
            Some(_) => Tenants::Only(vec![self.access.tenant(tenant)?]),
            None => self.access.tenants(),
        })
    }

    /// An event is refused whole if it would reach a process that the caller may not work on, or start.
    pub(super) fn require_reach(&self, subscriptions: &[Id]) -> Decided<()> {
        subscriptions.iter().try_for_each(|&id| {
            let starts = self.root(id.root).runtime.waits[&id.n].token.is_none();
            self.require_on(if starts { Right::Start } else { Right::Work }, id)
        })
    }

    /// Those of one running token or instance.
    pub(super) fn subscriptions_of(&self, execution: Id, kind: &WaitKind) -> Decided<Vec<Id>> {
        self.require_on(Right::Work, execution)?;
        self.require_process(execution)?;
        let mut all = self.subscriptions(&[execution.root], kind)?;
        all.retain(|id| self.root(id.root).runtime.owner(id.n) == Some(execution.n));
        Ok(all)
    }
}

impl Command for SendSignal {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let tenants = tx.addressed(self.tenant.as_ref())?;
        limits::name("the signal's name", &self.name)?;
        let Self { name, variables, .. } = self;
        let listening = match self.execution {
            Some(execution) => tx.subscriptions_of(execution, &WaitKind::Signal(name.clone()))?,
            None => {
                Run::new(tx).listening(&Broadcast { name: name.clone(), tenants, variables, business_key: None })?
            }
        };
        if listening.is_empty() && self.execution.is_some() {
            return Err(Error::not_found("subscription of that execution to the signal", name).into());
        }
        tx.require_reach(&listening)?;
        let mut run = Run::new(tx);
        listening.into_iter().try_for_each(|subscription| {
            run.deliver(subscription, variables, None)?;
            run.settle()
        })
    }
}

impl Command for EvaluateConditions {
    type Reply = Vec<InstanceView>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<InstanceView>> {
        let tenants = tx.addressed(self.tenant.as_ref())?;
        let mut events = Vec::new();
        if let Some(id) = self.definition {
            let definition = tx.process(&DefinitionRef::Id(id))?;
            let conditional = definition.graph.nodes.iter().filter(|node| {
                node.parent.is_none()
                    && matches!(node.kind, NodeKind::Start { trigger: Some(Trigger::Conditional(_)), .. })
            });
            events.extend(conditional.map(|node| (definition, node)));
            if events.is_empty() {
                let message = format!("'{}' has no conditional start event", definition.info.key);
                return Err(Code::InvalidRequest.because(message).into());
            }
        } else {
            let roots = tx.subscribers(Subscribers::starts(WaitKind::Condition, tenants))?;
            for id in tx.subscriptions(&roots, &WaitKind::Condition)? {
                let definition = tx.process(&DefinitionRef::Id(id.root))?;
                events.push((definition, definition.node(&tx.root(id.root).runtime.waits[&id.n].node)?));
            }
        }
        let mut started = Vec::new();
        for (definition, node) in events {
            if starts::is_met(node, &self.variables, tx)? {
                tx.access.require_on(Right::Start, &definition.info.key)?;
                let (business_key, mut run) = (self.business_key.clone(), Run::new(tx));
                let id = run.start_root(Start { definition, node, business_key, variables: &self.variables })?;
                run.settle()?;
                started.push(tx.started(id, definition));
            }
        }
        Ok(started)
    }
}
