//! Limits on failed logins. Each replica counts for itself, in bounded memory.
//!
//! An account at an address from which it has signed in is *familiar*, and has a count of its own. So nobody at
//! another address can lock it out. All other attempts count against both their account and their address.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use paraf_expr::Time;
use paraf_kernel::catalog::Catalog;
use paraf_kernel::chain::Digest;
use paraf_kernel::{Code, Error};
use quick_cache::sync::Cache;

use super::SignInSettings;

const REMEMBERED: usize = 65_536;
/// A full count drains in ten minutes, and never by less than one a minute.
const DRAIN_MILLIS: i64 = 600_000;
const LONGEST_WAIT_MILLIS: i64 = 60_000;

/// Keys are hashes, because whoever calls chooses how long a login is.
pub(crate) struct Limits {
    /// When each count will have drained.
    counts: Cache<u64, Arc<AtomicI64>>,
    /// A wrong password counts once, however often a program that was not told of the new one repeats it.
    counted: Cache<Digest, ()>,
    familiar: Cache<u64, ()>,
    keys: RandomState,
}

#[derive(Clone, Copy)]
pub(super) struct Login<'a> {
    pub tenant: &'a str,
    pub user: &'a str,
    pub from: Option<IpAddr>,
}

pub(super) struct Attempt<'l> {
    limits: &'l Limits,
    pair: u64,
    pub is_familiar: bool,
    /// Unlocking and a new password both begin another, in which the account's counts start afresh.
    pub era: u64,
    was_counted: bool,
    counts: [Option<Count>; 2],
}

#[derive(Clone, Copy)]
struct Count {
    key: u64,
    most: NonZeroU32,
}

impl Count {
    fn millis_each(self) -> i64 {
        (DRAIN_MILLIS / i64::from(self.most.get())).clamp(1, LONGEST_WAIT_MILLIS)
    }
}

impl Limits {
    pub fn new() -> Self {
        let (counts, counted, familiar) = (Cache::new(REMEMBERED), Cache::new(REMEMBERED), Cache::new(REMEMBERED));
        Self { counts, counted, familiar, keys: RandomState::new() }
    }

    pub(super) fn attempt(
        &self,
        settings: &SignInSettings,
        Login { tenant, user, from }: Login<'_>,
        catalog: Option<&Catalog>,
    ) -> Attempt<'_> {
        let network = from.map(network);
        let pair = self.keys.hash_one((tenant, user, network));
        let is_familiar = self.familiar.get(&pair).is_some();
        let era = catalog.map(|it| (it.logins.get(user).map_or(0, |login| login.unlocks), it.passwords.get(user)));
        let era = self.keys.hash_one(era);
        let key = self.keys.hash_one((tenant, user, era, is_familiar.then_some(pair)));
        let of_address = network.filter(|_| !is_familiar).map(|network| self.keys.hash_one(network));
        let counts = [
            Some(Count { key, most: settings.failures_per_account }),
            of_address.map(|key| Count { key, most: settings.failures_per_address }),
        ];
        Attempt { limits: self, pair, is_familiar, era, was_counted: false, counts }
    }
}

impl Attempt<'_> {
    pub fn is_allowed(&self, now: Time) -> bool {
        self.counts.iter().flatten().all(|count| {
            let room = count.millis_each() * i64::from(count.most.get() - 1);
            self.limits.counts.get(&count.key).is_none_or(|drained| drained.load(Relaxed) - now.millis() <= room)
        })
    }

    /// Counts a guess before it is checked, so that guesses which are sent together count too.
    pub fn admit(&mut self, guess: Digest, now: Time) -> bool {
        if !self.is_allowed(now) {
            return false;
        }
        let mut is_new = false;
        let _ = self.limits.counted.get_or_insert_with(&guess, || {
            is_new = true;
            Ok::<_, ()>(())
        });
        for count in self.counts.iter().flatten().filter(|_| is_new) {
            if let Ok(drained) = self.limits.counts.get_or_insert_with(&count.key, || Ok::<_, ()>(Arc::default())) {
                drained.fetch_max(now.millis(), Relaxed);
                drained.fetch_add(count.millis_each(), Relaxed);
            }
        }
        self.was_counted = is_new;
        true
    }

    pub fn succeed(&self) {
        for count in self.counts.iter().flatten().filter(|_| self.was_counted) {
            if let Some(drained) = self.limits.counts.get(&count.key) {
                drained.fetch_sub(count.millis_each(), Relaxed);
            }
        }
        if !self.is_familiar {
            self.limits.familiar.insert(self.pair, ());
        }
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

pub(super) fn too_many_attempts() -> Error {
    Code::TooManyAttempts.because("too many logins have failed; try again in a minute")
}
