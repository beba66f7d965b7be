//! Reading audit chains.

use std::collections::{BTreeMap, BTreeSet};

use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::audit::{AuditEntry, AuditEvent, Audited};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::{ReadCases, ReadRequests};
use paraf_kernel::{Code, Error, Id, Root, RootId, decode};
use paraf_store::Query;
use paraf_store::rows::{AuditRow, PartRow, RootRow};

use crate::Engine;

/// What one command added to a chain.
pub struct TrailEntry {
    pub seq: u64,
    pub hash: Digest,
    pub entry: AuditEntry,
    /// For each of the entry's events, the comment that was written with it.
    pub comments: Vec<Option<Comment>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Comment {
    Text(String),
    Erased,
}

impl TrailEntry {
    /// Where no event is left, nobody is named either.
    pub(crate) fn retain(&mut self, shown: impl Fn(&Audited) -> bool) {
        let Self { entry, comments, .. } = self;
        let events = entry.events.drain(..).zip(comments.drain(..));
        (entry.events, *comments) = events.filter(|(event, _)| shown(event)).unzip();
        entry.actor.take_if(|_| entry.events.is_empty());
        entry.via.take_if(|_| entry.events.is_empty());
    }
}

impl Engine {
    /// The trail of a request's document, over all its revisions, from the entry after `after`.
    pub async fn document_trail(
        &self,
        caller: &Caller,
        request: Id,
        after: u64,
        limit: u64,
    ) -> Result<Vec<TrailEntry>, Error> {
        let view = self.execute(caller, ReadRequests { requests: vec![request] }).await?.pop();
        let unit = view.ok_or_else(|| Error::not_found("request", request))?.submission.unit;
        // Events that are about no request, such as legal holds, are not for the document's makers to see.
        let audits =
            self.with_access(caller, move |access| Ok(access.may_in(Permission::Audit, unit.as_deref()))).await?;
        let mut trail = self.trail(request.root, after, limit).await?;
        // A document can move between units, and an auditor of one unit sees only its revisions.
        let named: BTreeSet<Id> =
            trail.iter().flat_map(|entry| &entry.entry.events).filter_map(|event| event.request).collect();
        let seen = self.execute(caller, ReadRequests { requests: named.into_iter().collect() }).await?;
        let cases: BTreeSet<Id> = trail.iter().flat_map(|entry| &entry.entry.events).filter_map(case_of).collect();
        let cases = self.execute(caller, ReadCases { cases: cases.into_iter().filter(|_| audits).collect() }).await?;
        for entry in &mut trail {
            entry.retain(|event| match (event.request, case_of(event)) {
                (Some(request), _) => seen.iter().any(|seen| seen.id == request),
                (None, Some(case)) => cases.iter().any(|seen| seen.id == case),
                (None, None) => audits,
            });
        }
        Ok(trail)
    }

    /// The trail of the caller's tenant: its directory, credentials and definitions.
    pub async fn catalog_trail(&self, caller: &Caller, after: u64, limit: u64) -> Result<Vec<TrailEntry>, Error> {
        self.trail(self.audited_catalog(caller).await?, after, limit).await
    }

    /// The same, newest first, from the entry before `before`.
    pub async fn catalog_trail_backwards(
        &self,
        caller: &Caller,
        before: Option<u64>,
        limit: u64,
    ) -> Result<Vec<TrailEntry>, Error> {
        let root = self.audited_catalog(caller).await?;
        let earlier = Query::of(AuditRow::root().is(root)).and_some(before.map(|seq| AuditRow::seq().below(seq)));
        let last = self.0.store.select(earlier.then_by_key_descending().take(1)).await?.pop().map_or(0, |row| row.seq);
        let mut trail = self.trail(root, last.saturating_sub(limit), limit.min(last)).await?;
        trail.reverse();
        Ok(trail)
    }

    async fn audited_catalog(&self, caller: &Caller) -> Result<RootId, Error> {
        self.with_access(caller, |access| access.require(Permission::Audit).map(|()| access.home.root)).await
    }

    pub(crate) async fn trail(&self, root: RootId, after: u64, limit: u64) -> Result<Vec<TrailEntry>, Error> {
        let store = &self.0.store;
        let rows = store
            .select(Query::of(AuditRow::root().is(root)).and(AuditRow::seq().above(after)).then_by_key().take(limit))
            .await?;
        let entries: Vec<_> = rows.iter().map(entry_of).collect::<Result<_, _>>()?;
        let commented = entries.iter().flat_map(|entry| &entry.events).filter_map(|audited| audited.event.comment());
        let parts = Query::of(PartRow::root().is(root)).and(PartRow::n().among(commented.map(|sealed| sealed.part)));
        let parts: BTreeMap<_, _> = store.select(parts).await?.into_iter().map(|part| (part.n, part.data)).collect();
        // Read after the parts, so that it accounts for each one that is gone.
        let record = store.select(Query::of(RootRow::root().is(root))).await?.pop();
        let retention = record.map(|row| decode::<Root>(&row.state)).transpose()?.unwrap_or_default().retention;
        let read = |(row, entry): (AuditRow, AuditEntry)| {
            let comments = entry.events.iter().map(|audited| {
                let Some(sealed) = audited.event.comment() else { return Ok(None) };
                if retention.has_erased(sealed) {
                    return Ok(Some(Comment::Erased));
                }
                let text = parts.get(&sealed.part).and_then(|data| sealed.open(data));
                let altered =
                    || Code::Internal.because(format!("the comment in entry {} was altered or removed", row.seq));
                text.map(|text| Some(Comment::Text(String::from_utf8_lossy(text).into_owned()))).ok_or_else(altered)
            });
            Ok(TrailEntry { seq: row.seq, hash: row.hash, comments: comments.collect::<Result<_, _>>()?, entry })
        };
        rows.into_iter().zip(entries).map(read).collect()
    }
}

pub(crate) fn entry_of(row: &AuditRow) -> Result<AuditEntry, Error> {
    serde_json::from_str(&row.body)
        .map_err(|error| Code::Internal.because(format!("audit entry {} cannot be read: {error}", row.seq)))
}

pub(crate) fn case_of(audited: &Audited) -> Option<Id> {
    if let AuditEvent::Case(event) = &audited.event { Some(event.case) } else { None }
}
