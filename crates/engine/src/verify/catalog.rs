//! Compares a tenant's directory, credentials and definitions with its audit chain.

use std::collections::{BTreeMap, BTreeSet};

use paraf_kernel::RootId;
use paraf_kernel::audit::{AuditEntry, AuditEvent};
use paraf_kernel::catalog::{DefinitionInfo, Entry};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::checksum_of;
use paraf_store::rows::DefinitionRow;
use paraf_store::{Query, Store};

use super::root::{Halt, ensure};
use super::tables::Tables;
use crate::definition_files;

#[derive(Default)]
pub(super) struct ToldCatalog {
    directory: BTreeMap<String, Entry>,
    others: BTreeMap<String, Digest>,
    definitions: BTreeMap<RootId, DefinitionInfo>,
    /// Deployments, and definitions that were deleted on their own.
    deleted: BTreeSet<RootId>,
}

impl ToldCatalog {
    pub fn add(&mut self, entry: AuditEntry) {
        self.others.extend(entry.stored);
        for audited in entry.events {
            match audited.event {
                AuditEvent::DirectoryChanged { entry } => drop(self.directory.insert(entry.key(), *entry)),
                AuditEvent::DefinitionPublished { definition } | AuditEvent::DefinitionDrafted { definition } => {
                    drop(self.definitions.insert(definition.id, *definition))
                }
                AuditEvent::DefinitionDeleted { definition } => drop(self.deleted.insert(definition)),
                AuditEvent::DeploymentDeleted { deployment } => drop(self.deleted.insert(deployment)),
                _ => {}
            }
        }
    }

    pub async fn compare(mut self, tables: &mut Tables<'_>, id: RootId) -> Result<(), Halt> {
        let differs = |key: &str| format!("its directory is not what its audit chain says, at {key}");
        while let Some(row) = tables.catalog.next(id).await? {
            let (whole, digest) = (self.directory.remove(row.key.as_str()), self.others.remove(row.key.as_str()));
            let agrees = match digest {
                Some(digest) => digest == Digest::of(row.entry.as_bytes()),
                None => serde_json::from_str(&row.entry).is_ok_and(|entry: Entry| whole == Some(entry.audited())),
            };
            ensure(agrees, &differs(&row.key))?;
        }
        if let Some(removed) = self.directory.keys().chain(self.others.keys()).next() {
            return Err(Halt::Fault(differs(removed)));
        }
        for info in self.definitions.values() {
            let intact = is_intact(tables.store, info, self.deleted.contains(&info.id))
                .await?
                .unwrap_or(self.deleted.contains(&info.deployment));
            ensure(
                intact,
                &format!("version {} of the definition {} is not what was published", info.version, info.key),
            )?;
        }
        Ok(())
    }
}

/// None if it is gone.
async fn is_intact(store: &Store, info: &DefinitionInfo, deleted: bool) -> Result<Option<bool>, paraf_kernel::Error> {
    let row = store.select(Query::of(DefinitionRow::id().is(info.id))).await?.pop();
    let files = definition_files::read(store, info).await?;
    let checksum = checksum_of(files.iter().map(|file| Digest::of(&file.content)));
    Ok(row
        .filter(|_| !files.is_empty())
        .map(|row| row == DefinitionRow { deleted, ..info.clone().into() } && checksum == info.checksum))
}
