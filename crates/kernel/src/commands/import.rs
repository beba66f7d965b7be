//! A merge that can be tried first, and that can stand for the whole workforce.

use std::collections::BTreeSet;

use paraf_expr::Name;
use serde::Serialize;

use super::{MergeDirectory, Merged};
use crate::access::{Access, Permission};
use crate::catalog::{Entry, User, UserKind};
use crate::{Code, Command, Decided, Error, Tx};

/// Leavers that a refusal names.
const NAMED: usize = 10;

#[derive(Clone, Debug, Default, Serialize)]
pub struct ImportDirectory {
    pub directory: MergeDirectory,
    pub mode: ImportMode,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ImportMode {
    /// Checks and replies as usual, and changes nothing.
    pub dry_run: bool,
    /// Deactivates the people who are not listed. Service accounts stay.
    pub sync: bool,
    /// Without it, a sync may deactivate a tenth of the active people, or one.
    pub max_leavers: Option<usize>,
}

impl Command for ImportDirectory {
    type Reply = Merged;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Merged> {
        tx.access.require(Permission::Administer)?;
        let catalog = tx.access.home;
        let mut entries = self.directory.entries(catalog)?;
        if !self.mode.sync {
            return tx.merge(entries, self.mode.dry_run);
        }
        let leavers = self.leavers(&tx.access)?;
        entries.extend(leavers.iter().map(|&user| Entry::User(User { active: false, ..user.clone() })));
        // Being listed does not undo a suspension. That takes `active: true`.
        let silent = self.directory.users.iter().filter(|patch| patch.active.is_none());
        let inactive = silent.filter(|patch| catalog.user(&patch.id).is_some_and(|user| !user.active));
        Ok(Merged {
            leavers: leavers.iter().map(|user| user.id.clone()).collect(),
            still_inactive: inactive.map(|patch| patch.id.clone()).collect(),
            ..tx.merge(entries, self.mode.dry_run)?
        })
    }
}

impl ImportDirectory {
    fn leavers<'a>(&self, access: &Access<'a>) -> Result<Vec<&'a User>, Error> {
        let refuse = |cause: String| Err(Code::InvalidDirectory.because(cause));
        let listed: BTreeSet<&Name> = self.directory.users.iter().map(|patch| &patch.id).collect();
        if listed.is_empty() {
            return refuse("a sync needs a list of all users, and this has none".to_owned());
        }
        let everybody = access.home.users.values().map(AsRef::as_ref);
        let people: Vec<&User> = everybody.filter(|user| user.active && user.kind == UserKind::Person).collect();
        let leavers: Vec<_> = people.iter().copied().filter(|user| !listed.contains(&user.id)).collect();
        if let Some(caller) = access.user().filter(|caller| leavers.iter().any(|user| user.id == caller.id)) {
            return refuse(format!(
                "the sync would deactivate '{}', who is running it; add them to the list",
                caller.id
            ));
        }
        let (count, allowed) = (leavers.len(), self.mode.max_leavers.unwrap_or((people.len() / 10).max(1)));
        if count > allowed {
            let names: Vec<_> = leavers.iter().take(NAMED).map(|user| user.id.as_str()).collect();
            return refuse(format!(
                "the sync would deactivate {count} of {} people ({}{}), and may deactivate {allowed}; \
                 if the list is complete, allow that with maxLeavers={count} (--max-leavers {count})",
                people.len(),
                names.join(", "),
                if count > NAMED { " and others" } else { "" },
            ));
        }
        Ok(leavers)
    }
}
