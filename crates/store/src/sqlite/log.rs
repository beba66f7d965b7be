//! Keeps the write-ahead log from filling the disk.
//!
//! SQLite starts its log anew only at a moment when nobody reads. While slow queries overlap there is none.

use std::path::PathBuf;

use rusqlite::Connection;

use super::BUSY_TIMEOUT;

/// In bytes. Where readers leave gaps, the log stays near a quarter of it.
pub(super) const LIMIT: u64 = 64 << 20;

const TRIES: u32 = 50;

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
            empty(connection);
            self.limit = LIMIT.max(2 * self.size());
        } else if self.limit > LIMIT && self.size() <= LIMIT {
            self.limit = LIMIT;
        }
    }

    fn size(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len())
    }
}

/// Waits in short turns. A long one can wait for a reader's slot that newer readers keep passing on to each other.
pub(super) fn empty(connection: &Connection) {
    let is_busy = || connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)).unwrap_or(false);
    drop(connection.busy_timeout(BUSY_TIMEOUT / TRIES));
    (0..TRIES).take_while(|_| is_busy()).for_each(drop);
    drop(connection.busy_timeout(BUSY_TIMEOUT));
}
