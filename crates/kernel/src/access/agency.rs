//! A business system's service account that acts on a person's behalf.

use paraf_expr::Name;

use super::{Access, Caller, Proof};
use crate::catalog::{Grant, User, UserKind};
use crate::{Code, Error, Root};

/// What a service account may do for others. The directory lets no account have both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mandate {
    Submit,
    Decide,
}

#[derive(Clone, Copy)]
pub(super) struct Agency<'a> {
    account: &'a User,
    mandate: Mandate,
}

impl Mandate {
    pub const ALL: [Self; 2] = [Self::Submit, Self::Decide];

    pub fn role(self) -> &'static str {
        match self {
            Self::Submit => "submit-on-behalf",
            Self::Decide => "decide-on-behalf",
        }
    }

    pub(crate) fn grants(self, account: &User) -> impl Iterator<Item = &Grant> {
        account.roles.iter().filter(move |grant| grant.role == self.role())
    }

    pub(crate) fn refusal() -> Error {
        Code::NotPermitted.because("nobody may do this on another's behalf")
    }
}

impl Caller {
    /// A service account as it acts for a person of its tenant. Each command checks that it may.
    pub fn on_behalf_of(self, user: &str) -> Self {
        match self {
            Self::System => Self::user(user),
            Self::User { tenant, id, proof } => {
                Self::User { tenant, id: user.into(), proof: Proof::Agent { account: id, proof: proof.into() } }
            }
        }
    }
}

impl<'a> Access<'a> {
    /// The service account that acts for [`Self::user`].
    pub fn agent(&self) -> Option<&'a User> {
        self.agency.map(|agency| agency.account)
    }

    pub(super) fn on_behalf_of(self, id: &Name) -> Result<Self, Error> {
        let account = self.signed_in()?;
        let mandate = Mandate::ALL.into_iter().find(|mandate| mandate.grants(account).next().is_some());
        let Some(mandate) = mandate.filter(|_| account.active && account.kind == UserKind::Service) else {
            let roles = Mandate::ALL.map(Mandate::role).join(" or ");
            return Err(
                Code::NotPermitted.because(format!("only a service account with the role {roles} acts for others"))
            );
        };
        let person = self.home.user(id).filter(|user| user.active && user.kind == UserKind::Person);
        let nobody = || Code::NotPermitted.because(format!("there is no active person '{id:.255}' to act for"));
        let agency = Some(Agency { account, mandate });
        Ok(Self { user: Some(person.ok_or_else(nobody)?), agency, ..self })
    }

    pub(crate) fn in_person(self) -> Self {
        Self { agency: None, ..self }
    }

    pub(crate) fn mandate(&self) -> Option<Mandate> {
        self.agency.map(|agency| agency.mandate)
    }

    pub(crate) fn only_read(&mut self) {
        self.reading = true;
    }

    /// A read passes over what is out of the account's scope. A write is refused for it.
    pub(crate) fn hides(&self, root: &Root) -> bool {
        self.reading && !self.mandate_covers(root)
    }

    /// A scoped mandate covers only documents, and only those whose every revision is of its units.
    pub(crate) fn mandate_covers(&self, root: &Root) -> bool {
        let Some(Agency { account, mandate }) = self.agency else { return true };
        let covers = |unit: Option<&str>| mandate.grants(account).any(|grant| self.home.covers(grant, unit));
        match &root.document {
            Some(document) => document.requests.iter().all(|request| covers(request.submission.unit.as_deref())),
            None => covers(None),
        }
    }
}
