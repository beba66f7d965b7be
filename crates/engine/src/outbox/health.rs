//! Tells a receiver that fails from one that only objects to some events.

use std::collections::BTreeSet;

use paraf_expr::Name;
use paraf_kernel::RootId;

use super::{Delivery, Fate};

/// A receiver that takes no event of so many subjects in a row is failing, whatever it answers.
const SUSPICIOUS: usize = 3;
const LONGEST_REASON: usize = 500;

/// What one round has shown.
#[derive(Default)]
pub(super) struct Tally {
    /// Whether the receiver has taken anything.
    pub works: bool,
    /// Why events that are not parked have to wait.
    pub down: Option<Name>,
    setbacks: Vec<(RootId, Name)>,
}

/// The subjects that have failed since the receiver last took anything.
#[derive(Default)]
pub(super) struct Streak(BTreeSet<RootId>);

impl Tally {
    /// An event that has failed before says little about the receiver by failing again.
    pub fn count(&mut self, delivery: &Delivery, fate: &Fate, earlier_attempts: u32) {
        match (fate, earlier_attempts) {
            (Fate::Delivered | Fate::Refused { in_part: true, .. }, _) => self.works = true,
            // The second attempt tells of a receiver that went down in the middle of a round.
            (Fate::Refused { reason, .. }, 0) | (Fate::Down(reason), 0 | 1) => {
                self.setbacks.push((delivery.event.root, storable(reason)));
            }
            _ => {}
        }
    }
}

impl Streak {
    /// Gives the failure, if this round is a reason to back off.
    pub fn judge(&mut self, Tally { works, down, mut setbacks }: Tally) -> Option<Name> {
        if works {
            self.0.clear();
            return None;
        }
        for (root, _) in &setbacks {
            if self.0.len() < SUSPICIOUS {
                self.0.insert(*root);
            }
        }
        down.or(setbacks.pop().filter(|_| self.0.len() == SUSPICIOUS).map(|(_, reason)| reason))
    }
}

/// Reasons quote other servers.
pub(super) fn storable(reason: &str) -> Name {
    reason.chars().take(LONGEST_REASON).map(|it| if it.is_control() { ' ' } else { it }).collect()
}
