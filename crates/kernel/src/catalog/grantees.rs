//! Who holds each role in each scope, so that nobody has to go through all holders to find those of one unit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use paraf_expr::{Candidate, Name};

use super::{Catalog, Grant, User};

/// By role and scope. The sets are shared, because a catalog is copied for each change.
#[derive(Clone, Debug, Default)]
pub(super) struct Grantees(BTreeMap<(Name, Option<Name>), Arc<BTreeSet<Name>>>);

impl Grantees {
    pub fn replace(&mut self, before: Option<&User>, user: &User) {
        for grant in before.iter().flat_map(|before| &before.roles) {
            self.of(grant).remove(&user.id);
        }
        for grant in &user.roles {
            self.of(grant).insert(user.id.clone());
        }
    }

    fn of(&mut self, grant: &Grant) -> &mut BTreeSet<Name> {
        Arc::make_mut(self.0.entry((grant.role.clone(), grant.scope.clone())).or_default())
    }
}

impl Catalog {
    /// As [`Self::members`], but of a role only those whose scope covers the unit, once for each such scope.
    pub fn members_for<'a>(
        &'a self,
        candidate: &'a Candidate,
        unit: Option<&'a str>,
    ) -> impl Iterator<Item = &'a User> {
        let role = if let Candidate::Role(role) = candidate { Some(role) } else { None };
        let above = unit.into_iter().flat_map(|unit| self.ancestry(unit)).map(|unit| Some(unit.id.clone()));
        let keys = above.chain([None]).map_while(move |scope| Some((role?.clone(), scope)));
        let granted = keys.filter_map(|key| self.grantees.0.get(&key)).flat_map(|ids| ids.iter());
        let named = role.is_none().then(|| self.members(candidate)).into_iter().flatten();
        named.chain(granted.filter_map(|id| self.user(id)))
    }
}
