//! Files that come with a revision, a decision or a case, or that an operator adds as evidence.

use std::sync::Arc;

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use crate::approval::Attached;
use crate::chain::Digest;
use crate::{Code, Error, RootId, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct Attachment {
    label: Label,
    sha256: Digest,
    #[serde(skip)]
    content: Option<Arc<[u8]>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Label {
    pub name: Name,
    pub media_type: Option<Name>,
    /// Where a file that Paraf does not store can be found.
    pub url: Option<Name>,
}

impl Attachment {
    pub fn stored(label: Label, content: Arc<[u8]>) -> Self {
        Self { label, sha256: Digest::of(&content), content: Some(content) }
    }

    pub fn elsewhere(label: Label, sha256: Digest) -> Self {
        Self { label, sha256, content: None }
    }

    pub fn sha256(&self) -> Digest {
        self.sha256
    }

    pub(super) fn seal(&self, tx: &mut Tx<'_>, root: RootId) -> Result<Attached, Error> {
        let Label { name, media_type, url } = &self.label;
        limits::name("an attachment's name", name)?;
        super::optional_name("an attachment's media type", media_type.as_ref())?;
        url.iter().try_for_each(|url| limits::at_most("an attachment's address", url, limits::COMMENT))?;
        if url.as_ref().is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
            return Err(Code::InvalidRequest.because("an attachment's address must begin with https:// or http://"));
        }
        if self.content.as_ref().is_some_and(|content| content.len() > limits::FILE) {
            let advice = "keep a larger one elsewhere, and give its `sha256`";
            return Err(Code::TooLarge.because(format!("a stored file may have {} MiB; {advice}", limits::FILE >> 20)));
        }
        let label = tx.seal(root, &serde_json::to_vec(&self.label).expect("a label is plain JSON"), true);
        Ok(Attached {
            sha256: self.sha256,
            label,
            content: self.content.as_ref().map(|content| tx.seal(root, content, true)),
        })
    }
}

/// The order and the names of attachments do not count. Fingerprints are stored: this must never change.
pub(crate) fn fingerprint(of_fields: [u8; 32], attachments: impl Iterator<Item = Digest>) -> Digest {
    let mut hashes: Vec<_> = attachments.map(|sha256| sha256.0).collect();
    if hashes.is_empty() {
        return Digest(of_fields);
    }
    hashes.sort_unstable();
    Digest::of_fields(&[&of_fields, hashes.as_flattened()])
}
