//! Hashes passwords, one at a time, and remembers the outcomes.

use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use paraf_expr::Name;
use paraf_kernel::catalog::Catalog;
use paraf_kernel::chain::Digest;
use paraf_kernel::{Code, Error};
use quick_cache::sync::Cache;
use tokio::sync::{Mutex, Semaphore};

use super::limits::{Login, too_many_attempts};
use crate::engine::compute;
use crate::entropy::random;

const REMEMBERED: usize = 16_384;
const MOST_STRANGERS: usize = 256;

pub(crate) struct Passwords {
    /// So that a password is not hashed on every request.
    matched: Cache<Digest, ()>,
    /// Apart from those that matched, so that guessing pushes none of them out.
    refused: Cache<Digest, ()>,
    pepper: [u8; 32],
    /// A hash takes 19 MiB and a core.
    turn: Arc<Mutex<()>>,
    /// Strangers queue here first, so that anybody else waits for at most one of them.
    gate: Mutex<()>,
    room_at_gate: Semaphore,
}

/// A password for a user, who need not exist.
pub(super) struct Guess<'a> {
    /// The tenant and the user, in place of a hash.
    unknown: [&'a str; 2],
    pub hash: Option<&'a Name>,
    password: &'a str,
}

impl<'a> Guess<'a> {
    pub fn against(hash: &'a Name, password: &'a str) -> Self {
        Self { unknown: [""; 2], hash: Some(hash), password }
    }

    pub fn of(Login { tenant, user, .. }: Login<'a>, catalog: Option<&'a Catalog>, password: &'a str) -> Self {
        match catalog.and_then(|catalog| catalog.passwords.get(user)) {
            Some(hash) => Self::against(hash, password),
            None => Self { unknown: [tenant, user], hash: None, password },
        }
    }
}

impl Passwords {
    pub fn new() -> Self {
        Self {
            matched: Cache::new(REMEMBERED),
            refused: Cache::new(REMEMBERED),
            pepper: random(),
            turn: Arc::default(),
            gate: Mutex::default(),
            room_at_gate: Semaphore::new(MOST_STRANGERS),
        }
    }

    pub(super) fn digest(&self, Guess { unknown: [tenant, user], hash, password }: &Guess<'_>) -> Digest {
        let hash = hash.map_or("", Name::as_str);
        Digest::of_fields(&[&self.pepper, hash.as_bytes(), tenant.as_bytes(), user.as_bytes(), password.as_bytes()])
    }

    pub(super) fn has_matched(&self, digest: &Digest) -> bool {
        self.matched.get(digest).is_some()
    }

    fn known(&self, digest: &Digest) -> Option<bool> {
        if self.has_matched(digest) { Some(true) } else { self.refused.get(digest).map(|()| false) }
    }

    /// Takes as long without a hash, so that the time does not tell which users exist.
    pub(super) async fn verify(self: &Arc<Self>, guess: &Guess<'_>, by_stranger: bool) -> Result<bool, Error> {
        let digest = self.digest(guess);
        if let Some(matches) = self.known(&digest) {
            return Ok(matches);
        }
        let _place = match by_stranger {
            true => Some((self.room_at_gate.try_acquire().map_err(|_| too_many_attempts())?, self.gate.lock().await)),
            false => None,
        };
        let (turn, passwords) = (self.turn.clone().lock_owned().await, self.clone());
        if let Some(matches) = self.known(&digest) {
            return Ok(matches);
        }
        let (stored, given) = (guess.hash.and_then(|hash| PasswordHash::new(hash).ok()), guess.password.to_owned());
        // The turn goes with the work, which runs on even if its caller goes away.
        compute(move || {
            let _turn = turn;
            let matches = match stored {
                Some(stored) => Argon2::default().verify_password(given.as_bytes(), &stored).is_ok(),
                None => Argon2::default().hash_password(given.as_bytes()).is_ok_and(|_| false),
            };
            if matches { &passwords.matched } else { &passwords.refused }.insert(digest, ());
            matches
        })
        .await
    }

    pub(super) async fn hash(&self, password: &str) -> Result<Name, Error> {
        let (turn, given) = (self.turn.clone().lock_owned().await, password.to_owned());
        let hashing = compute(move || {
            let _turn = turn;
            Argon2::default().hash_password(given.as_bytes()).map(|hash| Name::from(hash.to_string()))
        });
        let hash = hashing.await?.map_err(|error| Code::Internal.because(error.to_string()))?;
        self.matched.insert(self.digest(&Guess::against(&hash, password)), ());
        Ok(hash)
    }
}
