//! Admitting the people whom an identity provider names, and lifting a limit on failed logins.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::{FIRST_USER, Permission};
use crate::audit::AuditEvent;
use crate::catalog::{Entry, Grant, Login, User, UserKind};
use crate::chain::Digest;
use crate::{Code, Command, Decided, Error, Tx};

/// For the engine: creates the subject's user or brings them in line, and writes nothing if they are in line.
pub struct AdmitPerson {
    pub tenant: Name,
    pub provider: Name,
    pub subject: Digest,
    /// Counts only the first time, so that a new name at the provider makes no second user.
    pub id: Name,
    pub name: Option<Name>,
    pub email: Option<Name>,
    pub roles: Vec<Grant>,
    pub groups: Vec<Name>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnlockUser {
    pub user: Name,
}

impl Command for AdmitPerson {
    /// The user's id.
    type Reply = Name;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Name> {
        tx.access.require_system()?;
        let catalog = tx.catalog(&self.tenant)?;
        tx.access.home = catalog;
        let known = catalog.logins.values().find(|login| login.subject == Some(self.subject));
        let id = known.map_or(&self.id, |login| &login.user);
        let (before, held) = (catalog.login(id), catalog.user(id));
        let mut user = held.cloned().unwrap_or_else(|| User { id: id.clone(), active: true, ..User::default() });
        if id == FIRST_USER || user.kind != UserKind::Person || known.is_none() && before.subject.is_some() {
            return Err(Code::NotPermitted.because(format!("the user '{id}' is somebody else")).into());
        }
        if !user.active {
            return Err(Code::UserInactive.because(format!("the user '{id}' is inactive")).into());
        }
        user.name = self.name.clone().or(user.name);
        user.email = self.email.clone().or(user.email);
        let roles = align(&mut user.roles, &before.roles, &self.roles);
        let groups = align(&mut user.groups, &before.groups, &self.groups);
        let login = Login { subject: Some(self.subject), roles, groups, ..before.clone() };
        if held != Some(&user) {
            tx.merge(vec![Entry::User(user)], false)?;
        } else if login == before {
            return Ok(id.clone());
        }
        let (roles, groups) = (login.roles.clone(), login.groups.clone());
        tx.put(catalog, Entry::Login(login))?;
        let event = AuditEvent::UserProvisioned { user: id.clone(), provider: self.provider.clone(), roles, groups };
        tx.audit(catalog.root, None, event);
        Ok(id.clone())
    }
}

/// Replaces what the provider `gave` with what it `gives`. Returns what is then held from the provider alone.
fn align<T: Clone + PartialEq>(held: &mut Vec<T>, gave: &[T], gives: &[T]) -> Vec<T> {
    held.retain(|it| gives.contains(it) || !gave.contains(it));
    let mut provided: Vec<_> = gave.iter().filter(|it| held.contains(it)).cloned().collect();
    for given in gives {
        if !held.contains(given) {
            held.push(given.clone());
            provided.push(given.clone());
        }
    }
    provided
}

impl Command for UnlockUser {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Administer)?;
        let catalog = tx.access.home;
        catalog.user(&self.user).ok_or_else(|| Error::not_found("user", &self.user))?;
        let login = catalog.login(&self.user);
        tx.put(catalog, Entry::Login(Login { unlocks: login.unlocks.wrapping_add(1), ..login }))?;
        tx.audit(catalog.root, None, AuditEvent::UserUnlocked { user: self.user.clone() });
        Ok(())
    }
}
