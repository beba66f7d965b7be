//! Who is calling, and what their roles permit. Worked out again inside every command.

mod agency;
mod entitlements;
mod scope;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

pub use agency::Mandate;
pub use entitlements::{Bounds, Entitlement, Right};
pub use scope::Scope;

use crate::catalog::{Catalog, Token, User, UserKind};
use crate::chain::Digest;
use crate::{Code, Decided, Error, Facts, RootId};

/// The tenant of everything that names none. All tenants may use its process definitions.
pub const DEFAULT_TENANT: &str = "";
/// The first user of every tenant.
pub const FIRST_USER: &str = "admin";

pub const ADMIN: &str = "admin";
pub const OPERATOR: &str = "operator";
pub const AUDITOR: &str = "auditor";
pub const WORKER: &str = "worker";

#[derive(Clone, Debug, PartialEq)]
pub enum Caller {
    /// The engine itself, or the program that embeds it.
    System,
    User {
        tenant: Name,
        id: Name,
        proof: Proof,
    },
}

/// How a user signed in. It must still be valid when the command commits.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// The stored hash that the password matched.
    Password(Name),
    /// The id of an API token.
    Token(Name),
    /// A browser's session, which began with a password or at an identity provider.
    Session { stamp: Digest, by_provider: bool, until: Time },
    /// An identity provider's access token for a service account.
    Jwt { until: Time },
    /// The embedding program vouches for the user.
    Vouched,
    /// A service account of the same tenant, with its own proof, acts on the user's behalf.
    Agent { account: Name, proof: Box<Proof> },
}

/// What is left of a proof that has been checked.
#[derive(Clone, Copy)]
enum Means<'a> {
    Password,
    Token(&'a Token),
    Session { by_provider: bool },
    Jwt,
    Vouched,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Permission {
    /// Deploy, and change the directory and credentials.
    Administer,
    /// Start processes, send messages and work on external tasks.
    Run,
    /// Cancel instances, run and retry jobs, and act on anybody's plain task.
    Operate,
    /// Read processes and their history.
    Inspect,
    /// Read requests, audit trails and the directory.
    Audit,
    Correct,
    /// Export evidence, which shows every field of its documents.
    Export,
    /// Place, read and lift legal holds.
    Hold,
    ApproveDelegations,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Tenants {
    All,
    Only(Vec<Name>),
}

#[derive(Clone, Copy)]
pub struct Access<'a> {
    user: Option<&'a User>,
    means: Means<'a>,
    /// Whether the command only reads.
    reading: bool,
    agency: Option<agency::Agency<'a>>,
    /// The catalog of the caller's own tenant.
    pub home: &'a Catalog,
}

impl Caller {
    /// A user of the default tenant for whom the embedding program vouches.
    pub fn user(id: &str) -> Self {
        Self::User { tenant: DEFAULT_TENANT.into(), id: id.into(), proof: Proof::Vouched }
    }

    /// When the caller's session ends, if they have come by one.
    pub fn session_end(&self) -> Option<Time> {
        if let Self::User { proof: Proof::Session { until, .. }, .. } = self { Some(*until) } else { None }
    }
}

impl Permission {
    pub fn roles(self) -> &'static [&'static str] {
        match self {
            Self::Administer => &[ADMIN],
            Self::Run => &[ADMIN, OPERATOR, WORKER],
            Self::Operate => &[ADMIN, OPERATOR],
            Self::Inspect => &[ADMIN, OPERATOR, AUDITOR, WORKER],
            Self::Export => &[AUDITOR],
            Self::Hold => &[ADMIN, AUDITOR],
            Self::Audit => &[ADMIN, OPERATOR, AUDITOR],
            Self::Correct | Self::ApproveDelegations => &[OPERATOR],
        }
    }
}

impl Tenants {
    pub fn contains(&self, tenant: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(tenants) => tenants.iter().any(|own| own == tenant),
        }
    }

    /// The tenants whose definitions may be used.
    pub fn with_default(mut self) -> Self {
        if !self.contains(DEFAULT_TENANT)
            && let Self::Only(tenants) = &mut self
        {
            tenants.push(DEFAULT_TENANT.into());
        }
        self
    }
}

impl<'a> Access<'a> {
    pub(crate) fn of(caller: &Caller, facts: &'a Facts, now: Time) -> Decided<Self> {
        let Caller::User { tenant, id, proof } = caller else {
            return Ok(Self {
                user: None,
                means: Means::Vouched,
                reading: false,
                agency: None,
                home: facts.catalog(RootId::DEFAULT_CATALOG)?,
            });
        };
        let home = facts.catalog_of(tenant)?.ok_or_else(unauthenticated)?;
        Ok(Self::proved(home, id, proof, now)?)
    }

    fn proved(home: &'a Catalog, id: &Name, proof: &Proof, now: Time) -> Result<Self, Error> {
        let active = home.user(id).filter(|user| user.active);
        let means = match proof {
            Proof::Password(hash) => active.filter(|_| home.passwords.get(id) == Some(hash)).map(|_| Means::Password),
            Proof::Token(id) => {
                active.and(home.tokens.get(id)).filter(|token| token.is_valid(now)).map(|token| Means::Token(token))
            }
            &Proof::Session { stamp, by_provider, until } => active
                .filter(|_| now < until && home.session_stamp(id) == stamp)
                .map(|_| Means::Session { by_provider }),
            &Proof::Jwt { until } => {
                active.filter(|user| now < until && user.kind == UserKind::Service).map(|_| Means::Jwt)
            }
            Proof::Vouched => Some(Means::Vouched),
            Proof::Agent { account, proof } => return Self::proved(home, account, proof, now)?.on_behalf_of(id),
        };
        let (user, means) = home.user(id).zip(means).ok_or_else(unauthenticated)?;
        Ok(Self { user: Some(user), means, reading: false, agency: None, home })
    }

    /// None for the system.
    pub fn user(&self) -> Option<&'a User> {
        self.user
    }

    /// The caller as a model sees them. A service account stands for nobody, as a call without credentials does
    /// in Camunda, so that no task is ever assigned to a machine through `camunda:initiator`.
    pub fn person(&self) -> Option<&'a Name> {
        self.user.filter(|user| user.kind == UserKind::Person).map(|user| &user.id)
    }

    pub fn signed_in(&self) -> Result<&'a User, Error> {
        self.user.ok_or_else(|| Code::NotPermitted.because("this must be done in a user's name"))?;
        self.participant().ok_or_else(Scope::refusal)
    }

    /// For the names of people and groups, which everybody who takes part in the work may read.
    pub fn require_colleague(&self) -> Result<(), Error> {
        self.signed_in().map(drop).or_else(|_| self.require(Permission::Audit))
    }

    /// Those whose delegate or substitute the caller may be.
    pub fn represented(&self, now: Time) -> Vec<&'a User> {
        let (home, Some(user)) = (self.home, self.user) else { return Vec::new() };
        let delegators = home.delegations_to(&user.id, now).filter_map(|given| home.user(&given.holder));
        delegators.chain(home.substituted_by(&user.id)).collect()
    }

    pub(crate) fn by_token(&self) -> bool {
        matches!(self.means, Means::Token(_) | Means::Jwt)
    }

    pub(crate) fn is_vouched(&self) -> bool {
        matches!(self.means, Means::Vouched)
    }

    pub(crate) fn credential(&self) -> Name {
        let own = match self.means {
            Means::Password => "password".to_owned(),
            Means::Token(token) => format!("token:{}", token.id),
            Means::Session { by_provider } => format!("session:{}", if by_provider { "oidc" } else { "password" }),
            Means::Jwt => "jwt".to_owned(),
            Means::Vouched => "vouched".to_owned(),
        };
        self.agent().map(|agent| format!("via:{}/{own}", agent.id)).unwrap_or(own).into()
    }

    /// The caller as a tenant's records name them. A user of the default tenant is `/id` in any other.
    pub(crate) fn actor_in(&self, tenant: &str) -> Option<Name> {
        self.user.map(|user| if self.home.tenant == tenant { user.id.clone() } else { format!("/{}", user.id).into() })
    }

    pub fn is_system(&self) -> bool {
        self.user.is_none()
    }

    /// A role that is scoped to a unit counts only for requests of that unit: see [`Self::may_in`].
    /// No built-in role counts where a service account acts on the user's behalf.
    pub fn may(&self, permission: Permission) -> bool {
        self.may_in(permission, None)
    }

    pub fn may_in(&self, permission: Permission, unit: Option<&str>) -> bool {
        self.scope().is_none_or(|scope| scope.keeps_everywhere(permission)) && self.has_role_for(permission, unit)
    }

    fn has_role_for(&self, permission: Permission, unit: Option<&str>) -> bool {
        self.user.is_none_or(|user| {
            let mut grants = user.roles.iter().filter(|grant| permission.roles().contains(&grant.role.as_str()));
            self.agency.is_none() && user.active && grants.any(|grant| self.home.covers(grant, unit))
        })
    }

    pub fn require(&self, permission: Permission) -> Result<(), Error> {
        if self.may(permission) {
            return Ok(());
        }
        if self.agency.is_some() {
            return Err(Mandate::refusal());
        }
        if self.has_role_for(permission, None) {
            return Err(Scope::refusal());
        }
        let roles = permission.roles().join(" or ");
        Err(Code::NotPermitted.because(format!("this needs the role {roles}, without a scope")))
    }

    pub fn require_system(&self) -> Result<(), Error> {
        if self.is_system() { Ok(()) } else { Err(Code::NotPermitted.because("only the engine itself does this")) }
    }

    /// Whether the caller may work with a tenant's processes. Requests stay within the caller's own tenant.
    pub fn reaches(&self, tenant: &str) -> bool {
        self.home.tenant == tenant || self.tenants().contains(tenant)
    }

    /// For the tenant of a definition that the caller can see.
    pub fn require_own(&self, tenant: &str) -> Result<(), Error> {
        let shared =
            || Code::NotPermitted.because("a definition that all tenants share is the default tenant's to change");
        self.reaches(tenant).then_some(()).ok_or_else(shared)
    }

    pub fn tenants(&self) -> Tenants {
        match self.user {
            Some(_) if self.home.tenant != DEFAULT_TENANT => Tenants::Only(vec![self.home.tenant.clone()]),
            // A scope narrows what a token may do, and not where.
            Some(user) if !self.has_role_for(Permission::Administer, None) => {
                Tenants::Only(user.tenants.iter().cloned().chain([DEFAULT_TENANT.into()]).collect())
            }
            _ => Tenants::All,
        }
    }

    /// The tenant that a command names, or else the caller's own.
    pub fn tenant(&self, named: Option<&Name>) -> Result<Name, Error> {
        match named {
            None => Ok(self.home.tenant.clone()),
            Some(tenant) if self.reaches(tenant) => Ok(tenant.clone()),
            Some(tenant) => Err(Error::not_found("tenant", tenant)),
        }
    }
}

/// Says nothing about which part was wrong.
pub fn unauthenticated() -> Error {
    Code::Unauthenticated.because("the user name, password or token is missing or wrong")
}
