//! Why a command did not go through.

use std::fmt;

use paraf_expr::{EvalError, Name};
use paraf_model::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::Need;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// Every reason that applies, where several can. The first has the error's own code.
    pub reasons: Vec<Reason>,
    /// The faults of a refused file.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub code: Code,
    pub message: String,
    /// The code of the definition's own rule, for `SEPARATION_OF_DUTIES`, or the guard's for `VETOED`.
    pub rule: Option<Name>,
}

/// Stable codes. Programs may depend on them; messages may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Unauthenticated,
    NotPermitted,
    NotFound,
    InvalidRequest,
    TooLarge,
    InvalidDefinition,
    InvalidDirectory,
    InvalidDelegation,
    InvalidDocument,
    AlreadyExists,
    IdempotencyKeyReused,
    /// The model could not go on: an expression failed, no flow could be taken, or it loops without end.
    ExecutionFailed,
    NoSubscriber,
    AmbiguousMessage,
    /// The lease on a job, an external task or an attempt is not the caller's.
    LeaseNotHeld,
    /// An approval was addressed as a plain task or process.
    Governed,
    NoRate,
    NoVersionInEffect,
    /// Another definition governs the document's type and unit.
    WrongDefinition,
    SecondPersonRequired,
    RevisionConflict,
    StaleRevision,
    IllegalTransition,
    ReasonRequired,
    NotACandidate,
    UserInactive,
    OutOfScope,
    OverAuthorityLimit,
    MakerCannotApprove,
    EditorCannotApprove,
    AlreadyDecided,
    SeparationOfDuties,
    WorkloadLimit,
    TaskNotOpen,
    TaskClaimed,
    StepBlocked,
    NotImplemented,
    /// Sealing has stopped, or has not reached what was asked for.
    NotSealed,
    LegalHold,
    /// A request still needs the document that was to be erased.
    StillInUse,
    Erased,
    /// The events after a cursor of the feed are no longer kept.
    CursorExpired,
    /// The database could not be reached or is overloaded. Nothing was changed.
    Unavailable,
    /// The database went away during the commit. Repeat the command with its idempotency key.
    CommitUnknown,
    Internal,

    /// The business system's document is no longer the one that was submitted.
    FingerprintChanged,
    /// The business system's guard said no.
    Vetoed,
    /// The business system had to be asked, and gave no answer.
    TargetUnreachable,
    /// The request is not approved, or is held back.
    NotExecutable,
    ApprovalExpired,
    /// A later attempt has begun.
    StaleAttempt,
    /// The instance or the definition is suspended.
    Suspended,
    /// Too many logins have failed for the account or from the address.
    TooManyAttempts,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), reasons: Vec::new(), diagnostics: Vec::new() }
    }

    pub fn reason(self, message: impl Into<String>) -> Reason {
        Reason { code: self, message: message.into(), rule: None }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Error {
    pub fn not_found(what: &str, id: impl fmt::Display) -> Self {
        Code::NotFound.because(format!("there is no {what} '{id}'"))
    }

    /// None where there is no reason.
    pub fn from_reasons(reasons: Vec<Reason>) -> Option<Self> {
        let code = reasons.first()?.code;
        let message = reasons.iter().map(|reason| reason.message.as_str()).collect::<Vec<_>>().join("; ");
        Some(Self { code, message, reasons, diagnostics: Vec::new() })
    }

    /// An error that lists all of `faults` under one code, if there are any.
    pub fn from_faults(code: Code, faults: Vec<String>) -> Option<Self> {
        Self::from_reasons(faults.into_iter().map(|fault| code.reason(fault)).collect())
    }

    pub fn has(&self, code: Code) -> bool {
        self.code == code || self.reasons.iter().any(|reason| reason.code == code)
    }
}

pub type Decided<T> = Result<T, Stop>;

/// How a command ends without a reply.
#[derive(Debug)]
pub enum Stop {
    /// Supply this and run the command again.
    Need(Need),
    /// Roll everything back.
    Fail(Error),
    /// Commit what was recorded, which is the refusal and nothing else, and give the caller this error.
    Refuse(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fail(error)
    }
}

impl From<Need> for Stop {
    fn from(need: Need) -> Self {
        Self::Need(need)
    }
}

impl From<EvalError> for Error {
    fn from(error: EvalError) -> Self {
        Code::ExecutionFailed.because(error.0)
    }
}
