//! Puts on a log line what it is about, and keeps values out of it.

use paraf_kernel::{Code, Error, RootId};
use paraf_store::Query;
use paraf_store::rows::RequestRow;
use tracing::Span;

use crate::Engine;
use crate::subject::Subject;

/// The name of the spans that only lend their fields to log lines. They are no part of a trace.
pub const ABOUT: &str = "about";

impl Engine {
    /// The cache is asked first, because the database may be what failed.
    pub(crate) async fn span_of(&self, root: RootId) -> Span {
        if let Some(cached) = self.0.caches.root(root).and_then(|cached| cached.root) {
            return Subject::of_root(root, &cached).span();
        }
        let latest = Query::of(RequestRow::root().is(root)).then_by_key_descending().take(1);
        let rows = self.0.store.select(latest).await.unwrap_or_default();
        rows.first().map_or_else(Span::none, |row| correlated(&row.correlation_id))
    }
}

pub fn correlated(correlation_id: &str) -> Span {
    tracing::error_span!(ABOUT, correlation_id)
}

/// The message where the engine wrote all of it. Any other may quote a value, so its code stands for it.
pub(crate) fn discreetly(error: &Error) -> String {
    match error.code {
        Code::Unavailable | Code::CommitUnknown | Code::Internal => error.message.clone(),
        code => code.to_string(),
    }
}
