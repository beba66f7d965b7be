//! Signals and conditions, which go to all that wait for them.

use paraf_expr::Name;
use serde::Serialize;

use super::InstanceView;
use crate::access::{Permission, Tenants};
use crate::process::{Broadcast, Run, Variables, WaitKind, starts};
use crate::{Command, Decided, Subscribers, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct SendSignal {
    pub name: Name,
    /// Defaults to all of the caller's tenants.
    pub tenant: Option<Name>,
    pub variables: Variables,
}

/// Starts every process whose conditional start event holds for the variables.
#[derive(Clone, Debug, Default, Serialize)]
pub struct EvaluateConditions {
    /// Defaults to all of the caller's tenants.
    pub tenant: Option<Name>,
    pub business_key: Option<Name>,
    pub variables: Variables,
}

impl Tx<'_> {
    /// Authorizes the sending of an event, and gives the tenants that it reaches.
    pub(super) fn addressed(&self, tenant: Option<&Name>) -> Decided<Tenants> {
        self.access.require(Permission::Run)?;
        Ok(match tenant {
            Some(_) => Tenants::Only(vec![self.access.tenant(tenant)?]),
            None => self.access.tenants(),
        })
    }
}

impl Command for SendSignal {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let tenants = tx.addressed(self.tenant.as_ref())?;
        limits::name("the signal's name", &self.name)?;
        Run::new(tx).broadcast(&Broadcast {
            name: self.name.clone(),
            tenants,
            variables: &self.variables,
            business_key: None,
        })
    }
}

impl Command for EvaluateConditions {
    type Reply = Vec<InstanceView>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<InstanceView>> {
        let roots = tx.subscribers(Subscribers::starts(WaitKind::Condition, tx.addressed(self.tenant.as_ref())?))?;
        let mut started = Vec::new();
        for subscription in tx.subscriptions(&roots, &WaitKind::Condition)? {
            let event = &tx.root(subscription.root).runtime.waits[&subscription.n].node;
            if starts::is_met(tx.definition(subscription.root)?.node(event)?, &self.variables, tx)? {
                started.extend(tx.start_by(subscription, &self.variables, self.business_key.as_ref())?);
            }
        }
        Ok(started)
    }
}
