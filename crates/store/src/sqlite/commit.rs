//! Writes a batch of commits, within a transaction.

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params_from_iter};

use super::query;
use crate::commit::leased_table;
use crate::outbox::{Parcel, row_numbers};
use crate::rows::RootRow;
use crate::table::{Action, Row, Table};
use crate::{Commit, Outcome, Query, StoreError};

/// The text of each statement that has been needed.
pub(super) type Texts = BTreeMap<(&'static str, Action), String>;

pub(super) fn write(
    connection: &Connection,
    texts: &mut Texts,
    batch: &[Arc<Commit>],
) -> Result<Vec<Outcome>, StoreError> {
    let mut outcomes = Vec::with_capacity(batch.len());
    for commit in batch {
        let outcome = judge(connection, commit)?;
        if outcome == Outcome::Committed {
            for alike in commit.writes.chunk_by(|a, b| (a.table.name, a.action) == (b.table.name, b.action)) {
                let (table, action) = (alike[0].table, alike[0].action);
                let text = texts.entry((table.name, action)).or_insert_with(|| statement(table, action));
                let mut prepared = connection.prepare_cached(text)?;
                alike.iter().try_for_each(|write| prepared.execute(params_from_iter(&write.cells)).map(drop))?;
            }
        }
        outcomes.push(outcome);
    }
    let committed = batch.iter().zip(&outcomes).filter(|(_, outcome)| **outcome == Outcome::Committed);
    publish(connection, committed.flat_map(|(commit, _)| &commit.parcels))?;
    Ok(outcomes)
}

/// With one writer, the order of commits is known at once.
fn publish<'c>(connection: &Connection, parcels: impl Iterator<Item = &'c Parcel>) -> rusqlite::Result<()> {
    let mut row_of = row_numbers();
    let parcels: Vec<_> = parcels.map(|parcel| (row_of(parcel), parcel)).collect();
    for row in parcels.chunk_by(|a, b| a.0 == b.0) {
        let events: u64 = row.iter().map(|(_, parcel)| parcel.events).sum();
        let body = row.iter().map(|(_, parcel)| &parcel.body[..]).collect::<Vec<_>>().concat();
        let insert = "INSERT INTO outbox (position, events, at, body) \
                      VALUES (coalesce((SELECT max(position) FROM outbox), 0) + ?1, ?1, ?2, ?3)";
        connection.prepare_cached(insert)?.execute((events.cast_signed(), row[0].1.at.millis(), body))?;
    }
    Ok(())
}

fn judge(connection: &Connection, commit: &Commit) -> Result<Outcome, StoreError> {
    let mut stale = Vec::new();
    let mut version_of = connection.prepare_cached("SELECT version FROM roots WHERE root = ?")?;
    for &(root, seen) in &commit.seen {
        if version_of.query_row([root.0], |row| row.get(0)).optional()?.unwrap_or(0) != seen.cast_signed() {
            let current = Query::of(RootRow::root().is(root)).select(&RootRow::TABLE.column_list(""));
            stale.push((root, query(connection, &current)?.pop().and_then(RootRow::read)));
        }
    }
    if !stale.is_empty() {
        return Ok(Outcome::Stale(stale));
    }
    for key in &commit.claims {
        if connection.prepare_cached("SELECT 1 FROM claims WHERE key = ?")?.exists([key.0])? {
            return Ok(Outcome::ClaimTaken);
        }
    }
    for lease in &commit.leases {
        let held = format!("SELECT 1 FROM {} WHERE root = ? AND n = ? AND holder = ?", leased_table(lease.on).name);
        if !connection.prepare_cached(&held)?.exists((lease.id.root.0, lease.id.n, lease.holder.as_str()))? {
            return Ok(Outcome::LeaseLost);
        }
    }
    Ok(Outcome::Committed)
}

fn statement(table: &Table, action: Action) -> String {
    let value = |column: &str| format!("?{}", 1 + table.columns.iter().take_while(|(name, _)| *name != column).count());
    let matched = table.matched(action).iter().map(|(column, _)| format!("{column} = {}", value(column)));
    let (name, matched) = (table.name, matched.collect::<Vec<_>>().join(" AND "));
    match action {
        Action::Insert => {
            format!(
                "INSERT INTO {name} ({}) VALUES ({})",
                table.column_list(""),
                vec!["?"; table.columns.len()].join(", ")
            )
        }
        Action::Update => format!("UPDATE {name} AS t SET {} WHERE {matched}", table.assignments(value)),
        Action::Forget => format!("UPDATE {name} SET value = key WHERE about = ?"),
        Action::Delete | Action::Purge => format!("DELETE FROM {name} WHERE {matched}"),
    }
}
