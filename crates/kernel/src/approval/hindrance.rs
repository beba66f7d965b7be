//! Why a request is in the operations queue, and what an operator can do about it.

use paraf_expr::Time;
use serde::{Deserialize, Serialize};

use super::{BlockCode, Executor, Request, State};
use crate::case::{Case, Cases};
use crate::{Id, RootId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Hindrance {
    CorrectionWaiting,
    AwaitingExecutor,
    Retrying,
    Executing,
    Probing,
    #[serde(untagged)]
    Blocked(BlockCode),
}

#[derive(Clone, Debug)]
pub struct Waiting {
    pub hindrance: Hindrance,
    pub why: String,
    pub since: Time,
    pub case: Option<Case>,
}

/// Each holds the id of what it is done to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Confirm(Id),
    Decline(Id),
    Reassign(Id),
    RetryService(Id),
    FailService(Id),
    MoveToVersion(Id),
    Reconcile(Id),
    Retry(Id),
    ExecuteByHand(Id),
    Cancel(Id),
    WorkOnCase(Id),
}

impl Request {
    pub fn waiting(&self, cases: &Cases) -> Option<Waiting> {
        let open = |code| cases.of_request(self.n).find(|case| case.is_open() && case.code() == Some(code));
        let conflict = open(BlockCode::ConflictingReport);
        let case = conflict.or_else(|| open(self.block()?.code));
        let (hindrance, why) = match (self.state, self.block()) {
            _ if self.proposal.is_some() => (Hindrance::CorrectionWaiting, "a correction waits for a second operator"),
            _ if conflict.is_some() => (Hindrance::Blocked(BlockCode::ConflictingReport), super::CONFLICT),
            (_, Some(block)) => (Hindrance::Blocked(block.code), block.message.as_str()),
            (State::Executing, _) => (Hindrance::Executing, "an attempt is under way"),
            (State::Unknown, _) => (Hindrance::Probing, "the status target is about to be asked"),
            (State::Approved, _) if self.submission.executor == Executor::Operators => return None,
            (State::Approved, _) if self.execution.begun > 0 => (Hindrance::Retrying, "the last attempt had no effect"),
            (State::Approved, _) => (Hindrance::AwaitingExecutor, "it is approved, and no attempt has begun"),
            _ => return None,
        };
        let since = case.map(|case| case.open_since).or(self.decided.map(|(_, at)| at)).unwrap_or(self.submitted_at);
        Some(Waiting { hindrance, why: why.to_owned(), since, case: case.cloned() })
    }

    /// Whether a retry has a block or a pause to lift.
    pub(crate) fn is_held_back(&self) -> bool {
        self.state == State::Approved && (self.hold().is_some() || self.execution.not_before.is_some())
    }

    /// The most fitting first.
    pub fn measures(&self, root: RootId, waiting: &Waiting) -> Vec<Measure> {
        let id = root.with(self.n);
        let mut measures = Vec::new();
        measures.extend(self.proposal.iter().flat_map(|it| [Measure::Confirm(it.id), Measure::Decline(it.id)]));
        for (_, seat) in self.open_seats() {
            let task = root.with(seat.task);
            match seat.block.as_ref().map(|block| block.code) {
                Some(BlockCode::ServiceTimeout) => {
                    measures.extend([Measure::RetryService(task), Measure::FailService(task)])
                }
                Some(BlockCode::RuleFailed) => measures.push(Measure::MoveToVersion(id)),
                Some(_) => measures.push(Measure::Reassign(task)),
                None => {}
            }
        }
        let (execution, approved) = (&self.execution, self.state == State::Approved);
        let possible = [
            (Measure::Reconcile(id), self.state == State::Unknown),
            (Measure::Retry(id), self.is_held_back()),
            (Measure::ExecuteByHand(id), approved && execution.stop().is_none()),
            (Measure::Cancel(id), self.state.can_become(State::Cancelled)),
        ];
        measures.extend(possible.into_iter().filter_map(|(measure, possible)| possible.then_some(measure)));
        measures.extend(waiting.case.iter().map(|case| Measure::WorkOnCase(root.with(case.n))));
        measures
    }
}

impl Hindrance {
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::CorrectionWaiting | Self::Blocked(_))
    }
}

impl std::fmt::Display for Hindrance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
