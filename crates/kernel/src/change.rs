//! Everything that one command writes, and what must still hold for it to be written.

use std::sync::Arc;

use paraf_expr::{Name, Time};

use crate::audit::Audited;
use crate::catalog::{DefinitionInfo, Deployment, Entry};
use crate::chain::{Digest, Link};
use crate::process::{Event, Shelves};
use crate::{Id, Root, RootId, Versioned};

#[derive(Debug, Default)]
pub struct Change {
    pub at: Time,
    /// The versions of all roots and catalogs that the command saw.
    pub seen: Vec<(RootId, u64)>,
    pub leases: Vec<Lease>,
    pub claims: Vec<Claim>,
    /// The document or catalog that the reply may quote. Erasing there erases a stored reply too.
    pub about: Option<RootId>,
    pub roots: Vec<RootChange>,
    pub records: Vec<Record>,
}

#[derive(Debug)]
pub struct RootChange {
    pub id: RootId,
    pub tenant: Name,
    pub before: Versioned,
    /// With the items that `before` had at hand, and those that are new. None where it is erased with its history.
    pub after: Option<Arc<Root>>,
    /// What is stored of `after`: all but what goes on `shelves`.
    pub record: Option<Arc<Root>>,
    pub shelves: Shelves,
    pub events: Vec<Event>,
    pub journal: Option<Link>,
    pub audit: Option<Link>,
    /// The events in `audit`.
    pub audited: Vec<Audited>,
    pub actor: Option<Name>,
}

/// A lease that must still be its holder's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    pub on: Leased,
    pub id: Id,
    pub holder: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Leased {
    Job,
    ExternalTask,
}

/// A key that only one command can ever take, such as a document's identity or an idempotency key.
#[derive(Clone, Debug)]
pub struct Claim {
    pub key: ClaimKey,
    pub tenant: Name,
    pub value: Vec<u8>,
    pub expires: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClaimKey(pub [u8; 32]);

/// Something that is stored outside any root's record.
#[derive(Debug)]
pub enum Record {
    /// Salted bytes. Audited parts outlive process history.
    Part {
        id: Id,
        audited: bool,
        data: Arc<[u8]>,
    },
    /// What this command deletes or replaces must leave no trace, and the stored replies about the root go.
    Erased {
        root: RootId,
        with_parts: bool,
    },
    /// One that is not audited, and that nothing refers to any more.
    PartDropped(Id),
    ClaimReleased(ClaimKey),
    /// A request's summary, to be searched. None where it no longer has one.
    Summary {
        request: Id,
        text: Option<Name>,
        new: bool,
    },
    Entry {
        catalog: RootId,
        version: u64,
        entry: Entry,
        new: bool,
    },
    Inbox(Box<crate::inbox::Step>),
    Deployment(Deployment),
    Resource {
        deployment: RootId,
        name: Name,
        content: Arc<[u8]>,
    },
    Definition(DefinitionInfo),
    /// Its row stays, because history is read against it.
    DefinitionDeleted(DefinitionInfo),
    /// Its files stay, because history is read against them.
    DeploymentRetired(RootId),
    FilesDropped {
        deployment: RootId,
        definitions: Vec<RootId>,
    },
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.roots.is_empty() && self.records.is_empty() && self.claims.is_empty()
    }
}

impl ClaimKey {
    pub fn of(fields: &[&str]) -> Self {
        Self(Digest::of_fields(&fields.iter().map(|field| field.as_bytes()).collect::<Vec<_>>()).0)
    }
}
