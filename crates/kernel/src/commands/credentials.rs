//! Tenants, passwords and API tokens. Secrets are hashed before they come here.

use paraf_expr::{Name, Time};

use crate::access::{ADMIN, DEFAULT_TENANT, FIRST_USER, Permission, Scope};
use crate::audit::AuditEvent;
use crate::catalog::{Catalog, Entry, Grant, Token, User, UserKind};
use crate::chain::Digest;
use crate::{Code, Command, Decided, Error, Tx, limits};

/// Creates the first user of a new database. Replies whether it did.
pub struct Bootstrap {
    pub password_hash: Name,
}

/// Creates a tenant with its own first user.
pub struct CreateTenant {
    pub id: Name,
    pub password_hash: Name,
}

pub struct SetPassword {
    pub user: Name,
    pub password_hash: Name,
}

pub struct IssueToken {
    pub id: Name,
    pub user: Name,
    pub label: Name,
    pub digest: Digest,
    pub expires_at: Option<Time>,
    pub scope: Option<Scope>,
}

pub struct RevokeToken {
    pub id: Name,
}

impl Tx<'_> {
    /// People look after their own credentials, and administrators after everybody's in their tenant. A token
    /// cannot make more credentials for its own user, or it would outlive its revocation.
    fn require_credentials_of(&self, user: &Name) -> Result<(), Error> {
        let own = self.access.user().is_some_and(|caller| caller.active && caller.id == *user);
        if !own || self.access.by_token() {
            self.access.require(Permission::Administer)?;
        }
        self.access.home.user(user).map(drop).ok_or_else(|| Error::not_found("user", user))
    }

    /// Whoever makes another's credential can act as them, so that counts as raising authority.
    pub(super) fn add_credential(&mut self, user: &Name, credential: Entry) -> Decided<Option<Name>> {
        self.access.require_unscoped()?;
        let catalog = self.access.home;
        if catalog.settings.guard_credentials() && self.access.user().is_some_and(|caller| caller.id != *user) {
            return self.propose(vec![catalog.replacement(credential)]).map(Some);
        }
        self.change_catalog(catalog, credential).map(|()| None)
    }

    fn found(&mut self, catalog: &Catalog, password_hash: &Name) -> Decided<()> {
        let roles = vec![Grant { role: ADMIN.into(), ..Grant::default() }];
        let admin = User { id: FIRST_USER.into(), kind: UserKind::Service, active: true, roles, ..User::default() };
        self.change_catalog(catalog, Entry::User(admin))?;
        self.change_catalog(catalog, Entry::Password { user: FIRST_USER.into(), hash: password_hash.clone() })
    }
}

impl Command for Bootstrap {
    type Reply = bool;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<bool> {
        tx.access.require_system()?;
        let is_new = tx.access.home.users.is_empty();
        if is_new {
            tx.found(tx.access.home, &self.password_hash)?;
        }
        Ok(is_new)
    }
}

impl Command for CreateTenant {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        self.create(tx, None)
    }
}

impl CreateTenant {
    pub(super) fn create(&self, tx: &mut Tx<'_>, name: Option<Name>) -> Decided<()> {
        tx.access.require(Permission::Administer)?;
        tx.access.require_unscoped()?;
        let default = tx.access.home;
        if default.tenant != DEFAULT_TENANT {
            return Err(Code::NotPermitted
                .because("only an administrator of the default tenant creates tenants")
                .into());
        }
        let allowed = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        if !(1..=64).contains(&self.id.len()) || !self.id.chars().all(allowed) {
            return Err(Code::InvalidRequest.because("a tenant's id is 1 to 64 letters, digits, '-' and '_'").into());
        }
        if default.tenants.contains_key(&self.id) {
            return Err(Code::AlreadyExists.because(format!("there is already a tenant '{}'", self.id)).into());
        }
        let catalog = Catalog::new(tx.new_id(), self.id.clone());
        tx.put(default, Entry::Tenant { id: self.id.clone(), catalog: catalog.root, name })?;
        tx.audit(default.root, None, AuditEvent::TenantCreated { tenant: self.id.clone() });
        tx.create(catalog.root, self.id.clone());
        tx.found(&catalog, &self.password_hash)
    }
}

impl Command for SetPassword {
    /// The proposal, where a second person must confirm it.
    type Reply = Option<Name>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        tx.require_credentials_of(&self.user)?;
        tx.add_credential(&self.user, Entry::Password { user: self.user.clone(), hash: self.password_hash.clone() })
    }
}

impl Command for IssueToken {
    /// With the proposal, where a second person must confirm it.
    type Reply = (Token, Option<Name>);

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        tx.require_credentials_of(&self.user)?;
        limits::name("the token's label", &self.label)?;
        if self.expires_at.is_some_and(|end| end <= tx.now) {
            return Err(Code::InvalidRequest.because("the token would already have expired").into());
        }
        self.scope.iter().try_for_each(Scope::check)?;
        let Self { id, user, label, digest, expires_at, scope } = self;
        let (id, user, label) = (id.clone(), user.clone(), label.clone());
        let token = Token {
            id,
            user,
            label,
            digest: *digest,
            issued_at: tx.now,
            expires_at: *expires_at,
            revoked: false,
            scope: scope.clone(),
        };
        Ok((token.clone(), tx.add_credential(&self.user, Entry::Token(token))?))
    }
}

impl Command for RevokeToken {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let catalog = tx.access.home;
        let is_theirs =
            |token: &&std::sync::Arc<Token>| tx.access.participant().is_some_and(|caller| caller.id == token.user);
        let token =
            catalog.tokens.get(&self.id).filter(|token| is_theirs(token) || tx.access.may(Permission::Administer));
        let token = token.ok_or_else(|| Error::not_found("token", &self.id))?;
        if !token.revoked {
            tx.put(catalog, Entry::Token(Token { revoked: true, ..(**token).clone() }))?;
            tx.audit(
                catalog.root,
                None,
                AuditEvent::TokenRevoked { token: token.id.clone(), user: token.user.clone() },
            );
        }
        Ok(())
    }
}
