//! Reassigning one of the tasks that name a leaver, if it depends on them.

use super::Reassign;
use crate::approval::Panel;
use crate::{Command, Decided, Tx};

/// Does nothing, and replies false, where others may decide the task as it is.
pub struct HandOver(pub Reassign);

impl Command for HandOver {
    type Reply = bool;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<bool> {
        let Reassign { task, from, .. } = &self.0;
        if tx.is_case_task(*task)? {
            return tx.hand_over_case_task(&self.0);
        }
        tx.corrector(task.root.with(tx.seat(*task)?.0.n))?;
        let (request, _, seat) = tx.seat(*task)?;
        if request.open_seats().all(|(_, open)| open.task != task.n) {
            return Ok(false);
        }
        let panel = Panel::of(tx, *task)?;
        let depends = match panel.quorum() {
            Some(_) => from
                .iter()
                .any(|from| !seat.relieved.contains(from) && seat.standing().all(|vote| vote.holder() != from)),
            None => panel.deciders().iter().all(|decider| Some(decider) == from.as_ref()),
        };
        if depends { self.0.decide(tx).map(|_| true) } else { Ok(false) }
    }
}
