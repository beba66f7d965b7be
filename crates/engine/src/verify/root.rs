//! Compares one root's record with its chains and its rows.

use std::collections::BTreeSet;

use paraf_kernel::chain::Head;
use paraf_kernel::process::{decode_shelves, places};
use paraf_kernel::{Error, Root, RootId, decode, encode};
use paraf_store::rows::JournalRow;

use super::tables::Tables;
use super::{Unsealed, audit_chain};
use crate::inspect::replay;

#[derive(Default)]
pub(super) struct Found {
    pub entries: u64,
    pub erased: u64,
    pub unsealed: Unsealed,
    /// The first.
    pub fault: Option<String>,
}

/// Why a check ends early.
pub(super) enum Halt {
    Fault(String),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) fn ensure(holds: bool, fault: &str) -> Result<(), Halt> {
    if holds { Ok(()) } else { Err(Halt::Fault(fault.to_owned())) }
}

/// What cannot be decoded was altered.
pub(super) fn unreadable(error: Error) -> Halt {
    Halt::Fault(error.message)
}

/// `sealed` is None where the seal is damaged.
pub(super) async fn check(tables: &mut Tables<'_>, id: RootId, sealed: Option<Head>) -> Result<Found, Error> {
    let mut found = Found::default();
    tables.done = Some(id);
    match compare(tables, id, sealed, &mut found).await {
        Ok(()) => Ok(found),
        Err(Halt::Fault(fault)) => Ok(Found { fault: Some(fault), ..found }),
        Err(Halt::Failed(error)) => Err(error),
    }
}

async fn compare(tables: &mut Tables<'_>, id: RootId, sealed: Option<Head>, found: &mut Found) -> Result<(), Halt> {
    let record = tables.records.next(id).await?;
    let mut root: Root =
        record.as_ref().map(|row| decode(&row.state)).transpose().map_err(unreadable)?.unwrap_or_default();
    ensure(record.is_none_or(|row| row.tenant == root.tenant), "its row names another tenant than its record")?;
    let shelves: Vec<_> = tables.shelves.all(id, |row| row.state).await?;
    let shelves = decode_shelves(&shelves).map_err(unreadable)?;
    root.runtime.put_back(&shelves);
    let shelved: BTreeSet<_> = tables.shelved.all(id, |row| (row.n, row.item)).await?;
    ensure(shelved == places(&shelves), "the items of its loops are not where their rows say")?;

    let journal: Vec<JournalRow> = tables.journal.all(id, |row| row).await?;
    found.entries += journal.len() as u64;
    let mut head = Head::default();
    let followed = journal.iter().try_for_each(|row| head.follow(id, row.seq, &row.body, row.hash));
    followed
        .and_then(|()| head.ends_at(root.journal))
        .map_err(|fault| Halt::Fault(format!("in its journal, {fault}")))?;
    let told = audit_chain::follow(tables, id, root.audit.unwrap_or_default(), sealed, found).await?;

    // As bytes, because a variable that is NaN does not equal itself.
    let replayed = encode(&replay(&journal).map_err(unreadable)?.runtime);
    ensure(replayed == encode(&root.runtime), "its state is not what its journal says")?;
    let listed: Vec<_> = tables.requests.all(id, |row| row).await?;
    let listed = listed.iter().map(|row| (row.n, row.state.as_str(), &row.unit, row.submitted_at));
    let requests = told.document.requests.iter();
    let requests =
        requests.map(|request| (request.n, request.state.name(), &request.submission.unit, request.submitted_at));
    ensure(
        listed.eq(requests) && told.document == root.document.map(|document| *document).unwrap_or_default(),
        "its requests are not what its audit chain says",
    )?;
    let listed: Vec<_> = tables.cases.all(id, |row| (row.n, row.open, row.unit)).await?;
    let cases = told.cases.iter().map(|case| (case.n, case.is_open(), case.opening.unit.clone()));
    ensure(cases.eq(listed) && told.cases == root.cases, "its cases are not what its audit chain says")?;
    ensure(told.batch == root.batch, "its batch is not what its audit chain says")?;
    ensure(told.retention == root.retention, "its holds and erasures are not what its audit chain says")?;
    told.catalog.compare(tables, id).await?;

    let mut waits: BTreeSet<u32> = tables.tasks.all(id, |row| row.n).await?;
    waits.append(&mut tables.jobs.all(id, |row| row.n).await?);
    waits.append(&mut tables.external_tasks.all(id, |row| row.n).await?);
    waits.append(&mut tables.subscriptions.all(id, |row| row.n).await?);
    waits.append(&mut tables.incidents.all(id, |row| row.n).await?);
    ensure(root.runtime.waits.keys().eq(&waits), "its tasks, jobs and subscriptions are not those of its state")
}
