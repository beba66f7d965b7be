//! Turns passwords and tokens into callers, and hashes new ones.
//!
//! A caller only says what was proved. Each command checks again that the proof is still valid.

use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use paraf_expr::{Name, Time};
use paraf_kernel::access::{Caller, DEFAULT_TENANT, FIRST_USER, Proof, unauthenticated};
use paraf_kernel::catalog::{Catalog, Token};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::{Bootstrap, CreateTenant, IssueToken, SetPassword};
use paraf_kernel::{Code, Error, RootId};
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;

use crate::Engine;
use crate::engine::compute;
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

pub(crate) struct Passwords {
    /// Digests of hashes with the passwords that matched them, so that a password is not hashed on every request.
    matched: Cache<Digest, ()>,
    pepper: [u8; 32],
    /// A hash takes 19 MiB and a core.
    turns: Arc<Semaphore>,
}

impl Passwords {
    pub fn new() -> Self {
        Self { matched: Cache::new(16_384), pepper: random(), turns: Semaphore::new(1).into() }
    }

    fn digest(&self, hash: &str, password: &str) -> Digest {
        Digest::of_fields(&[&self.pepper, hash.as_bytes(), password.as_bytes()])
    }

    fn has_matched(&self, hash: &str, password: &str) -> bool {
        self.matched.get(&self.digest(hash, password)).is_some()
    }

    /// Takes as long without a hash, so that the time does not tell which users exist.
    async fn verify(&self, hash: Option<&Name>, password: &str) -> Result<bool, Error> {
        let turn = self.turns.clone().acquire_owned().await;
        if hash.is_some_and(|hash| self.has_matched(hash, password)) {
            return Ok(true);
        }
        let (stored, given) = (hash.and_then(|hash| PasswordHash::new(hash).ok()), password.to_owned());
        let matches = holding(turn, move || match stored {
            Some(stored) => Argon2::default().verify_password(given.as_bytes(), &stored).is_ok(),
            None => Argon2::default().hash_password(given.as_bytes()).is_ok_and(|_| false),
        });
        let matched = if matches.await? { hash } else { None };
        matched.iter().for_each(|hash| self.matched.insert(self.digest(hash, password), ()));
        Ok(matched.is_some())
    }

    async fn hash(&self, password: &str) -> Result<Name, Error> {
        let turn = self.turns.clone().acquire_owned().await;
        let given = password.to_owned();
        let hash =
            holding(turn, move || Argon2::default().hash_password(given.as_bytes()).map(|hash| hash.to_string()))
                .await?;
        let hash = hash.map_err(|error| Code::Internal.because(error.to_string()))?;
        self.matched.insert(self.digest(&hash, password), ());
        Ok(hash.into())
    }
}

/// The turn goes with the work, which runs on even if its caller goes away.
async fn holding<T: Send + 'static>(
    turn: impl Send + 'static,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    compute(move || (work(), turn).0).await
}

impl Engine {
    /// `login` is a user's id, or `tenant/user` outside the default tenant.
    pub async fn sign_in(&self, login: &str, password: &str) -> Result<Caller, Error> {
        let (tenant, user) = login.split_once('/').unwrap_or((DEFAULT_TENANT, login));
        let passwords = &self.0.passwords;
        let hash_in = |catalog: Option<Arc<Catalog>>| catalog?.passwords.get(user).cloned();
        let mut hash = hash_in(self.cached_catalog(tenant).await?).filter(|hash| passwords.has_matched(hash, password));
        if hash.is_none() {
            let current = hash_in(self.current_catalog(tenant).await?);
            hash = if passwords.verify(current.as_ref(), password).await? { current } else { None };
        }
        Ok(Caller::User {
            tenant: tenant.into(),
            id: user.into(),
            proof: Proof::Password(hash.ok_or_else(unauthenticated)?),
        })
    }

    pub async fn sign_in_with_token(&self, secret: &str) -> Result<Caller, Error> {
        let mut fields = secret.strip_prefix(TOKEN_PREFIX).unwrap_or_default().split('.');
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
        let passwords = &self.0.passwords;
        match (known, password) {
            (Some(_), None) => Ok(None),
            (Some(hash), Some(password)) => {
                if !passwords.verify(Some(&hash), password).await? {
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
        let tenant = if let Caller::User { tenant, .. } = caller { tenant } else { DEFAULT_TENANT };
        let id = hex::encode(random::<8>());
        let secret = format!("{TOKEN_PREFIX}{tenant}.{id}.{}", random_secret());
        let issue = IssueToken {
            id: id.into(),
            user: user.into(),
            label: label.into(),
            digest: Digest::of(secret.as_bytes()),
            expires_at,
        };
        let (token, proposal) = self.execute(caller, issue).await?;
        Ok(IssuedToken { token, secret, proposal })
    }

    /// What a command takes in place of a new password.
    pub async fn hash_new(&self, password: &str) -> Result<Name, Error> {
        if !PASSWORD_LENGTH.contains(&password.chars().count()) {
            return Err(Code::InvalidRequest.because("a password has 8 to 1,024 characters"));
        }
        self.0.passwords.hash(password).await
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
            for (root, version) in self.0.committer.changed(seen.into_iter().collect()).await? {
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
