//! A place in the outbox, as readers outside keep it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use paraf_kernel::chain::Digest;
use paraf_kernel::outbox::Event;
use paraf_kernel::{Code, Error};

use crate::Engine;

/// A restored database gives its positions out again, so a cursor also names the event that it follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(super) position: u64,
    /// None before the oldest event that is kept.
    mark: Option<u64>,
}

impl Cursor {
    /// `events` holds the one at that position, if it is kept.
    pub(super) fn among(position: u64, events: &[(u64, Event)]) -> Self {
        let mark = events.iter().find(|(at, _)| *at == position).map(|(_, event)| {
            let Digest([a, b, c, d, e, f, g, h, ..]) = Digest::of(event.id().as_bytes());
            u64::from_be_bytes([a, b, c, d, e, f, g, h])
        });
        Self { position, mark }
    }

    /// `found` is the cursor that its position has now.
    pub(super) fn check(self, found: Self, span: &Range<u64>) -> Result<(), Error> {
        let holds = self.position == span.start || (found.mark.is_some() && self == found);
        holds.then_some(()).ok_or_else(expired)
    }
}

impl Engine {
    pub(super) async fn cursor_at(&self, position: u64) -> Result<Cursor, Error> {
        Ok(Cursor::among(position, &self.events_in(position.saturating_sub(1)..position).await?))
    }
}

pub(super) fn expired() -> Error {
    Code::CursorExpired.because(
        "the events after this cursor are no longer kept, or it is from before a restore; start again without one",
    )
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.position)?;
        self.mark.map_or(Ok(()), |mark| write!(f, "-{mark:016x}"))
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |_| Code::InvalidRequest.because("the cursor must be the `next` of a page of events");
        let (position, mark) = text.split_once('-').map_or((text, None), |(position, mark)| (position, Some(mark)));
        let mark = mark.map(|mark| u64::from_str_radix(mark, 16)).transpose().map_err(invalid)?;
        Ok(Self { position: position.parse().map_err(invalid)?, mark })
    }
}
