//! Turns passwords, tokens and sessions into callers, and makes new credentials.
//!
//! A caller only says what was proved. Each command checks again that the proof is still valid.

mod jwt;
mod limits;
mod oidc;
mod passwords;
mod provider;
mod sessions;
mod settings;

use std::net::IpAddr;
use std::sync::{Arc, LazyLock, OnceLock};

use paraf_expr::{Name, Time};
use paraf_kernel::access::{Caller, DEFAULT_TENANT, FIRST_USER, Proof, Scope, unauthenticated};
use paraf_kernel::catalog::{Catalog, Token};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::{Bootstrap, CreateTenant, IssueToken, SetPassword};
use paraf_kernel::{Code, Error, RootId};

use limits::{Limits, Login, too_many_attempts};
pub use oidc::Flow;
use passwords::{Guess, Passwords};
use provider::Provider;
pub use settings::{Membership, ProviderSettings, SignInSettings};

use crate::Engine;
use crate::entropy::random;

const TOKEN_PREFIX: &str = "paraf_";
const PASSWORD_LENGTH: std::ops::RangeInclusive<usize> = 8..=1024;

pub struct IssuedToken {
    pub token: Token,
    /// What to send as the bearer token. It is not stored.
    pub secret: String,
    /// Where there is one, the token works only once a second person has confirmed it.
    pub proposal: Option<Name>,
}

pub(crate) struct SignIn {
    passwords: Arc<Passwords>,
    limits: Limits,
    configured: OnceLock<(SignInSettings, Vec<Arc<Provider>>)>,
}

impl SignIn {
    pub fn new() -> Self {
        Self { passwords: Passwords::new().into(), limits: Limits::new(), configured: OnceLock::new() }
    }
}

impl Engine {
    /// Can be done once. It calls no provider, so one that is down stops nothing.
    pub fn configure_sign_in(&self, settings: SignInSettings) -> Result<(), Error> {
        let providers = settings.providers.iter().map(|(name, given)| {
            let faulty = |fault: &str| Code::InvalidRequest.because(format!("the identity provider '{name}': {fault}"));
            settings.fault(name, given).map_or(Ok(()), |fault| Err(faulty(fault)))?;
            Provider::new(name.clone(), given.clone()).map(Arc::new).map_err(|error| faulty(&error.to_string()))
        });
        let providers = providers.collect::<Result<_, Error>>()?;
        let stored = self.0.sign_in.configured.set((settings, providers));
        stored.map_err(|_| Code::InvalidRequest.because("signing in is configured already"))
    }

    pub fn sign_in_settings(&self) -> &SignInSettings {
        static DEFAULTS: LazyLock<SignInSettings> = LazyLock::new(SignInSettings::default);
        self.0.sign_in.configured.get().map_or_else(|| &*DEFAULTS, |(settings, _)| settings)
    }

    fn providers(&self) -> std::slice::Iter<'_, Arc<Provider>> {
        self.0.sign_in.configured.get().map(|(_, providers)| providers.iter()).unwrap_or_default()
    }

    /// `login` is a user's id, or `tenant/user` outside the default tenant.
    pub async fn sign_in(&self, login: &str, password: &str) -> Result<Caller, Error> {
        self.sign_in_from(None, login, password).await
    }

    /// The same, where failures also count against the client's address.
    pub async fn sign_in_from(&self, from: Option<IpAddr>, login: &str, password: &str) -> Result<Caller, Error> {
        let (tenant, user) = login.split_once('/').unwrap_or((DEFAULT_TENANT, login));
        let (SignIn { passwords, limits, .. }, now) = (&self.0.sign_in, self.0.store.now());
        let login = Login { tenant, user, from };
        let (settings, cached) = (self.sign_in_settings(), self.cached_catalog(tenant).await?);
        let caller =
            |hash: &Name| Caller::User { tenant: tenant.into(), id: user.into(), proof: Proof::Password(hash.clone()) };

        // The limit comes first even for a password that is remembered, or the answer would tell a right guess.
        let mut attempt = limits.attempt(settings, login, cached.as_deref());
        let guess = Guess::of(login, cached.as_deref(), password);
        let digest = passwords.digest(&guess);
        if let Some(hash) = guess.hash
            && attempt.is_familiar
            && attempt.is_allowed(now)
            && passwords.has_matched(&digest)
        {
            return Ok(caller(hash));
        }
        let mut is_admitted = attempt.admit(digest, now);

        let current = self.current_catalog(tenant).await?;
        let (guess, afresh) =
            (Guess::of(login, current.as_deref(), password), limits.attempt(settings, login, current.as_deref()));
        if afresh.era != attempt.era {
            attempt = afresh;
            is_admitted = attempt.admit(passwords.digest(&guess), now);
        }
        if !is_admitted {
            return Err(too_many_attempts());
        }
        let matches = passwords.verify(&guess, !attempt.is_familiar).await?;
        let Some(hash) = guess.hash.filter(|_| matches) else {
            if !attempt.is_allowed(now) {
                // A login that is nobody's may be a password in the wrong field.
                let (tenant, user) = guess.hash.map(|_| (tenant, user)).unzip();
                tracing::warn!(
                    tenant,
                    user,
                    address = from.map(tracing::field::display),
                    "too many logins have failed, so further ones must wait"
                );
            }
            return Err(unauthenticated());
        };
        attempt.succeed();
        Ok(caller(hash))
    }

    /// Takes one of Paraf's own API tokens, or an identity provider's access token.
    pub async fn sign_in_with_token(&self, secret: &str) -> Result<Caller, Error> {
        let Some(own) = secret.strip_prefix(TOKEN_PREFIX) else { return Box::pin(self.sign_in_with_jwt(secret)).await };
        let mut fields = own.split('.');
        let (tenant, id) = fields.next().zip(fields.next()).ok_or_else(unauthenticated)?;
        let token_in = |catalog: Option<Arc<Catalog>>| catalog?.tokens.get(id).cloned();
        let token = match token_in(self.cached_catalog(tenant).await?) {
            None => token_in(self.current_catalog(tenant).await?),
            known => known,
        };
        // Revocation and expiry are final, so even a stale catalog is enough to refuse.
        let token = token.filter(|token| token.is_valid(self.0.store.now()));
        let token = token.filter(|token| token.digest == Digest::of(secret.as_bytes())).ok_or_else(unauthenticated)?;
        Ok(Caller::User { tenant: tenant.into(), id: token.user.clone(), proof: Proof::Token(token.id.clone()) })
    }

    /// Creates the first user on a new database. A password that is given becomes that user's, on any database.
    /// Without one a new user gets a random password, which is returned this once.
    pub async fn ensure_admin(&self, password: Option<&str>) -> Result<Option<String>, Error> {
        let known =
            self.current_catalog(DEFAULT_TENANT).await?.and_then(|catalog| catalog.passwords.get(FIRST_USER).cloned());
        let passwords = &self.0.sign_in.passwords;
        match (known, password) {
            (Some(_), None) => Ok(None),
            (Some(hash), Some(password)) => {
                if !passwords.verify(&Guess::against(&hash, password), false).await? {
                    let password_hash = passwords.hash(password).await?;
                    self.execute(&Caller::System, SetPassword { user: FIRST_USER.into(), password_hash }).await?;
                }
                Ok(None)
            }
            (None, given) => {
                let chosen = given.map_or_else(random_secret, str::to_owned);
                let created =
                    self.execute(&Caller::System, Bootstrap { password_hash: passwords.hash(&chosen).await? }).await?;
                Ok((created && given.is_none()).then_some(chosen))
            }
        }
    }

    /// Gives the proposal, where a second person must confirm it.
    pub async fn set_password(&self, caller: &Caller, user: &str, password: &str) -> Result<Option<Name>, Error> {
        self.execute(caller, SetPassword { user: user.into(), password_hash: self.hash_new(password).await? }).await
    }

    /// Creates a tenant whose first user signs in as `ID/admin` with this password.
    pub async fn create_tenant(&self, caller: &Caller, id: &str, admin_password: &str) -> Result<(), Error> {
        self.execute(caller, CreateTenant { id: id.into(), password_hash: self.hash_new(admin_password).await? }).await
    }

    pub async fn issue_token(
        &self,
        caller: &Caller,
        user: &str,
        label: &str,
        expires_at: Option<Time>,
    ) -> Result<IssuedToken, Error> {
        self.issue_scoped_token(caller, user, label, expires_at, None).await
    }

    pub async fn issue_scoped_token(
        &self,
        caller: &Caller,
        user: &str,
        label: &str,
        expires_at: Option<Time>,
        scope: Option<Scope>,
    ) -> Result<IssuedToken, Error> {
        let tenant = if let Caller::User { tenant, .. } = caller { tenant } else { DEFAULT_TENANT };
        let id = hex::encode(random::<8>());
        let secret = format!("{TOKEN_PREFIX}{tenant}.{id}.{}", random_secret());
        let issue = IssueToken {
            id: id.into(),
            user: user.into(),
            label: label.into(),
            digest: Digest::of(secret.as_bytes()),
            expires_at,
            scope,
        };
        let (token, proposal) = self.execute(caller, issue).await?;
        Ok(IssuedToken { token, secret, proposal })
    }

    /// What a command takes in place of a new password.
    pub async fn hash_new(&self, password: &str) -> Result<Name, Error> {
        if !PASSWORD_LENGTH.contains(&password.chars().count()) {
            return Err(Code::InvalidRequest.because("a password has 8 to 1,024 characters"));
        }
        self.0.sign_in.passwords.hash(password).await
    }

    async fn cached_catalog(&self, tenant: &str) -> Result<Option<Arc<Catalog>>, Error> {
        let (catalogs, store) = (&self.0.catalogs, &self.0.store);
        let default = catalogs.get(store, RootId::DEFAULT_CATALOG).await?;
        Ok(match default.tenants.get(tenant) {
            Some(&root) => Some(catalogs.get(store, root).await?),
            None => (tenant == DEFAULT_TENANT).then_some(default),
        })
    }

    async fn current_catalog(&self, tenant: &str) -> Result<Option<Arc<Catalog>>, Error> {
        for tenant in [DEFAULT_TENANT, tenant] {
            let seen = self.cached_catalog(tenant).await?.map(|catalog| (catalog.root, catalog.version));
            for (root, version) in self.0.committer.changed(seen.as_slice()).await? {
                self.0.catalogs.correct(seen.as_slice(), root, version);
            }
        }
        self.cached_catalog(tenant).await
    }
}

/// 128 random bits in hexadecimal.
pub fn random_secret() -> String {
    hex::encode(random::<16>())
}
