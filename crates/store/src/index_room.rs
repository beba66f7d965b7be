//! PostgreSQL refuses an index entry of more than 2,704 bytes, unless it happens to compress. So neither store takes one.
//!
//! Commands limit each name by itself, and say which. This stops any that they let through.

use crate::StoreError;
use crate::cell::Cell;
use crate::commit::Write;
use crate::migrations::ALL;

/// Leaves room for an entry's header and numbers.
const MOST_BYTES: usize = 2600;

pub(crate) fn check(Write { table, cells, .. }: &Write) -> Result<(), StoreError> {
    let length = |cell: &Cell| cell.text().map_or(0, str::len);
    if cells.iter().map(length).sum::<usize>() <= MOST_BYTES {
        return Ok(());
    }
    let key = table.columns[..table.key_length].iter().map(|(name, _)| *name).collect();
    for index in indexes(table.name).chain([key]) {
        let held = table.columns.iter().zip(cells).filter(|((name, _), _)| index.contains(name));
        let held = held.map(|((name, _), cell)| (length(cell), *name));
        if let Some((_, longest)) = held.clone().max().filter(|_| held.map(|it| it.0).sum::<usize>() > MOST_BYTES) {
            return Err(StoreError::TooLong(longest.replace('_', " ")));
        }
    }
    Ok(())
}

/// The columns of each index of a table, whichever rows it covers.
fn indexes(table: &str) -> impl Iterator<Item = Vec<&'static str>> {
    let statements = ALL.iter().flat_map(|migration| migration.postgres.split(" INDEX ").skip(1));
    statements.filter_map(move |statement| {
        let (indexed, rest) = statement.split_once(" ON ")?.1.split_once(" (")?;
        let columns = rest.split_once(')').filter(|_| indexed == table)?.0;
        Some(columns.split(',').filter_map(|column| column.split_whitespace().next()).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::{ResourceRow, SubscriptionRow};
    use crate::table::{Action, Row, Table};

    #[test]
    fn only_indexed_text_is_bounded() {
        let too_long = |name: &str| Err(StoreError::TooLong(name.to_owned()));
        let cases: [(&'static Table, &[(&str, usize)], _); 4] = [
            (SubscriptionRow::TABLE, &[("name", 1300), ("business_key", 1300), ("node", 9000)], Ok(())),
            (SubscriptionRow::TABLE, &[("name", 1300), ("business_key", 1301)], too_long("business key")),
            (ResourceRow::TABLE, &[("name", 2600)], Ok(())),
            (ResourceRow::TABLE, &[("name", 2601)], too_long("name")),
        ];
        for (table, texts, expected) in cases {
            let text = |column| texts.iter().find(|(name, _)| *name == column).map(|(_, bytes)| "x".repeat(*bytes));
            let cells = table.columns.iter().map(|it| text(it.0).map_or(Cell::Null, |text| Cell::Text(text.into())));
            assert_eq!(check(&Write { table, action: Action::Insert, cells: cells.collect() }), expected);
        }
    }
}
