//! How a store call fails, by what the caller may do next.

use std::time::{Duration, Instant};

use paraf_kernel::{Code, Error};
use parking_lot::Mutex;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// Another writer was in the way. Nothing was written; try again.
    #[error("the database reported a conflict: {0}")]
    Conflict(String),
    /// Nothing was written, and the same call would fail again.
    #[error("the database refused a statement: {0}")]
    Refused(String),
    /// Nothing was written.
    #[error("the database is not available: {0}")]
    Unavailable(String),
    /// The commit may or may not have happened.
    #[error("the database did not confirm the commit: {0}")]
    Unknown(String),
    #[error("text must not contain the NUL character")]
    Nul,
    #[error("the {0} is too long to be stored; a name may have 255 characters")]
    TooLong(String),
    #[error("the query has too many filters or correlation keys; 20 are safe")]
    TooManyConditions,
    #[error("{0}")]
    Unusable(String),
}

impl From<StoreError> for Error {
    /// The database's own words go to the log and not to the caller: they can name hosts and other tenants' keys.
    fn from(error: StoreError) -> Self {
        let (code, message) = match &error {
            StoreError::Nul | StoreError::TooLong(_) | StoreError::TooManyConditions => {
                return Code::InvalidRequest.because(error.to_string());
            }
            StoreError::Conflict(_) | StoreError::Unavailable(_) => {
                (Code::Unavailable, "the database is not available; nothing was changed")
            }
            StoreError::Unknown(_) => (
                Code::CommitUnknown,
                "the database did not confirm the commit; repeat the call with its idempotency key",
            ),
            StoreError::Refused(_) | StoreError::Unusable(_) => {
                (Code::Internal, "the database refused a statement; the server's log has the cause")
            }
        };
        if code != Code::Unavailable || is_news() {
            tracing::error!("{error}");
        }
        code.because(message)
    }
}

/// An outage fails every call, and is logged once a second.
fn is_news() -> bool {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let mut last = LAST.lock();
    last.take_if(|last| last.elapsed() >= Duration::from_secs(1));
    let is_news = last.is_none();
    last.get_or_insert_with(Instant::now);
    is_news
}
