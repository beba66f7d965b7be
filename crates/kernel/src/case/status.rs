//! The states of a case with the one table of moves between them, and its severities.

use serde::{Deserialize, Serialize};

use crate::{Code, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    InProgress,
    Waiting,
    Resolved,
    Closed,
    Reopened,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

impl Status {
    pub fn can_become(self, next: Self) -> bool {
        use Status::*;
        matches!(
            (self, next),
            (Open | Reopened | Waiting, InProgress)
                | (InProgress, Waiting)
                | (InProgress | Waiting, Resolved)
                | (Resolved, Closed)
                | (Resolved | Closed, Reopened)
        )
    }

    pub(crate) fn require_way_to(self, next: Self) -> Result<(), Error> {
        let hint = if self.can_become(Self::InProgress) && next != Self::Reopened { "; start it first" } else { "" };
        let refusal = || Code::IllegalTransition.because(format!("a case that is {self} cannot become {next}{hint}"));
        if self.can_become(next) { Ok(()) } else { Err(refusal()) }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
