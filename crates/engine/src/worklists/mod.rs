//! Pages of tasks, requests, cases, operations, decisions and corrections. Rows nominate; the kernel says what the
//! caller may see.
//!
//! Each query has one condition that an index serves, and hides the others from the planner. So its plan depends on
//! neither the database nor its statistics.

mod acts;
mod cases;
mod documents;
mod figures;
mod operations;
mod requests;
mod tasks;

pub use acts::{Act, ActCursor, ActFilter, Acts};
pub use cases::CaseFilter;
pub use documents::{AmountRange, DocumentFilter};
pub use figures::{DefinitionFigures, FigureFilter, Figures, Outcomes};
pub use operations::{OperationCursor, OperationFilter, OperationOrder};
pub use requests::RequestFilter;
pub use tasks::{TaskFilter, Whose};

use paraf_kernel::Id;

#[derive(Clone, Copy, Debug)]
pub struct Paging<Cursor = Id> {
    /// The `next` of the page before.
    pub after: Option<Cursor>,
    pub limit: usize,
}

pub struct Page<T, Cursor = Id> {
    pub items: Vec<T>,
    /// Present where there may be more, even after a short or empty page.
    pub next: Option<Cursor>,
}

impl<Cursor> Paging<Cursor> {
    /// One more than a page holds, which shows whether another follows.
    fn wanted(&self) -> u64 {
        self.limit as u64 + 1
    }

    /// Cuts the rows that were found to a page, and gives the cursor of the next one.
    fn cut<R>(&self, rows: &mut Vec<R>, cursor: impl Fn(&R) -> Cursor) -> Option<Cursor> {
        let more = rows.len() > self.limit;
        rows.truncate(self.limit);
        rows.last().filter(|_| more).map(cursor)
    }
}
