//! The unit of consistency: one versioned record that a command reads and replaces.

use paraf_expr::Name;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::approval::{Document, Usage};
use crate::batch::Batch;
use crate::case::Cases;
use crate::chain::Head;
use crate::process::Runtime;
use crate::retention::Retention;
use crate::{Code, Error};

/// A process instance, a document with all its revisions, a definition's start events, a tenant's catalog,
/// a case, a batch, a task of no process, an entry of the operation log, or an allowance for unattended approvals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Root {
    pub tenant: Name,
    /// The next number for anything in this root. Numbers are never used twice.
    pub next: u32,
    pub journal: Head,
    pub audit: Option<Head>,
    pub runtime: Runtime,
    pub document: Option<Box<Document>>,
    pub cases: Cases,
    pub retention: Retention,
    pub usage: Option<Box<Usage>>,
    pub batch: Option<Box<Batch>>,
}

/// The first byte of every binary record. Fields are stored by position, so a change of shape needs a new number.
const FORMAT: u8 = 1;

pub fn encode(record: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(512);
    bytes.push(FORMAT);
    postcard::to_extend(record, bytes).expect("records have no shape that postcard refuses")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let unreadable = |cause: String| Code::Internal.because(format!("a stored record cannot be read: {cause}"));
    match bytes {
        [FORMAT, rest @ ..] => postcard::from_bytes(rest).map_err(|error| unreadable(error.to_string())),
        _ => Err(unreadable("its format is unknown to this version".to_owned())),
    }
}
