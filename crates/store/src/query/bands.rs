//! Pages that are sorted by a column in which most rows have one value, and only the others are in an index.

use super::find::{By, Finder, distinct};
use super::{Condition, Sql};
use crate::{Row, Rows, StoreError};

pub(super) const BY_DUE_TIME: [Band; 2] = [Band::Indexed("due_at IS NOT NULL"), Band::Usual("due_at IS NULL")];

/// The condition of one part of the list.
pub(super) enum Band {
    Indexed(&'static str),
    Usual(&'static str),
}

pub(super) fn by_priority(descends: bool) -> [Band; 3] {
    let (low, high) = ("priority <> 50 AND priority < 50", "priority <> 50 AND priority > 50");
    let (first, last) = if descends { (high, low) } else { (low, high) };
    [Band::Indexed(first), Band::Usual("priority = 50"), Band::Indexed(last)]
}

impl<R: Row> Finder<'_, R> {
    pub async fn by_bands(&mut self, by: By, bands: &[Band], wanted: u64) -> Result<Rows, StoreError> {
        let mut rows = Rows::new();
        for band in bands {
            let room = wanted - rows.len() as u64;
            match band {
                _ if room == 0 => break,
                Band::Indexed(band) => rows.extend(self.read_indexed(Sql::new(*band, []), by, room).await?),
                Band::Usual(band) => {
                    self.conditions.push(Condition::literal(band));
                    rows.extend(self.by_key(room).await?);
                    self.conditions.pop();
                }
            }
        }
        Ok(distinct(rows))
    }
}
