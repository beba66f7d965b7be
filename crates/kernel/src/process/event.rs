//! The events of running graphs. They are the only way in which a [`Runtime`](super::Runtime) changes, and history is
//! read from them. They are stored by position: add variants at the end only.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{Instance, Phase, Remark, Stored, Token, Wait, WaitKind};
use crate::RootId;
use crate::chain::Digest;

/// All that one command did to one root.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    pub at: Time,
    pub actor: Option<Name>,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    InstanceStarted {
        n: u32,
        instance: Instance,
    },
    InstanceEnded {
        n: u32,
        ending: Ending,
    },
    TokenPlaced {
        n: u32,
        token: Token,
    },
    TokenRemoved {
        n: u32,
        canceled: bool,
    },
    /// `n` stays the same when a variable is set again.
    VariableSet {
        n: u32,
        scope: u32,
        name: Name,
        value: Stored,
    },
    VariableRemoved {
        scope: u32,
        name: Name,
    },
    WaitOpened {
        n: u32,
        wait: Wait,
    },
    WaitChanged {
        n: u32,
        kind: WaitKind,
    },
    WaitClosed {
        n: u32,
        canceled: bool,
    },
    PhaseChanged {
        n: u32,
        phase: Phase,
    },
    WaitMoved {
        n: u32,
        token: u32,
    },
    DecisionEvaluated {
        n: u32,
        evaluation: Box<DecisionRecord>,
    },
    BusinessKeySet {
        n: u32,
        key: Option<Name>,
    },
    /// A person gives a variable a new value, in a root that may come to a governed task.
    VariableGiven {
        name: Name,
        by: Name,
        digest: Digest,
    },
    InstanceSuspended {
        n: u32,
        suspended: bool,
    },
    InstanceMigrated {
        n: u32,
        definition: RootId,
        start_node: Name,
    },
    /// Migration has given it another node or another scope.
    TokenMoved {
        n: u32,
        token: Token,
    },
    /// Migration has given it another node or another token.
    WaitRebound {
        n: u32,
        token: u32,
        node: Name,
    },
    /// `on` is a task or an instance. The same `n` again replaces it, and None takes it away.
    Remarked {
        n: u32,
        on: u32,
        remark: Option<Box<Remark>>,
    },
    /// The variable with this number is left out of history.
    VariableForgotten {
        n: u32,
    },
    /// A worker reports on an external task. Its lock is in no event, so only this names it.
    WorkReported {
        n: u32,
        worker: Name,
    },
}

/// One decision that a business rule task evaluated: its own, or one that this required.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DecisionRecord<V = Stored> {
    pub token: u32,
    /// The task's decision, whose file has this one.
    pub definition: RootId,
    pub decision: Name,
    /// The ids of the rules that gave the result.
    pub rules: Vec<Name>,
    /// A map by the ids of the table's inputs.
    pub inputs: V,
    /// A list with a map of outputs for each row.
    pub result: V,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Completed,
    /// By the model of the instance that called it.
    Interrupted,
    /// From outside the model.
    Canceled {
        reason: Option<String>,
    },
}
