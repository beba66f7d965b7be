//! What PostgreSQL's errors mean for the caller.

use std::error::Error as _;

use tokio_postgres::Error;
use tokio_postgres::error::{Severity, SqlState};

use crate::StoreError;

/// A fatal error, like a lost connection, can come after the commit. So can a pooler's word that it has lost one.
pub(super) fn is_rolled_back(error: &Error) -> bool {
    error
        .as_db_error()
        .is_some_and(|error| error.parsed_severity() == Some(Severity::Error) && !error.code().code().starts_with("08"))
}

/// Leaves out a server error's detail, which quotes the values of rows.
pub(super) fn describe(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(server), _) => server.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        let conflicts = [SqlState::UNIQUE_VIOLATION, SqlState::T_R_DEADLOCK_DETECTED, SqlState::LOCK_NOT_AVAILABLE];
        let cause = describe(&error);
        match error.code().filter(|_| is_rolled_back(&error)) {
            Some(code) if conflicts.contains(code) => Self::Conflict(cause),
            // Out of resources, interrupted by an operator, or a standby.
            Some(code) if ["53", "57", "25006"].iter().any(|class| code.code().starts_with(class)) => {
                Self::Unavailable(cause)
            }
            Some(_) => Self::Refused(cause),
            None => Self::Unavailable(cause),
        }
    }
}
