//! Correlating a message with the instances that wait for it, or with a start event.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{DefinitionRef, InstanceView};
use crate::access::{Permission, Tenants};
use crate::process::{Run, Variables, starts, variable_hash};
use crate::{Code, Command, Decided, Error, Id, RootId, Subscribers, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct SendMessage {
    pub name: Name,
    /// Defaults to all of the caller's tenants.
    pub tenant: Option<Name>,
    pub business_key: Option<Name>,
    pub instance: Option<Id>,
    /// Variables that the instance must have, with these values.
    pub correlation_keys: Variables,
    pub variables: Variables,
    pub local_variables: Variables,
    /// Whether to reach every match, of which there may then be none. Otherwise there must be exactly one.
    pub all: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Correlation {
    Delivered { instance: Id, execution: Id, tenant: Name },
    Started(Box<InstanceView>),
}

/// More than the two that show an ambiguity, since some may have moved on by the time that they are read.
const NOMINEES: usize = 10;

impl Command for SendMessage {
    type Reply = Vec<Correlation>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Correlation>> {
        tx.access.require(Permission::Run)?;
        limits::name("the message's name", &self.name)?;
        let tenants = match &self.tenant {
            Some(tenant) => Tenants::Only(vec![tx.access.tenant(Some(tenant))?]),
            None => tx.access.tenants(),
        };
        let waiting = self.waiting(tx, &tenants)?;
        let may_start = self.instance.is_none() && (self.all || waiting.is_empty());
        let starts = if may_start { self.starts(tx, tenants)? } else { Vec::new() };
        let (name, matches) = (&self.name, waiting.len() + starts.len());
        if !self.all && matches == 0 {
            let message = format!("no instance or start event that matches is waiting for the message '{name}'");
            return Err(Code::NoSubscriber.because(message).into());
        }
        if !self.all && matches > 1 {
            let message = format!("more than one receiver matches the message '{name}'; narrow it, or send it to all");
            return Err(Code::AmbiguousMessage.because(message).into());
        }
        let mut reached = Vec::new();
        for subscription in waiting {
            reached.extend(self.deliver(tx, subscription)?);
        }
        for subscription in starts {
            reached.push(self.start(tx, subscription)?);
        }
        Ok(reached)
    }
}

impl SendMessage {
    fn waiting(&self, tx: &Tx<'_>, tenants: &Tenants) -> Decided<Vec<Id>> {
        let unusable =
            |name| Code::InvalidRequest.because(format!("the correlation key '{name}' is not a simple value"));
        let hashes =
            self.correlation_keys.iter().map(|(name, value)| variable_hash(name, value).ok_or_else(|| unusable(name)));
        let hashes: Vec<i64> = hashes.collect::<Result<_, _>>()?;
        let roots = tx.subscribers(Subscribers {
            message: self.name.clone(),
            tenants: tenants.clone(),
            starts: false,
            business_key: self.business_key.clone(),
            root: self.instance.map(|instance| instance.root),
            variables: hashes.clone(),
            limit: if self.all { limits::SUBSCRIBERS + 1 } else { NOMINEES },
        })?;
        if roots.len() > limits::SUBSCRIBERS {
            return Err(Code::TooLarge
                .because(format!("a message may reach {} instances", limits::SUBSCRIBERS))
                .into());
        }
        let mut waiting = self.subscriptions(tx, roots)?;
        waiting.retain(|subscription| {
            let runtime = &tx.root(subscription.root).runtime;
            runtime.waits[&subscription.n].token.and_then(|token| runtime.instance_of(token)).is_some_and(
                |(n, instance)| {
                    let has = |(name, &hash)| {
                        runtime.lookup(n, name).is_some_and(|(_, found)| found.value.hash(name) == Some(hash))
                    };
                    self.instance.is_none_or(|wanted| wanted.n == n)
                        && (self.business_key.is_none() || self.business_key == instance.business_key)
                        && self.correlation_keys.keys().zip(&hashes).all(has)
                },
            )
        });
        Ok(waiting)
    }

    /// A tenant's own start event hides that of the default tenant.
    fn starts(&self, tx: &Tx<'_>, tenants: Tenants) -> Decided<Vec<Id>> {
        let own = self.subscriptions(tx, tx.subscribers(Subscribers::starts(self.name.clone(), tenants.clone()))?)?;
        if !own.is_empty() || self.tenant.is_some() {
            return Ok(own);
        }
        self.subscriptions(tx, tx.subscribers(Subscribers::starts(self.name.clone(), tenants.with_default()))?)
    }

    fn subscriptions(&self, tx: &Tx<'_>, roots: &[RootId]) -> Decided<Vec<Id>> {
        tx.load(roots)?;
        let mut found = Vec::new();
        for &id in roots {
            let waits = tx.stored(id)?.into_iter().flat_map(|root| &root.runtime.waits);
            found.extend(waits.filter(|(_, wait)| wait.awaits(&self.name)).map(|(&n, _)| id.with(n)));
        }
        Ok(found)
    }

    /// None where an earlier delivery of the same message has ended the wait.
    fn deliver(&self, tx: &mut Tx<'_>, subscription: Id) -> Decided<Option<Correlation>> {
        let root = tx.root(subscription.root);
        let Some(token) = root.runtime.waits.get(&subscription.n).and_then(|wait| wait.token) else { return Ok(None) };
        let (execution, tenant) = (subscription.root.with(token), root.tenant.clone());
        let mut run = Run::resume(tx, execution)?;
        run.set_all(token, &self.variables)?;
        run.set_all_local(token, &self.local_variables)?;
        run.fire(subscription.n, token)?;
        run.settle()?;
        Ok(Some(Correlation::Delivered { instance: subscription.root.with(run.instance), execution, tenant }))
    }

    fn start(&self, tx: &mut Tx<'_>, subscription: Id) -> Decided<Correlation> {
        let definition = tx.process(&DefinitionRef::Id(subscription.root))?;
        let event = &tx.root(subscription.root).runtime.waits[&subscription.n].node;
        let node = *definition.graph.by_id.get(event).ok_or_else(|| Error::not_found("start event", event))?;
        let variables =
            self.variables.iter().chain(&self.local_variables).map(|(name, value)| (name.clone(), value.clone()));
        let id = starts::start_root(tx, definition, node, self.business_key.as_ref(), &variables.collect())?;
        Ok(Correlation::Started(Box::new(tx.started(id, definition, self.business_key.as_ref()))))
    }
}
