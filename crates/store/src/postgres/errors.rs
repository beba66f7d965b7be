//! What PostgreSQL's errors mean for the caller.

use std::error::Error as _;

use tokio_postgres::Error;
use tokio_postgres::error::{Severity, SqlState};

use crate::StoreError;

/// A duplicate key, a serialization failure, a deadlock, and a lock that was not to be had.
const CONFLICTS: [&str; 4] = ["23505", "40001", "40P01", "55P03"];
/// No resources, an operator's intervention, a failing disk, and a standby.
const OUTAGES: [&str; 4] = ["53", "57", "58", "25006"];
/// A lost connection, and a statement whose completion is unknown.
const DOUBTS: [&str; 2] = ["08", "40003"];

/// A fatal error, like a lost connection, can come after the commit. So can a pooler's word that it has lost one.
pub(super) fn is_rolled_back(error: &Error) -> bool {
    error
        .as_db_error()
        .is_some_and(|error| error.parsed_severity() == Some(Severity::Error) && !is_among(error.code(), &DOUBTS))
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
        let cause = describe(&error);
        match error.code().filter(|_| is_rolled_back(&error)) {
            Some(code) if is_among(code, &CONFLICTS) => Self::Conflict(cause),
            Some(code) if !is_among(code, &OUTAGES) => Self::Refused(cause),
            _ => Self::Unavailable(cause),
        }
    }
}

fn is_among(code: &SqlState, codes_and_classes: &[&str]) -> bool {
    codes_and_classes.iter().any(|beginning| code.code().starts_with(beginning))
}
