//! A timer that leads around an outstanding approval fires at the model's time, and no operator makes that sooner.

use paraf_expr::{Name, Time};

use super::gates::refusal;
use crate::process::{At, Job, Run, Wait, Work};
use crate::{Decided, Id, RootId, Stop};

/// Such a timer.
pub(super) struct WayOut {
    n: u32,
    event: Name,
    due: Time,
    refusal: Stop,
}

impl<'a> Run<'_, 'a> {
    pub fn require_no_sooner(&self, job: Id, wait: &Wait, at: Time) -> Decided<()> {
        if self.tx.access.is_system() || wait.job().is_none_or(|job| at >= job.due) || !self.is_guarded(job.root)? {
            return Ok(());
        }
        self.tx.open_all_shelves(job.root)?;
        self.way_out(job, wait)?.map_or(Ok(()), |way| Err(way.refusal))
    }

    /// All shelves of the root must be at hand.
    pub(super) fn ways_out(&self, root: RootId) -> Decided<Vec<WayOut>> {
        if !self.is_guarded(root)? {
            return Ok(Vec::new());
        }
        let waits = self.runtime(root).waits.iter();
        waits.filter_map(|(&n, wait)| self.way_out(root.with(n), wait).transpose()).collect()
    }

    /// One that was armed anew is held against the earlier one of its event, or else against the last of them all.
    pub(super) fn require_none_sooner(&self, root: RootId, earlier: &[WayOut]) -> Decided<()> {
        for new in self.ways_out(root)?.into_iter().filter(|new| earlier.iter().all(|old| old.n != new.n)) {
            let same = earlier.iter().filter(|old| old.event == new.event).map(|old| old.due).min();
            if same.or(earlier.iter().map(|old| old.due).max()).is_some_and(|due| new.due < due) {
                return Err(new.refusal);
            }
        }
        Ok(())
    }

    fn is_guarded(&self, root: RootId) -> Decided<bool> {
        Ok(self.tx.catalog(&self.tx.root(root).tenant)?.has_approvals())
    }

    fn way_out(&self, id: Id, wait: &Wait) -> Decided<Option<WayOut>> {
        let (Some(Job { work: Work::Timer(_), due, .. }), Some(token)) = (wait.job(), wait.token) else {
            return Ok(None);
        };
        let (runtime, owner) = (self.runtime(id.root), self.at(id.root.with(token))?);
        let is_instance = runtime.instances.contains_key(&token);
        // Ending a called instance moves its caller on too.
        let mut places: Vec<(At<'a>, bool)> = vec![(owner.to(owner.definition.node(&wait.node)?), true)];
        for call in runtime.callers(token) {
            places.push((self.at(id.root.with(call))?, false));
        }
        for (place, is_own) in places {
            let Some((instance, _)) = runtime.instance_of(place.id.n) else { continue };
            for gate in self.outstanding(self.at(id.root.with(instance))?)? {
                let is_past = gate.is_behind(place.node) && !gate.is_ahead_of(place.node);
                let interrupts = is_own && (is_instance || gate.encloses_or_is(owner.node));
                if interrupts || !is_past && gate.node.id != place.node.id && gate.is_avoidable(place.node) {
                    let refusal = refusal(gate.node, &format!("the timer '{}' leads around it", wait.node));
                    return Ok(Some(WayOut { n: id.n, event: wait.node.clone(), due: *due, refusal }));
                }
            }
        }
        Ok(None)
    }
}
