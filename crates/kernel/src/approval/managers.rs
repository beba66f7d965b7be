//! `authorizedManager`: the walk up the manager chain. It runs inside a panel, so that it asks the same questions that
//! the decision will.

use std::collections::BTreeSet;
use std::iter::successors;

use paraf_expr::{Candidate, Datum, EvalError, Function, Name, RuleScope};

use super::Panel;
use super::rules::{can_approve, ids};
use crate::catalog::{Grant, User};

impl RuleScope for Panel<'_> {
    fn document(&self) -> &Datum {
        self.facts.document()
    }

    fn requester(&self) -> Datum {
        self.facts.requester()
    }

    fn each(&self) -> Result<Datum, EvalError> {
        RuleScope::each(&self.facts)
    }

    fn call(&self, function: Function, arguments: &[Datum]) -> Result<Datum, EvalError> {
        let (Function::AuthorizedManager, [users, Datum::Text(role)]) = (function, arguments) else {
            return self.facts.call(function, arguments);
        };
        let users = ids(users.clone())?;
        let found: Vec<_> = users.iter().filter_map(|user| self.authorized_manager(user, role)).collect();
        self.managers.borrow_mut().entry(role.clone()).or_default().extend(found.iter().cloned());
        Ok(Datum::Candidates(found.into_iter().map(Candidate::User).collect()))
    }
}

impl Panel<'_> {
    fn authorized_manager(&self, user: &Name, role: &Name) -> Option<Name> {
        let above = |user: &&User| self.catalog.user(user.manager.as_ref()?);
        let mut seen = BTreeSet::new();
        let chain = successors(self.catalog.user(user), above).take_while(|user| seen.insert(&user.id));
        let is_authorized = |manager: &User| {
            let grants: Vec<_> = manager.roles.iter().filter(|grant| grant.role == *role).collect();
            can_approve(&Candidate::Role(role.clone())) && self.granted(manager, &grants, &mut Vec::new()).is_some()
        };
        // A vote in a quorum must not bring in the next manager up as a further voter.
        let has_voted = |manager: &User| self.seat.standing().any(|vote| *vote.holder() == manager.id);
        let mut chain = chain.skip(1).filter(|manager| is_authorized(manager));
        chain.find(|manager| has_voted(manager) || self.is_at_hand(manager)).map(|manager| manager.id.clone())
    }

    /// The grants for which a walk stopped at this user.
    pub(super) fn grants_as_manager<'u>(&self, user: &'u User) -> Vec<&'u Grant> {
        let managers = self.managers.borrow();
        user.roles
            .iter()
            .filter(|grant| managers.get(&grant.role).is_some_and(|found| found.contains(&user.id)))
            .collect()
    }
}
