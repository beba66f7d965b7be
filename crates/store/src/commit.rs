//! One command's writes as rows, with the conditions under which they are written.

use paraf_kernel::{ClaimKey, Lease, Leased, RootId};

use crate::StoreError;
use crate::cell::{Cell, Field};
use crate::outbox::Parcel;
use crate::rows::{ClaimRow, ExternalTaskRow, JobRow, RootRow};
use crate::table::{Action, Row, Table};

#[derive(Debug, Default)]
pub struct Commit {
    /// Each root must still have this version, which is 0 for one that does not exist.
    pub(crate) seen: Vec<(RootId, u64)>,
    /// Those of the seen roots that are replaced or erased.
    pub(crate) replaced: Vec<RootId>,
    pub(crate) leases: Vec<Lease>,
    /// These must not be taken yet.
    pub(crate) claims: Vec<ClaimKey>,
    pub(crate) writes: Vec<Write>,
    pub(crate) parcels: Vec<Parcel>,
}

#[derive(Debug)]
pub(crate) struct Write {
    pub table: &'static Table,
    pub action: Action,
    /// One for each of [`Table::given`].
    pub cells: Vec<Cell>,
}

/// Nothing of a commit is written unless it is `Committed`. Of several reasons the first one here is given.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Committed,
    /// These roots have other versions. They come as they are now, or as None if they do not exist, so that the
    /// loser of a race is not a round trip behind in the next one.
    Stale(Vec<(RootId, Option<RootRow>)>),
    ClaimTaken,
    LeaseLost,
}

impl Commit {
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.parcels.is_empty()
    }

    /// Roughly, in bytes.
    pub fn size(&self) -> usize {
        let cells = self.writes.iter().flat_map(|write| &write.cells).map(Cell::size);
        cells.chain(self.parcels.iter().map(|parcel| parcel.body.len())).sum()
    }

    pub(crate) fn check(&self) -> Result<(), StoreError> {
        if self.writes.iter().flat_map(|write| &write.cells).any(Cell::has_nul) {
            return Err(StoreError::Nul);
        }
        self.writes.iter().try_for_each(crate::index_room::check)
    }

    pub(crate) fn write<R: Row>(&mut self, action: Action, row: R) {
        let mut cells = row.cells();
        cells.truncate(R::TABLE.given(action).len());
        self.writes.push(Write { table: R::TABLE, action, cells });
    }

    /// Deletes the rows of a root or deployment.
    pub(crate) fn purge<R: Row>(&mut self, id: RootId) {
        self.writes.push(Write { table: R::TABLE, action: Action::Purge, cells: vec![id.cell()] });
    }

    pub(crate) fn forget<R: Row>(&mut self, about: RootId) {
        self.writes.push(Write { table: R::TABLE, action: Action::Forget, cells: vec![about.cell()] });
    }

    pub(crate) fn release(&mut self, key: ClaimKey) {
        self.writes.push(Write { table: ClaimRow::TABLE, action: Action::Delete, cells: vec![key.cell()] });
    }

    /// Whether it removes personal data.
    pub(crate) fn erases(&self) -> bool {
        self.writes.iter().any(|write| write.action == Action::Forget)
    }

    /// Deletes the row of a wait.
    pub(crate) fn delete(&mut self, table: &'static Table, root: RootId, n: u32) {
        self.writes.push(Write { table, action: Action::Delete, cells: vec![root.cell(), n.cell()] });
    }
}

pub(crate) fn leased_table(leased: Leased) -> &'static Table {
    match leased {
        Leased::Job => JobRow::TABLE,
        Leased::ExternalTask => ExternalTaskRow::TABLE,
    }
}
