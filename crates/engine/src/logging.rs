//! Puts a request's correlation id on the log lines about it.

use paraf_kernel::{Root, RootId};
use paraf_store::Query;
use paraf_store::rows::RequestRow;
use tracing::Span;

use crate::Engine;

impl Engine {
    /// The cache is asked first, because the database may be what failed.
    pub(crate) async fn span_of(&self, root: RootId) -> Span {
        if let Some(cached) = self.0.caches.root(root) {
            return span_of(cached.root.as_deref());
        }
        let latest = Query::of(RequestRow::root().is(root)).then_by_key_descending().take(1);
        let rows = self.0.store.select(latest).await.unwrap_or_default();
        rows.first().map_or_else(Span::none, |row| span(&row.correlation_id))
    }
}

/// Names the latest request of the first document among the roots, if there is one.
pub(crate) fn span_of<'r>(roots: impl IntoIterator<Item = &'r Root>) -> Span {
    let document = roots.into_iter().find_map(|root| root.document.as_ref());
    document.map_or_else(Span::none, |document| span(&document.latest().submission.correlation_id))
}

fn span(correlation_id: &str) -> Span {
    tracing::error_span!("request", correlation_id)
}
