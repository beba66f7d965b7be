//! What an API token is narrowed to. A scope never gives anything that its user lacks.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{Access, Bounds, Means, Permission};
use crate::catalog::User;
use crate::{Code, Error, limits};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub read_only: bool,
    /// None keeps all of the user's.
    pub permissions: Option<Vec<Permission>>,
    /// With either of these, permissions hold only for what they name.
    pub processes: Option<Vec<Name>>,
    pub topics: Option<Vec<Name>>,
    /// Keeps what takes no permission, such as submitting and deciding, which any of the lists takes away.
    pub participate: bool,
}

impl Scope {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let names = || self.processes.iter().chain(&self.topics).flatten();
        if names().count() + self.permissions.as_ref().map_or(0, Vec::len) > limits::MEMBERSHIPS {
            return Err(Code::TooLarge.because(format!("a scope may list {} things", limits::MEMBERSHIPS)));
        }
        names().try_for_each(|name| limits::name("a process or topic of the scope", name))
    }

    fn is_confined(&self) -> bool {
        self.processes.is_some() || self.topics.is_some()
    }

    fn participates(&self) -> bool {
        self.participate || self.permissions.is_none() && !self.is_confined()
    }

    fn keeps(&self, permission: Permission) -> bool {
        // Some writes, such as locking a task, are no command and only ask for a permission.
        let reads = matches!(permission, Permission::Inspect | Permission::Audit | Permission::Hold);
        (reads || !self.read_only) && self.permissions.as_ref().is_none_or(|kept| kept.contains(&permission))
    }

    pub(super) fn keeps_everywhere(&self, permission: Permission) -> bool {
        self.keeps(permission) && !self.is_confined()
    }

    /// What is left of the rights that the user has by name, or `everywhere` by a role.
    pub(super) fn narrow(&self, permission: Permission, named: Bounds, everywhere: bool) -> Bounds {
        let kept = |listed: &Option<Vec<Name>>, held: &[Name]| {
            listed.iter().flatten().filter(|name| everywhere || held.contains(name)).cloned().collect()
        };
        match (self.keeps(permission), self.is_confined()) {
            (false, _) => Bounds::default(),
            (true, false) => named,
            (true, true) => {
                Bounds { processes: kept(&self.processes, &named.processes), topics: kept(&self.topics, &named.topics) }
            }
        }
    }

    pub(crate) fn refusal() -> Error {
        Code::NotPermitted.because("this is outside the token's scope")
    }
}

impl<'a> Access<'a> {
    pub(crate) fn scope(&self) -> Option<&'a Scope> {
        if let Means::Token(token) = self.means { token.scope.as_ref() } else { None }
    }

    /// The user, for what is theirs to do because of who they are. None for the system too.
    pub fn participant(&self) -> Option<&'a User> {
        let audits = |scope: &Scope| self.reading && scope.keeps_everywhere(Permission::Audit);
        self.user.filter(|_| self.scope().is_none_or(|scope| scope.participates() || audits(scope)))
    }

    pub fn require_writer(&self) -> Result<(), Error> {
        if self.scope().is_some_and(|scope| scope.read_only) { Err(Scope::refusal()) } else { Ok(()) }
    }

    /// For a write that is no command and takes no permission.
    pub fn require_writing_participant(&self) -> Result<(), Error> {
        if self.scope().is_none_or(Scope::participates) { self.require_writer() } else { Err(Scope::refusal()) }
    }

    /// For what would act later without the scope: a new credential, or a batch.
    pub(crate) fn require_unscoped(&self) -> Result<(), Error> {
        if self.scope().is_some() { Err(Scope::refusal()) } else { Ok(()) }
    }
}
