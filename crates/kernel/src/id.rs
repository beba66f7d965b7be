//! Identifiers. Every id leads back to the record that holds its subject, without a lookup.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;

use crate::{Code, Error};

/// Names a unit of consistency, a definition or a deployment. Ids grow with time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RootId(pub i64);

/// Names an instance, token, task, job, variable or request by its number within a root. Written as a UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub root: RootId,
    pub n: u32,
}

impl RootId {
    /// The catalog of the default tenant.
    pub const DEFAULT_CATALOG: Self = Self(1);
    /// The bits of an id below its milliseconds, which leaves room until the year 2109.
    pub const SEQUENCE_BITS: u32 = 21;

    pub fn with(self, n: u32) -> Id {
        Id { root: self, n }
    }
}

impl Id {
    /// Version 8, with the root's bits laid around the version and variant fields.
    fn uuid(self) -> Uuid {
        let root = self.root.0.cast_unsigned();
        let high = (root & !0xffff) | 0x8000 | (root >> 4 & 0x0fff);
        let low = 0x8000_0000_0000_0000 | (root & 0xf) << 56 | u64::from(self.n);
        Uuid::from_u64_pair(high, low)
    }
}

impl FromStr for Id {
    type Err = Error;

    /// Text that Paraf cannot have issued names nothing, so the error is `NOT_FOUND`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let parsed = Uuid::try_parse(text).ok().and_then(|uuid| {
            let (high, low) = uuid.as_u64_pair();
            let root = (high & !0xffff) | (high & 0x0fff) << 4 | (low >> 56 & 0xf);
            Some(RootId(root.cast_signed()).with(low as u32)).filter(|id| id.uuid() == uuid)
        });
        parsed.ok_or_else(|| Code::NotFound.because(format!("nothing has the id '{text}'")))
    }
}

impl FromStr for RootId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let id: Id = text.parse()?;
        if id.n == 0 { Ok(id.root) } else { Err(Error::not_found("definition or deployment", id)) }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.uuid().fmt(f)
    }
}

impl fmt::Display for RootId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with(0).fmt(f)
    }
}

/// Text in JSON, numbers in stored records.
macro_rules! serde_as_text_or {
    ($id:ty, $compact:ty, $pack:expr, $unpack:expr) => {
        impl Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    $pack(self).serialize(serializer)
                }
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
                } else {
                    <$compact>::deserialize(deserializer).map($unpack)
                }
            }
        }
    };
}

serde_as_text_or!(RootId, i64, |id: &RootId| id.0, RootId);
serde_as_text_or!(Id, (i64, u32), |id: &Id| (id.root.0, id.n), |(root, n)| RootId(root).with(n));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_a_version_8_uuid_that_reads_back() {
        for (root, n) in [(1, 0), (i64::MAX, u32::MAX), (0x0123_4567_89ab_cdef, 7)] {
            let id = RootId(root).with(n);
            assert_eq!(id.uuid().get_version_num(), 8);
            assert_eq!(id.to_string().parse::<Id>().unwrap(), id);
        }
    }

    #[test]
    fn a_foreign_id_names_nothing() {
        for text in ["", "task-1", "3f2504e0-4f89-41d3-9a0c-0305e82c3301"] {
            assert_eq!(text.parse::<Id>().unwrap_err().code, Code::NotFound);
        }
    }
}
