//! Keeps the write-ahead log from filling the disk.
//!
//! SQLite starts its log anew only at a moment when nobody reads. While slow queries overlap there is none.

use std::path::PathBuf;

use rusqlite::Connection;

/// In bytes. Where readers leave gaps, the log stays near a quarter of it.
pub(super) const LIMIT: u64 = 64 << 20;

pub(super) struct Log {
    path: PathBuf,
    /// Doubles while a long reader such as a backup is in the way, because each try holds up commits.
    limit: u64,
}

impl Log {
    pub fn of(connection: &Connection) -> Self {
        Self { path: format!("{}-wal", connection.path().unwrap_or_default()).into(), limit: LIMIT }
    }

    /// Past the limit, waits for the present readers as for a busy database, and empties the log.
    pub fn bound(&mut self, connection: &Connection) {
        if self.size() > self.limit {
            drop(connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"));
            self.limit = LIMIT.max(2 * self.size());
        } else if self.limit > LIMIT && self.size() <= LIMIT {
            self.limit = LIMIT;
        }
    }

    fn size(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len())
    }
}
