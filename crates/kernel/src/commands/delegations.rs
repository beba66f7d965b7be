//! Giving, approving and revoking delegations.

use std::time::Duration;

use paraf_expr::{Name, Time};
use serde::Serialize;

use crate::access::{Access, Permission};
use crate::approval::Verdict;
use crate::audit::AuditEvent;
use crate::catalog::{Catalog, Delegation, Entry, Money, UserKind};
use crate::{Code, Command, Decided, Error, Tx, limits};

/// The period for which [`limits::DELEGATIONS`] is counted.
const COUNTED_FOR: Duration = Duration::from_secs(365 * 24 * 3600);

/// Given by the holder.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Delegate {
    pub to: Name,
    /// Now, if it is left out or past.
    pub from: Option<Time>,
    /// Required: no delegation is without an end.
    pub until: Option<Time>,
    pub scope: Option<Name>,
    pub definitions: Vec<Name>,
    pub actions: Vec<Verdict>,
    pub limit: Option<Money>,
    pub reason: Option<String>,
}

/// By the holder, the delegate, an operator or an administrator.
#[derive(Clone, Debug, Serialize)]
pub struct RevokeDelegation {
    pub id: Name,
}

/// By the holder's manager or an operator, and never by the holder or the delegate.
#[derive(Clone, Debug, Serialize)]
pub struct ApproveDelegation {
    pub id: Name,
}

impl Command for Delegate {
    type Reply = Delegation;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Delegation> {
        let (holder, catalog) = (tx.access.signed_in()?, tx.access.home);
        if !holder.active {
            return Err(Code::UserInactive.because("an inactive user cannot delegate").into());
        }
        let reason = super::optional_reason(self.reason.as_deref())?;
        let from = self.from.map_or(tx.now, |from| from.max(tx.now));
        let unbounded = || Code::InvalidDelegation.because("a delegation needs an end: give `until`");
        let delegation = Delegation {
            id: tx.new_id().to_string().into(),
            holder: holder.id.clone(),
            to: self.to.clone(),
            from,
            until: self.until.ok_or_else(unbounded)?,
            scope: self.scope.clone(),
            definitions: self.definitions.clone(),
            actions: self.actions.clone(),
            limit: self.limit.clone(),
            given_at: tx.now,
            ..Delegation::default()
        };
        if let Some(error) = Error::from_faults(Code::InvalidDelegation, catalog.delegation_faults(&delegation)) {
            return Err(error.into());
        }
        within_allowance(catalog, &holder.id, tx.now)?;
        tx.amend(catalog)?;
        let comment = reason.map(|reason| tx.seal(catalog.root, reason.as_bytes(), true));
        let event = AuditEvent::DelegationGiven { delegation: Box::new(delegation.clone()), comment };
        tx.change_delegation(delegation, event)
    }
}

/// A catalog is held in memory and forgets nothing, so revoking a delegation makes no room for another.
fn within_allowance(catalog: &Catalog, holder: &str, now: Time) -> Result<(), Error> {
    let since = Time::from_millis(now.millis() - COUNTED_FOR.as_millis() as i64);
    let counted = catalog.given_by(holder, since).filter(|given| given.given_at > since);
    if counted.count() < limits::DELEGATIONS {
        return Ok(());
    }
    Err(Code::TooLarge.because(format!("one person may give {} delegations in 365 days", limits::DELEGATIONS)))
}

impl Command for RevokeDelegation {
    type Reply = Delegation;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Delegation> {
        let delegation = tx.delegation(&self.id)?;
        if !tx.access.is_party_to(delegation) && !tx.access.may_in(Permission::Operate, delegation.scope.as_deref()) {
            let who = "only its holder, its delegate, an operator or an administrator revokes a delegation";
            return Err(Code::NotPermitted.because(who).into());
        }
        if delegation.revoked || delegation.until <= tx.now {
            return Ok(delegation.clone());
        }
        let event = AuditEvent::DelegationRevoked { delegation: self.id.clone() };
        tx.change_delegation(Delegation { revoked: true, ..delegation.clone() }, event)
    }
}

impl Command for ApproveDelegation {
    type Reply = Delegation;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Delegation> {
        let (delegation, approver) = (tx.delegation(&self.id)?, tx.access.signed_in()?);
        let oversees = tx.access.manages_holder_of(delegation)
            || tx.access.may_in(Permission::ApproveDelegations, delegation.scope.as_deref());
        if !oversees || tx.access.is_party_to(delegation) || approver.kind != UserKind::Person {
            let who = "a delegation is approved by its holder's manager or an operator, who is a person and \
                       neither its holder nor its delegate";
            return Err(Code::NotPermitted.because(who).into());
        }
        if delegation.revoked || delegation.until <= tx.now {
            return Err(Code::InvalidDelegation.because("the delegation has ended").into());
        }
        if delegation.approved_by.is_some() {
            return Ok(delegation.clone());
        }
        let event = AuditEvent::DelegationApproved { delegation: self.id.clone() };
        tx.change_delegation(Delegation { approved_by: Some(approver.id.clone()), ..delegation.clone() }, event)
    }
}

impl<'a> Tx<'a> {
    fn delegation(&self, id: &str) -> Result<&'a Delegation, Error> {
        let found = self.access.home.delegations.get(id).filter(|delegation| self.access.sees_delegation(delegation));
        found.map(AsRef::as_ref).ok_or_else(|| Error::not_found("delegation", id))
    }

    fn change_delegation(&mut self, delegation: Delegation, event: AuditEvent) -> Decided<Delegation> {
        let catalog = self.access.home;
        self.amend(catalog)?;
        self.audit(catalog.root, None, event);
        self.enact(vec![Entry::Delegation(delegation.clone())])?;
        Ok(delegation)
    }
}

impl Access<'_> {
    pub fn sees_delegation(&self, delegation: &Delegation) -> bool {
        self.is_party_to(delegation)
            || self.manages_holder_of(delegation)
            || self.may_in(Permission::Audit, delegation.scope.as_deref())
    }

    fn is_party_to(&self, delegation: &Delegation) -> bool {
        self.participant().is_some_and(|user| user.id == delegation.holder || user.id == delegation.to)
    }

    fn manages_holder_of(&self, delegation: &Delegation) -> bool {
        let manager = self.home.user(&delegation.holder).and_then(|holder| holder.manager.as_ref());
        self.participant().is_some_and(|user| user.active && manager == Some(&user.id))
    }
}
