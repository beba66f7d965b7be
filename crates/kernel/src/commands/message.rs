//! Correlating a message with the instances that wait for it, or with a start event.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::InstanceView;
use crate::access::Tenants;
use crate::process::{Run, Variables, WaitKind, variable_hash};
use crate::{Code, Command, Decided, Id, Subscribers, Tx, limits};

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
        let tenants = tx.addressed(self.tenant.as_ref())?;
        limits::name("the message's name", &self.name)?;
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
            reached.extend(self.start(tx, subscription)?);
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
            kind: self.kind(),
            tenants: tenants.clone(),
            starts: false,
            business_key: self.business_key.clone(),
            instance: self.instance,
            variables: hashes.clone(),
            limit: if self.all { limits::SUBSCRIBERS + 1 } else { NOMINEES },
        })?;
        let mut waiting = tx.subscriptions(&roots, &self.kind())?;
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

    fn kind(&self) -> WaitKind {
        WaitKind::Message(self.name.clone())
    }

    /// A tenant's own start event hides that of the default tenant.
    fn starts(&self, tx: &Tx<'_>, tenants: Tenants) -> Decided<Vec<Id>> {
        let among =
            |tenants| tx.subscriptions(&tx.subscribers(Subscribers::starts(self.kind(), tenants))?, &self.kind());
        let own = among(tenants.clone())?;
        if !own.is_empty() || self.tenant.is_some() { Ok(own) } else { among(tenants.with_default()) }
    }

    /// None where an earlier delivery of the same message has ended the wait.
    fn deliver(&self, tx: &mut Tx<'_>, subscription: Id) -> Decided<Option<Correlation>> {
        let (root, mut run) = (subscription.root, Run::new(tx));
        let Some((owner, _)) = run.waiting(subscription)? else { return Ok(None) };
        let instance = root.with(run.runtime(root).scopes(owner.id.n).last().unwrap_or(owner.id.n));
        run.set_all_local(owner, &self.local_variables)?;
        run.deliver(subscription, &self.variables, None)?;
        run.settle()?;
        Ok(Some(Correlation::Delivered { instance, execution: owner.id, tenant: tx.root(root).tenant.clone() }))
    }

    fn start(&self, tx: &mut Tx<'_>, subscription: Id) -> Decided<Option<Correlation>> {
        let variables = self.variables.clone().into_iter().chain(self.local_variables.clone()).collect();
        let started = tx.start_by(subscription, &variables, self.business_key.as_ref())?;
        Ok(started.map(|instance| Correlation::Started(Box::new(instance))))
    }
}
