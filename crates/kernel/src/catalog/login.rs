//! What signing in knows of a user besides their credentials.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{Catalog, Grant};
use crate::chain::Digest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Login {
    pub user: Name,
    /// Of the issuer and the subject whom the user belongs to.
    pub subject: Option<Digest>,
    /// Those of the user's roles and groups that only the provider has given, and so may take away.
    pub roles: Vec<Grant>,
    pub groups: Vec<Name>,
    /// Counted, so that reactivating a user revives no session.
    pub deactivations: u32,
    /// Counted, so that every replica forgets the failed logins before the last.
    pub unlocks: u32,
}

impl Catalog {
    pub(crate) fn login(&self, user: &Name) -> Login {
        self.logins.get(user).map_or_else(|| Login { user: user.clone(), ..Login::default() }, |it| Login::clone(it))
    }

    /// A session lasts while this stays as it was when the session began.
    pub(crate) fn session_stamp(&self, user: &str) -> Digest {
        let deactivations = self.logins.get(user).map_or(0, |login| login.deactivations);
        let password = self.passwords.get(user).map_or("", Name::as_str);
        Digest::of_fields(&[password.as_bytes(), &deactivations.to_be_bytes()])
    }
}
