//! Signals, which reach every instance and start event that waits for them.

use paraf_expr::{Expression, Name};
use paraf_model::Mapping;

use crate::access::Tenants;
use crate::process::{At, Job, Run, Start, Variables, WaitKind, Work};
use crate::{Decided, Id, Subscribers, limits};

pub(crate) struct Broadcast<'v> {
    pub name: Name,
    pub tenants: Tenants,
    pub variables: &'v Variables,
    /// For the instances that it starts.
    pub business_key: Option<Name>,
}

impl<'a> Run<'_, 'a> {
    pub(super) fn throw_signal(
        &mut self,
        at: At<'a>,
        name: &Expression,
        payload: &[Mapping],
        asynchronous: bool,
    ) -> Decided<()> {
        let name = self.name(at, "the signal's name", name)?;
        let (variables, business_key) = self.gather(at, payload, true)?;
        let tenants = Tenants::Only(vec![self.tx.root(at.id.root).tenant.clone()]);
        let broadcast = Broadcast { name, tenants, variables: &variables, business_key };
        let listening = self.listening(&broadcast)?;
        if asynchronous {
            // Each job holds a copy.
            variables.iter().try_for_each(|(name, value)| self.tx.spend(name, value, listening.len()))?;
        }
        for subscription in listening {
            if asynchronous {
                self.deliver_later(subscription, &broadcast);
            } else {
                self.deliver(subscription, &variables, broadcast.business_key.clone())?;
            }
        }
        self.leave(at)
    }

    /// Running instances first, then start events.
    pub fn listening(&self, broadcast: &Broadcast<'_>) -> Decided<Vec<Id>> {
        let kind = WaitKind::Signal(broadcast.name.clone());
        let starts = Subscribers::starts(kind.clone(), broadcast.tenants.clone());
        let running = Subscribers { starts: false, limit: limits::SUBSCRIBERS + 1, ..starts.clone() };
        let mut roots = self.tx.subscribers(running)?;
        roots.extend(self.tx.new_listeners.iter().filter(|&&id| broadcast.tenants.contains(&self.tx.root(id).tenant)));
        roots.sort();
        roots.dedup();
        roots.extend(
            self.tx.subscribers(starts)?.into_iter().filter(|id| roots.binary_search(id).is_err()).collect::<Vec<_>>(),
        );
        self.tx.subscriptions(&roots, &kind)
    }

    /// Hands an event to a subscription, if that is still open. Gives the instance if it started one.
    pub fn deliver(
        &mut self,
        subscription: Id,
        variables: &Variables,
        business_key: Option<Name>,
    ) -> Decided<Option<Id>> {
        let Some(wait) = self.runtime(subscription.root).waits.get(&subscription.n) else { return Ok(None) };
        let Some(token) = wait.token else {
            let definition = self.tx.definition(subscription.root)?;
            return self
                .start_root(Start { definition, node: definition.node(&wait.node)?, business_key, variables })
                .map(Some);
        };
        self.set_all(self.at(subscription.root.with(token))?, variables)?;
        self.fire(subscription).map(|()| None)
    }

    fn deliver_later(&mut self, subscription: Id, broadcast: &Broadcast<'_>) {
        let Some(wait) = self.runtime(subscription.root).waits.get(&subscription.n).cloned() else { return };
        let (mut variables, business_key) = (broadcast.variables.clone(), broadcast.business_key.clone());
        variables.retain(|_, value| !value.is_transient());
        let work = Work::Deliver { subscription: subscription.n, variables, business_key };
        self.tx.open_wait(subscription.root, wait.token, wait.node, Job::waiting(work, 0, self.tx.now));
    }
}
