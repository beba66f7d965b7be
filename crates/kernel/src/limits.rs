//! The bounds on what one command may bring or do.

use crate::{Code, Error};

/// Characters in an id, key or name. Such text is indexed.
pub const NAME: usize = 255;
/// Characters in a reason, comment or error message.
pub const COMMENT: usize = 10_000;
/// Activities that one command may run before it reaches a wait state.
pub const STEPS: u32 = 100_000;
/// Steps that their expressions, scripts and decisions may take together.
pub const EFFORT: u64 = 500_000_000;
/// Instances of one parallel loop.
pub const ITEMS: u32 = 20_000;
/// Levels of subprocesses, loops and calls. A call or a parallel loop takes two. Cancelling recurses through them.
pub const SCOPES: usize = 250;
/// Bytes of a variable that are kept in its root's record. Larger values are stored beside it.
pub const INLINE_VALUE: usize = 1024;
/// Levels of lists and maps in a variable.
pub const NESTING: usize = 128;
/// Bytes of large values that one command may write.
pub const WRITTEN: usize = 64 << 20;
/// Revisions of one document.
pub const REVISIONS: usize = 1000;
/// The legal holds that stand on one document, or on the people of one tenant.
pub const HOLDS: usize = 1000;
/// Delegations that one person may give in 365 days.
pub const DELEGATIONS: usize = 200;
/// Definitions that one delegation may list.
pub const DELEGATED: usize = 100;
/// Roles, groups or tenants of one user.
pub const MEMBERSHIPS: usize = 1000;
/// Open proposals of one user.
pub const PROPOSALS: usize = 100;
/// Seats of one step, and documents that one separation rule links.
pub const SEATS: usize = 200;
/// Times that steps open in one request.
pub const OPENINGS: usize = 1000;
/// From this many on a timeout blocks and leads nowhere, so that a loop of timeouts cannot use up [`OPENINGS`].
pub const OPENINGS_BY_TIMEOUT: usize = 500;
/// Attachments of one revision, files that are added to one request, and files of one case.
pub const ATTACHMENTS: usize = 100;

/// Comments and attachments of one plain task.
pub const REMARKS: usize = 1000;
/// Candidates and other identity links that clients may give one task.
pub const IDENTITY_LINKS: usize = 1000;

/// Bytes of one stored file.
pub const FILE: usize = 20 << 20;

/// Sources, and consequences, of one proposal.
pub const BRIEF_ITEMS: usize = 100;

/// Attempts that a request's record lists before it drops fruitless ones.
pub const ATTEMPTS: usize = 50;

/// Bytes of an attempt's result that are kept.
pub const RESULT: usize = 64 << 10;

/// Tasks, links and escalations of one case.
pub const CASE_ITEMS: usize = 200;
/// Items of one batch.
pub const BATCH: usize = 1_000_000;

/// Failed items of a batch whose errors are kept.
pub const BATCH_FAILURES: usize = 1000;

/// Instances that one message or signal may reach.
pub const SUBSCRIBERS: usize = 100_000;

/// Checks text that identifies something.
pub fn name(what: &str, text: &str) -> Result<(), Error> {
    if text.trim().is_empty() {
        return Err(Code::InvalidRequest.because(format!("{what} must not be empty")));
    }
    if text.chars().any(char::is_control) {
        return Err(Code::InvalidRequest.because(format!("{what} must not contain control characters")));
    }
    at_most(what, text, NAME)
}

pub fn at_most(what: &str, text: &str, characters: usize) -> Result<(), Error> {
    if text.len() > characters && text.chars().nth(characters).is_some() {
        return Err(Code::InvalidRequest.because(format!("{what} may have at most {characters} characters")));
    }
    Ok(())
}

/// An error message as it is stored: a failure must be recordable whatever it says.
pub fn shortened(message: &str) -> String {
    message.chars().filter(|&character| character != '\0').take(COMMENT).collect()
}
