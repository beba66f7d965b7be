//! What a command knows of the world, and how it asks for more.

use std::collections::BTreeMap;
use std::sync::Arc;

use paraf_expr::Name;

use crate::access::Tenants;
use crate::approval::{Heard, Inquiry};
use crate::catalog::{Catalog, Definition, Deployment};
use crate::chain::Digest;
use crate::process::{JournalEntry, Opened, Sought, WaitKind};
use crate::{ClaimKey, Id, Root, RootId};

/// The roots and catalogs in here may be stale. The commit checks their versions.
#[derive(Default)]
pub struct Facts {
    pub roots: BTreeMap<RootId, Versioned>,
    pub catalogs: BTreeMap<RootId, Arc<Catalog>>,
    pub definitions: BTreeMap<RootId, Option<Arc<Definition>>>,
    /// With their salt.
    pub parts: BTreeMap<Id, Arc<[u8]>>,
    pub claims: BTreeMap<ClaimKey, Option<Vec<u8>>>,
    /// By tenant and user.
    pub workloads: BTreeMap<(Name, Name), u32>,
    pub subscribers: Vec<(Subscribers, Vec<Id>)>,
    /// The answer to [`Need::EarlierFiles`], by the files' names.
    pub earlier_files: Option<BTreeMap<Name, (Deployment, Digest)>>,
    pub journals: BTreeMap<RootId, Vec<JournalEntry>>,
    pub heard: Vec<(Inquiry, Heard)>,
}

/// A root as it was read. One that does not exist has version 0.
#[derive(Clone, Debug, Default)]
pub struct Versioned {
    pub version: u64,
    pub root: Option<Arc<Root>>,
    pub opened: Option<Arc<Opened>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    Roots(Vec<RootId>),
    /// A root that the command only reads, and so need not queue for. The commit checks its version all the same.
    Consulted(RootId),
    /// The root again, with these shelves put back in.
    Shelves(RootId, Sought),
    Catalog(RootId),
    Definition(RootId),
    Parts(Vec<Id>),
    Claims(Vec<ClaimKey>),
    Journal(RootId),
    EarlierFiles(Box<EarlierFiles>),
    /// The business system's answer.
    Inquiry(Box<Inquiry>),
    /// Of these users of a tenant.
    Workloads(Name, Vec<Name>),
    Subscribers(Box<Subscribers>),
}

/// Asks for the latest file of each name among the deployments that have this name, and this source or none.
#[derive(Clone, Debug, PartialEq)]
pub struct EarlierFiles {
    pub tenant: Name,
    pub deployment: Name,
    pub source: Option<Name>,
    pub files: Vec<Name>,
}

/// Asks for the waits for a message, signal or condition. The answer only nominates them: their roots' state decides.
#[derive(Clone, Debug, PartialEq)]
pub struct Subscribers {
    pub kind: WaitKind,
    pub tenants: Tenants,
    /// Whether start events are wanted, and not running instances.
    pub starts: bool,
    pub business_key: Option<Name>,
    pub instance: Option<Id>,
    /// Hashes of variables that the instance must have.
    pub variables: Vec<i64>,
    /// And those that what waits must have itself.
    pub local_variables: Vec<i64>,
    pub limit: usize,
}

impl Subscribers {
    pub fn starts(kind: WaitKind, tenants: Tenants) -> Self {
        let limit = crate::limits::SUBSCRIBERS;
        let (variables, local_variables) = Default::default();
        Self { kind, tenants, starts: true, business_key: None, instance: None, variables, local_variables, limit }
    }
}

impl Facts {
    pub fn versions(&self) -> Vec<(RootId, u64)> {
        let catalogs = self.catalogs.iter().map(|(&id, catalog)| (id, catalog.version));
        catalogs.chain(self.roots.iter().map(|(&id, read)| (id, read.version))).collect()
    }

    pub fn catalog(&self, root: RootId) -> Result<&Catalog, Need> {
        self.catalogs.get(&root).map(Arc::as_ref).ok_or(Need::Catalog(root))
    }

    /// None where there is no such tenant.
    pub fn catalog_of(&self, tenant: &str) -> Result<Option<&Catalog>, Need> {
        if let Some(known) = self.catalogs.values().find(|catalog| catalog.tenant == tenant) {
            return Ok(Some(known));
        }
        let default = self.catalog(RootId::DEFAULT_CATALOG)?;
        default.tenants.get(tenant).map(|&root| self.catalog(root)).transpose()
    }
}
