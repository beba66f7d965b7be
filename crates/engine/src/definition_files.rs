//! The stored files that make up a definition.

use paraf_kernel::Error;
use paraf_kernel::catalog::{DefinitionInfo, Family};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::{File, Resource};
use paraf_model::Format;
use paraf_store::rows::ResourceRow;
use paraf_store::{Query, Store};

use crate::engine::compute;

/// A definition's own file, then the tables that its rules name, in the order in which its checksum covers them.
/// Empty if it is gone. Whether they are what was deployed is the caller's to check.
pub(crate) async fn read(store: &Store, info: &DefinitionInfo) -> Result<Vec<File>, Error> {
    let deployed = || Query::of(ResourceRow::deployment().is(info.deployment));
    let file = |row: ResourceRow| File::new(&row.name, row.content);
    let Some(own) = store.select(deployed().and(ResourceRow::name().is(info.resource.clone()))).await?.pop() else {
        return Ok(Vec::new());
    };
    let format = match info.family {
        Family::Process => Format::Bpmn,
        Family::Approval => Format::Approval,
        Family::Decision => Format::Dmn,
    };
    let own = File { format: Some(format), ..file(own) };
    if info.family != Family::Approval || Digest::of(&own.content) == info.checksum {
        return Ok(vec![own]);
    }
    let others: Vec<_> = store.select(deployed()).await?.into_iter().map(file).collect();
    compute(move || {
        let compiled = Resource::compile(&own, &others);
        let named = compiled.graphs().iter().flat_map(|graph| &graph.approval).flat_map(|approval| &approval.tables);
        [&own].into_iter().chain(named.filter_map(|table| own.find(&table.name, &others))).cloned().collect()
    })
    .await
}
