//! A signed statement of where every audit chain ends.

use paraf_expr::{Name, Time};
use paraf_kernel::Error;
use paraf_kernel::chain::Digest;
use paraf_store::rows::CheckpointRow;
use paraf_store::{Query, Store};
use serde::{Deserialize, Serialize};

use super::keys::{PublicKey, SigningKey};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    pub number: u64,
    pub at: Time,
    pub key: PublicKey,
    pub previous: Option<Reference>,
    /// The digest of the top page of the tree of heads. None while there are no chains.
    pub tree: Option<Digest>,
    /// Of all chains together, so that the two tell how much a restore has lost.
    pub entries: u64,
    /// The number of the latest checkpoint with a break, which may be this one.
    pub last_break: Option<u64>,
    #[serde(rename = "break", default, skip_serializing_if = "Option::is_none")]
    pub resumed: Option<Break>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    pub number: u64,
    /// Of its body.
    pub digest: Digest,
}

/// An operator's statement that sealing goes on although the database is not where it was left.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Break {
    pub by: Name,
    pub reason: String,
    /// The copy that was kept outside, if the database no longer led to it.
    pub abandoned: Option<Reference>,
    /// How many more entries that one had sealed.
    pub lost_entries: u64,
    /// The key of the checkpoints before this one, if it was another.
    pub former_key: Option<PublicKey>,
}

/// A checkpoint as it is stored and handed on. The signature is over the bytes of `body`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signed {
    pub body: Name,
    #[serde(with = "hex")]
    pub signature: Vec<u8>,
}

impl Checkpoint {
    pub(super) fn signed(&self, key: &SigningKey) -> Signed {
        let body = serde_json::to_string(self).expect("a checkpoint is plain JSON");
        Signed { signature: key.sign(body.as_bytes()), body: body.into() }
    }

    /// One line for an auditor, if it has a break.
    pub fn describe_break(&self) -> Option<String> {
        let Break { by, reason, abandoned, lost_entries, former_key } = self.resumed.as_ref()?;
        let lost = abandoned.map(|lost| {
            format!("; checkpoint {} was given up, and at least {lost_entries} sealed entries with it", lost.number)
        });
        let key = former_key.map(|key| format!("; the key until then was {key}"));
        let (lost, key) = (lost.unwrap_or_default(), key.unwrap_or_default());
        Some(format!("at checkpoint {} ({}), {by:?} resumed sealing: {reason:?}{lost}{key}", self.number, self.at))
    }
}

impl Signed {
    /// What it says, whoever wrote it.
    pub fn claimed(&self) -> Option<Checkpoint> {
        serde_json::from_str(&self.body).ok()
    }

    /// What it says, if this key has signed it.
    pub fn open(&self, key: PublicKey) -> Option<Checkpoint> {
        self.claimed().filter(|_| key.has_signed(self.body.as_bytes(), &self.signature))
    }

    pub(super) fn reference(&self, number: u64) -> Reference {
        Reference { number, digest: Digest::of(self.body.as_bytes()) }
    }

    /// The last row of the table with its number, whatever it holds.
    pub(crate) async fn last(store: &Store) -> Result<Option<(u64, Self)>, Error> {
        let last = store.select(Query::<CheckpointRow>::all().then_by_key_descending().take(1)).await?.pop();
        Ok(last.map(|row| (row.number, row.into())))
    }
}

impl From<CheckpointRow> for Signed {
    fn from(row: CheckpointRow) -> Self {
        Self { body: row.body, signature: row.signature }
    }
}
