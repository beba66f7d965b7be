//! Vacuums the tables that are queues.
//!
//! Whoever takes from the head of a queue passes over the index entries of all rows that have left it. Autovacuum
//! comes once a minute at best, and by then a busy queue has a million of those.

use super::connections::Connections;
use super::statement;
use crate::query::Sql;
use crate::{Cell, StoreError};

/// Vacuuming reads each index whole, so a long queue waits for more.
const CLOGGED: &str = "SELECT oid::regclass::text, relnamespace::regnamespace::text FROM pg_class WHERE oid = ANY(
        ARRAY['external_tasks', 'jobs', 'dispatches', 'nudges', 'unsealed', 'outbox_new', 'inbox', 'candidates']::regclass[]
    ) AND pg_stat_get_dead_tuples(oid) > 40000 + pg_stat_get_live_tuples(oid) / 4";

pub(super) async fn clear(pool: &Connections) -> Result<(), StoreError> {
    for row in pool.run(statement(&Sql::new(CLOGGED, [])), StoreError::Unavailable).await? {
        let [Cell::Text(table), Cell::Text(schema)] = &row[..] else { continue };
        // Truncating would lock commits out for a moment.
        pool.get().await?.batch_execute(&format!("VACUUM (SKIP_LOCKED, TRUNCATE false) {schema}.{table}")).await?;
    }
    Ok(())
}
