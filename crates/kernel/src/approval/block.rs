//! Why a request cannot move.

use serde::{Deserialize, Serialize};

pub(crate) const CONFLICT: &str = "a late report contradicts what an attempt was taken to have done";
pub(crate) const REFUSED: &str = "the business system refused the action";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub code: BlockCode,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BlockCode {
    NoEligibleApprover,
    RuleFailed,
    QuorumUnreachable,
    ServiceTimeout,
    DomainRefused,
    TargetUnreachable,
    RepeatedFailure,
    OutcomeUnknown,
    ConflictingReport,
    NoEligibleExecutor,
}

impl BlockCode {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    pub(crate) fn block(self, message: &str) -> Block {
        Block { code: self, message: message.to_owned() }
    }

    /// Whether the cause can go. What has been reported stays so, and its case is for a person to resolve.
    pub(crate) fn passes(self) -> bool {
        self != Self::ConflictingReport
    }
}

impl std::fmt::Display for BlockCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
