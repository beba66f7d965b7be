//! A world is made of named parts: steps, their mishaps, and pieces of models. Each draws from a generator of its own,
//! so leaving one out does not reshuffle the others, and that is what lets a failure shrink.

use std::cell::RefCell;
use std::collections::BTreeSet;

use fastrand::Rng;

pub type Parts = BTreeSet<String>;

pub struct Plan {
    seed: u64,
    /// None for all of them.
    only: Option<Parts>,
    used: RefCell<Parts>,
}

impl Plan {
    pub fn new(seed: u64, only: Option<Parts>) -> Self {
        Self { seed, only, used: RefCell::default() }
    }

    /// None if the part is left out.
    pub fn part(&self, name: &str) -> Option<Rng> {
        self.keeps(name).then(|| self.rng(name))
    }

    pub fn keeps(&self, name: &str) -> bool {
        let kept = self.only.as_ref().is_none_or(|only| only.contains(name));
        self.used.borrow_mut().extend(kept.then(|| name.to_owned()));
        kept
    }

    pub fn rng(&self, name: &str) -> Rng {
        name.bytes().fold(Rng::with_seed(self.seed), |mut rng, byte| Rng::with_seed(rng.u64(..) ^ u64::from(byte)))
    }

    pub fn used(self) -> Parts {
        self.used.into_inner()
    }
}

/// Leaves out ever smaller runs of parts. `fails` gives the parts that a world used, if it failed as the first did.
pub fn shrink(mut parts: Parts, mut tries: u32, mut fails: impl FnMut(Parts) -> Option<Parts>) -> Parts {
    let mut size = parts.len().div_ceil(2);
    while size > 0 {
        let (mut from, before) = (0, parts.len());
        while from < parts.len() && tries > 0 {
            tries -= 1;
            match fails(parts.iter().take(from).chain(parts.iter().skip(from + size)).cloned().collect()) {
                Some(used) => parts = used,
                None => from += size,
            }
        }
        size = if size == 1 && parts.len() < before { 1 } else { size / 2 };
    }
    parts
}

#[test]
fn shrinking_leaves_only_what_a_failure_needs() {
    let needed = Parts::from(["17", "3", "80"].map(String::from));
    let all = (0..100).map(|part| part.to_string()).collect();
    assert_eq!(shrink(all, 100, |parts| parts.is_superset(&needed).then_some(parts)), needed);
}
