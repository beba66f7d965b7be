//! Reads of what is stored beside a request's document: attachments, evidence and what services have answered.

use paraf_expr::Name;

use super::Label;
use crate::approval::Attached;
use crate::chain::{Digest, Sealed};
use crate::{Code, Command, Decided, Error, Id, RootId, Tx};

/// A request's attachments, then its evidence. What has been erased is left out.
pub struct ListFiles {
    pub request: Id,
}

pub struct FileView {
    pub sha256: Digest,
    pub label: Label,
    /// Whether Paraf has its content.
    pub stored: bool,
    /// Whether it was added afterwards, by an operator or with a decision.
    pub evidence: bool,
}

pub struct ReadFile {
    pub request: Id,
    pub sha256: Digest,
}

/// What a service answered to a task.
pub struct ReadResult {
    pub task: Id,
}

impl Tx<'_> {
    pub(crate) fn label(&self, root: RootId, file: &Attached) -> Decided<Label> {
        self.unseal_json(root, &file.label)
    }

    pub(super) fn unseal_json<T: serde::de::DeserializeOwned>(&self, root: RootId, sealed: &Sealed) -> Decided<T> {
        Ok(serde_json::from_slice(self.unseal(root, sealed)?)
            .map_err(|error| Code::Internal.because(error.to_string()))?)
    }

    /// Each with whether it is evidence.
    fn files(&self, id: Id) -> Decided<impl Iterator<Item = (&Attached, bool)>> {
        self.require_sight_of(id)?;
        let request = self.request(id)?.1;
        let attached = request.submission.attachments.iter().map(|file| (file, false));
        Ok(attached.chain(request.evidence.iter().map(|file| (file, true))))
    }
}

impl Command for ListFiles {
    type Reply = Vec<FileView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<FileView>> {
        let root = self.request.root;
        let files: Vec<_> = tx.files(self.request)?.filter(|(file, _)| !tx.is_erased(root, &file.label)).collect();
        tx.load_parts(files.iter().map(|(file, _)| (root, file.label)))?;
        let view = |(file, evidence): (&Attached, bool)| {
            Ok(FileView { sha256: file.sha256, label: tx.label(root, file)?, stored: file.content.is_some(), evidence })
        };
        files.into_iter().map(view).collect()
    }
}

impl Command for ReadFile {
    type Reply = Vec<u8>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<u8>> {
        let stored =
            tx.files(self.request)?.filter(|(file, _)| file.sha256 == self.sha256).find_map(|(file, _)| file.content);
        Ok(tx.unseal(self.request.root, &stored.ok_or_else(|| Error::not_found("stored file", self.sha256))?)?.to_vec())
    }
}

impl Command for ReadResult {
    /// The event, and the result that came with it.
    type Reply = (Name, Option<serde_json::Value>);
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        let (root, unknown) = (self.task.root, || Error::not_found("settled task", self.task));
        let (request, _, seat) = tx.seat(self.task)?;
        let visible = tx.has_sight_of(root.with(request.n))?;
        let outcome = seat.outcome.clone().filter(|_| visible).ok_or_else(unknown)?;
        Ok((outcome, seat.result.map(|result| tx.masked(root, request, tx.unseal_json(root, &result)?)).transpose()?))
    }
}
