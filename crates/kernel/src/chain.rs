//! Hash chains. Each entry's hash covers its root, its position, its bytes and the hash before it.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::RootId;

/// A SHA-256 hash. Hexadecimal in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 32]);

/// The end of a chain. It is kept in the root, so that a cut-off tail shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub length: u64,
    pub hash: Digest,
}

/// One entry as it is stored. `seq` counts from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub seq: u64,
    pub body: Vec<u8>,
    pub hash: Digest,
}

/// Points to bytes that are stored beside a root behind a random salt. A chain covers only the digest, so the
/// bytes can be erased, and cannot then be guessed from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sealed {
    pub part: u32,
    pub digest: Digest,
}

pub const SALT_BYTES: usize = 16;

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Each field is hashed with its length, so that no two lists of fields run together.
    pub fn of_fields(fields: &[&[u8]]) -> Self {
        let mut hasher = Sha256::new();
        for field in fields {
            hasher.update((field.len() as u64).to_be_bytes());
            hasher.update(field);
        }
        Self(hasher.finalize().into())
    }
}

impl Head {
    pub fn append(&mut self, root: RootId, body: Vec<u8>) -> Link {
        *self = self.followed_by(root, &body);
        Link { seq: self.length, body, hash: self.hash }
    }

    /// Moves on over a stored entry, if that is the one which comes next.
    pub fn follow(&mut self, root: RootId, seq: u64, body: &[u8], hash: Digest) -> Result<(), String> {
        let next = self.followed_by(root, body);
        match seq.cmp(&next.length) {
            Ordering::Greater => Err(format!("entry {} is missing", next.length)),
            Ordering::Less => Err(format!("entry {seq} was written twice")),
            Ordering::Equal if hash != next.hash => Err(format!("entry {seq} was altered")),
            Ordering::Equal => {
                *self = next;
                Ok(())
            }
        }
    }

    /// Checks that a chain which was followed to here ends where it should.
    pub fn ends_at(&self, expected: Self) -> Result<(), String> {
        match *self {
            head if head == expected => Ok(()),
            head if head.length == expected.length => Err("it was rewritten".to_owned()),
            head => Err(format!("it has {} entries and should have {}", head.length, expected.length)),
        }
    }

    fn followed_by(&self, root: RootId, body: &[u8]) -> Self {
        let length = self.length + 1;
        Self { length, hash: Digest::of_fields(&[&self.hash.0, &root.0.to_be_bytes(), &length.to_be_bytes(), body]) }
    }
}

impl Sealed {
    /// The content of a stored part, if that is the part which was sealed.
    pub fn open<'a>(&self, stored: &'a [u8]) -> Option<&'a [u8]> {
        stored.get(SALT_BYTES..).filter(|_| Digest::of(stored) == self.digest)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { hex::serialize(self.0, serializer) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() { hex::deserialize(deserializer) } else { <_>::deserialize(deserializer) }
            .map(Self)
    }
}
