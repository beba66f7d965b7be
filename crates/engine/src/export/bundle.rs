//! `evidence.json`. Its entries are read as plain JSON, so that it verifies whichever version wrote their events.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use paraf_expr::{Name, Time};
use paraf_kernel::RootId;
use paraf_kernel::chain::{Digest, SALT_BYTES, Sealed};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use crate::seal::Signed;

pub(super) const FORMAT: &str = "paraf-evidence/1";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Bundle {
    pub format: String,
    /// What the exporter says. No signature covers it.
    pub about: About,
    pub checkpoint: Signed,
    /// The checkpoint that `checkpoint` names as its last break.
    pub last_break: Option<Signed>,
    pub pages: Vec<Vec<Digest>>,
    pub chains: Vec<Chain>,
    pub definitions: Vec<File>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct About {
    pub title: String,
    pub tenant: Name,
    pub exported_at: Time,
    pub exported_by: Option<Name>,
    /// Documents that also have a revision outside the exporter's scope.
    pub withheld_documents: u64,
    pub unsealed_entries: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chain {
    /// The root's number as it is hashed.
    #[serde(with = "hex")]
    pub root: [u8; 8],
    pub entries: Vec<Name>,
    /// With their salt, by number.
    pub parts: BTreeMap<u32, Bytes>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub id: RootId,
    pub content: Bytes,
    /// The DMN files that its rules name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Bytes>,
}

/// Base64 in JSON.
pub(super) struct Bytes(pub Vec<u8>);

impl Bundle {
    pub fn notes(&self) -> Vec<String> {
        let About { withheld_documents, unsealed_entries, .. } = self.about;
        let left_out = [
            (withheld_documents, "documents that also have a revision outside the exporter's scope"),
            (unsealed_entries, "entries that were not yet sealed"),
        ];
        left_out.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}")).collect()
    }
}

impl Chain {
    pub fn id(&self) -> RootId {
        RootId(i64::from_be_bytes(self.root))
    }

    /// An entry that is not JSON is null.
    pub fn read(&self) -> Vec<Value> {
        self.entries.iter().map(|body| serde_json::from_str(body).unwrap_or_default()).collect()
    }

    /// None once it is erased.
    pub fn content(&self, sealed: &Sealed) -> Option<&[u8]> {
        self.parts.get(&sealed.part)?.0.get(SALT_BYTES..)
    }
}

impl File {
    /// Its own, then those of its tables.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        [&self.content].into_iter().chain(&self.tables).map(|bytes| String::from_utf8_lossy(&bytes.0))
    }
}

pub(super) fn events(entry: &Value) -> impl Iterator<Item = &Value> {
    entry["events"].as_array().into_iter().flatten()
}

/// The value and all within it.
fn all_in(value: &Value) -> Box<dyn Iterator<Item = &Value> + '_> {
    let members = value.as_object().into_iter().flat_map(|object| object.values());
    Box::new([value].into_iter().chain(members.chain(value.as_array().into_iter().flatten()).flat_map(all_in)))
}

pub(super) fn sealed_in(event: &Value) -> impl Iterator<Item = Sealed> {
    all_in(event).filter(|value| value.get("part").is_some()).filter_map(|value| Sealed::deserialize(value).ok())
}

/// Each definition that it names, with the checksum of its file.
pub(super) fn definitions_in(event: &Value) -> impl Iterator<Item = (RootId, Digest)> {
    all_in(event).filter_map(|value| {
        let checksum = Digest::deserialize(value.get("definitionChecksum")?).ok()?;
        Some((RootId::deserialize(&value["definition"]).ok()?, checksum))
    })
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}
