//! The actions that operators take on many instances, jobs or definitions at once.

use std::sync::Arc;

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::rewiring::Rewiring;
use super::{
    AdjustWork, Adjustment, CancelInstance, Control, ControlDefinition, SendMessage, SetVariables, SuspendInstance,
};
use crate::access::Right;
use crate::process::{Skip, Variables};
use crate::{Code, Command, Decided, Id, Leased, Stop, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Bulk {
    Cancel {
        reason: Option<String>,
        skip: Skip,
    },
    Suspend(bool),
    SetVariables(Variables),
    /// An instance that does not wait for it is passed over.
    Message {
        name: Name,
        variables: Variables,
    },
    Adjust(Leased, Adjustment),
    /// On definitions. `running` extends it to their instances or jobs, which the engine does afterwards.
    Control {
        change: Control,
        running: bool,
    },
    DeleteHistory,
    Rewire(Rewiring),
}

/// All or none.
#[derive(Clone, Debug, Serialize)]
pub struct ApplyToAll {
    pub action: Arc<Bulk>,
    /// They do not count for an idempotency key, since a query finds others once the action has been taken.
    #[serde(skip)]
    pub targets: Vec<Id>,
    /// What the targets were chosen by, which counts instead.
    pub chosen_by: String,
    /// Whether one that no longer exists is passed over.
    pub lenient: bool,
}

impl Command for ApplyToAll {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        // Each target is checked by itself, so without one nobody would be refused.
        if self.targets.is_empty() {
            tx.access.bounds(Right::Operate)?;
        }
        tx.load(&self.targets.iter().map(|id| id.root).collect::<Vec<_>>())?;
        for &target in &self.targets {
            if !self.lenient || self.action.finds(tx, target)? {
                self.action.apply(tx, target)?;
            }
        }
        Ok(())
    }
}

impl Bulk {
    /// Camunda's name for a batch of it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Cancel { .. } => "instance-deletion",
            Self::Suspend(_) => "instance-update-suspension-state",
            Self::SetVariables(_) => "set-variables",
            Self::Message { .. } => "correlate-message",
            Self::Adjust(Leased::Job, _) => "set-job-retries",
            Self::Adjust(Leased::ExternalTask, _) => "set-external-task-retries",
            Self::Control { .. } => "definition-update-suspension-state",
            Self::DeleteHistory => "historic-instance-deletion",
            Self::Rewire(rewiring) => rewiring.kind(),
        }
    }

    /// False where the target has ended since it was chosen.
    pub(super) fn finds(&self, tx: &Tx<'_>, target: Id) -> Decided<bool> {
        let Some(root) = tx.reach(target)? else { return Ok(matches!(self, Self::Control { .. })) };
        Ok(match self {
            Self::Control { .. } | Self::DeleteHistory => true,
            Self::Rewire(rewiring) if rewiring.is_for_ended() => true,
            Self::Adjust(..) => root.runtime.waits.contains_key(&target.n),
            _ => root.runtime.instances.contains_key(&target.n),
        })
    }

    pub(super) fn apply(&self, tx: &mut Tx<'_>, id: Id) -> Decided<()> {
        match self {
            Self::Cancel { reason, skip } => {
                CancelInstance { instance: id, reason: reason.clone(), skip: *skip }.decide(tx)
            }
            &Self::Suspend(suspended) => SuspendInstance { instance: id, suspended }.decide(tx),
            Self::SetVariables(set) => SetVariables::of(id, set.clone()).decide(tx),
            Self::Message { name, variables } => {
                let (name, variables) = (name.clone(), variables.clone());
                match (SendMessage { name, variables, instance: Some(id), all: true, ..SendMessage::default() })
                    .decide(tx)
                {
                    Err(Stop::Fail(error)) if error.code == Code::NoSubscriber => Ok(()),
                    other => other.map(drop),
                }
            }
            Self::Adjust(of, change) => AdjustWork { of: *of, id, change: *change }.decide(tx),
            Self::Control { change, .. } => {
                ControlDefinition { definition: id.root, change: change.clone() }.decide(tx)
            }
            Self::DeleteHistory => super::history::DeleteHistory { instance: id }.decide(tx),
            Self::Rewire(rewiring) => rewiring.apply(tx, id),
        }
    }
}
