//! The events that the outside is told of. They name things, and never hold a variable, a document or a comment.

mod audited;
mod derive;
mod kind;

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

pub use derive::for_each_event;
pub use kind::Kind;

use crate::{Code, Error, RootId};

/// Fields are stored by position, so a change of shape needs a new number.
const FORMAT: u8 = 1;

/// Numbers are those within `root`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub kind: Kind,
    pub root: RootId,
    /// That which the command gave the root. With `index` it orders the root's events.
    pub version: u64,
    pub index: u32,
    pub at: Time,
    pub tenant: Name,
    pub actor: Option<Name>,
    /// A W3C `traceparent`.
    pub trace: Option<Name>,
    /// Whether it is about a request or a case, and not about a process or a plain task.
    pub governed: bool,
    pub definition: Option<RootId>,
    pub instance: Option<u32>,
    pub business_key: Option<Name>,
    pub request: Option<Box<Revision>>,
    pub case: Option<u32>,
    pub task: Option<u32>,
    pub incident: Option<u32>,
    pub attempt: Option<u32>,
    /// A BPMN element's id or a step's key.
    pub element: Option<Name>,
    pub assignee: Option<Name>,
    /// Those whom this event brings in.
    pub candidates: Vec<Candidate>,
    pub outcome: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub n: u32,
    pub document_type: Name,
    pub document_id: Name,
    pub revision: u64,
    pub correlation_id: Name,
}

impl Event {
    /// With the time, because a restored database gives a root's versions out again.
    pub fn id(&self) -> String {
        format!("{}-{}-{}-{}", self.root, self.version, self.index, self.at.millis())
    }

    /// What is written this way can be joined in any number, and read by [`Self::read_all`].
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.push(FORMAT);
        *bytes = postcard::to_extend(self, std::mem::take(bytes)).expect("events have no shape that postcard refuses");
    }

    pub fn read_all(mut bytes: &[u8]) -> Result<Vec<Self>, Error> {
        let mut events = Vec::new();
        while let [format, rest @ ..] = bytes {
            let read = postcard::take_from_bytes(rest).ok().filter(|_| *format == FORMAT);
            let (event, rest) = read.ok_or_else(|| Code::Internal.because("a stored event cannot be read"))?;
            events.push(event);
            bytes = rest;
        }
        Ok(events)
    }
}
