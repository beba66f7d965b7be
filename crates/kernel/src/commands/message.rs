//! Correlating a message with the instances that wait for it, or with a start event.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::InstanceView;
use crate::access::Tenants;
use crate::process::{Event, Run, Variables, WaitKind, variable_hash};
use crate::{Code, Command, Decided, Error, Id, Subscribers, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct SendMessage {
    pub name: Name,
    /// Defaults to all of the caller's tenants.
    pub tenant: Option<Name>,
    pub business_key: Option<Name>,
    pub instance: Option<Id>,
    /// The one token or instance that it goes to. Then nothing else narrows it.
    pub execution: Option<Id>,
    /// Variables that the instance must have, with these values.
    pub correlation_keys: Variables,
    /// The same for the token that waits.
    pub local_correlation_keys: Variables,
    pub variables: Variables,
    pub local_variables: Variables,
    /// For the scope that its event runs in, such as an event subprocess.
    pub triggered_variables: Variables,
    /// Whether to reply with the variables of each instance that it reaches.
    pub return_variables: bool,
    /// Whether to reach every match, of which there may then be none. Otherwise there must be exactly one.
    pub all: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Correlation {
    Delivered { instance: Id, execution: Id, tenant: Name, variables: Option<Variables> },
    Started(Box<InstanceView>),
}

/// More than the two that show an ambiguity, since some may have moved on by the time that they are read.
const NOMINEES: usize = 10;

impl Command for SendMessage {
    type Reply = Vec<Correlation>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Correlation>> {
        let tenants = tx.addressed(self.tenant.as_ref())?;
        limits::name("the message's name", &self.name)?;
        let waiting = match self.execution {
            Some(execution) => tx.subscriptions_of(execution, &self.kind())?,
            None => self.waiting(tx, &tenants)?,
        };
        let is_for_running = self.instance.or(self.execution).is_some();
        let may_start = !is_for_running && (self.all || waiting.is_empty());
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
        tx.require_reach(&waiting)?;
        tx.require_reach(&starts)?;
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
        let (hashes, local_hashes) = (hashes_of(&self.correlation_keys)?, hashes_of(&self.local_correlation_keys)?);
        let roots = tx.subscribers(Subscribers {
            kind: self.kind(),
            tenants: tenants.clone(),
            starts: false,
            business_key: self.business_key.clone(),
            instance: self.instance,
            variables: hashes.clone(),
            local_variables: local_hashes.clone(),
            limit: if self.all { limits::SUBSCRIBERS + 1 } else { NOMINEES },
        })?;
        let mut waiting = tx.subscriptions(&roots, &self.kind())?;
        waiting.retain(|subscription| {
            let runtime = &tx.root(subscription.root).runtime;
            let holds = |scope, keys: &Variables, hashes: &[i64]| {
                keys.keys().zip(hashes).all(|(name, &hash)| {
                    let found = runtime.lookup(scope, name);
                    found.is_some_and(|(holder, found)| holder == scope && found.value.hash(name) == Some(hash))
                })
            };
            let Some(token) = runtime.owner(subscription.n) else { return false };
            runtime.instance_of(token).is_some_and(|(n, instance)| {
                self.instance.is_none_or(|wanted| wanted.n == n)
                    && (self.business_key.is_none() || self.business_key == instance.business_key)
                    && holds(n, &self.correlation_keys, &hashes)
                    && holds(token, &self.local_correlation_keys, &local_hashes)
            })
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
        let Some((owner, event)) = run.waiting(subscription)? else { return Ok(None) };
        let instance = root.with(run.runtime(root).scopes(owner.id.n).last().unwrap_or(owner.id.n));
        let before = self.return_variables.then(|| run.tx.variables(instance, true, |_| true)).transpose()?;
        run.set_all_local(owner, &self.local_variables)?;
        run.set_in_triggered_scope(owner, event, &self.triggered_variables)?;
        run.deliver(subscription, &self.variables, None)?;
        run.settle()?;
        let variables = before.map(|before| values_after(tx, instance, before)).transpose()?;
        Ok(Some(Correlation::Delivered {
            instance,
            execution: owner.id,
            tenant: tx.root(root).tenant.clone(),
            variables,
        }))
    }

    fn start(&self, tx: &mut Tx<'_>, subscription: Id) -> Decided<Option<Correlation>> {
        let given = [&self.variables, &self.local_variables, &self.triggered_variables];
        let given = given.into_iter().flat_map(Variables::clone).collect();
        let Some(view) = tx.start_by(subscription, &given, self.business_key.as_ref())? else { return Ok(None) };
        let variables = self.return_variables.then(|| values_after(tx, view.id, Variables::new())).transpose()?;
        Ok(Some(Correlation::Started(Box::new(InstanceView { variables, ..view }))))
    }
}

fn hashes_of(keys: &Variables) -> Result<Vec<i64>, Error> {
    let unusable = |name| Code::InvalidRequest.because(format!("the correlation key '{name}' is not a simple value"));
    keys.iter().map(|(name, value)| variable_hash(name, value).ok_or_else(|| unusable(name))).collect()
}

/// Brought forward by this command's events, because an instance that has ended has no variables left.
fn values_after(tx: &Tx<'_>, instance: Id, mut variables: Variables) -> Decided<Variables> {
    for event in tx.events(instance.root) {
        match event {
            Event::VariableSet { scope, name, value, .. } if *scope == instance.n => {
                variables.insert(name.clone(), tx.value(instance.root, value)?);
            }
            Event::VariableRemoved { scope, name, .. } if *scope == instance.n => drop(variables.remove(name)),
            _ => {}
        }
    }
    Ok(variables)
}
