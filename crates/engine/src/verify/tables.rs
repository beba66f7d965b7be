//! All tables that have rows about roots, read side by side in the order of those roots.

use paraf_kernel::{Error, RootId};
use paraf_store::rows::*;
use paraf_store::{Query, Row, Store};

use crate::scan::Scan;

/// One table's rows, root by root.
pub(super) struct Rows<'s, R> {
    scan: Scan<'s, R>,
    root: fn(&R) -> RootId,
}

impl<R: Row + Clone> Rows<'_, R> {
    /// Passes over what is left of earlier roots.
    pub async fn next(&mut self, root: RootId) -> Result<Option<R>, Error> {
        while let Some(row) = self.scan.next_if(|row| (self.root)(row) <= root).await? {
            if (self.root)(&row) == root {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// What `keep` makes of each of the root's rows.
    pub async fn all<T, C: Default + Extend<T>>(&mut self, root: RootId, keep: impl Fn(R) -> T) -> Result<C, Error> {
        let mut all = C::default();
        while let Some(row) = self.next(root).await? {
            all.extend([keep(row)]);
        }
        Ok(all)
    }

    async fn root_after(&mut self, done: Option<RootId>) -> Result<Option<RootId>, Error> {
        while self.scan.next_if(|row| Some((self.root)(row)) <= done).await?.is_some() {}
        Ok(self.scan.peek().await?.map(self.root))
    }
}

macro_rules! tables {
    ($($field:ident: $row:ident, $page:literal $(, $condition:expr)?;)+) => {
        pub(super) struct Tables<'s> {
            pub store: &'s Store,
            /// The root that was last checked.
            pub done: Option<RootId>,
            $(pub $field: Rows<'s, $row>),+
        }

        impl<'s> Tables<'s> {
            pub fn between(store: &'s Store, from: RootId, to: RootId) -> Self {
                Self { store, done: None, $($field: {
                    let span = || Query::of($row::root().at_least(from)).and($row::root().at_most(to));
                    let query = if from == to { Query::of($row::root().is(from)) } else { span() }$(.and($condition))?;
                    Rows { scan: Scan::new(store, query, $page), root: |row| row.root }
                }),+ }
            }

            /// The next that any table has a row of.
            pub async fn next_root(&mut self) -> Result<Option<RootId>, Error> {
                Ok([$(self.$field.root_after(self.done).await?),+].into_iter().flatten().min())
            }
        }
    };
}

// The larger that a table's rows can be, the fewer are read at once.
tables! {
    records: RootRow, 256;
    shelves: ShelfRow, 256;
    shelved: ShelvedRow, 1024;
    journal: JournalRow, 256;
    audit: AuditRow, 256;
    unsealed: UnsealedRow, 1024;
    parts: PartRow, 64, PartRow::audited().is(true);
    catalog: CatalogRow, 1024;
    requests: RequestRow, 256;
    cases: CaseRow, 256;
    tasks: TaskRow, 256;
    jobs: JobRow, 256;
    external_tasks: ExternalTaskRow, 256;
    subscriptions: SubscriptionRow, 256;
    incidents: IncidentRow, 256;
}
