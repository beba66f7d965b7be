//! Counting the votes on a seat.

use paraf_expr::Name;
use paraf_model::Verdict;
use paraf_model::approval::{Rejection, Threshold, event};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::Panel;
use crate::catalog::User;

/// One of those whose votes a share, or `all`, is taken of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voter {
    pub user: Name,
    pub weight: Decimal,
}

/// In votes, or in weights where the quorum has them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub needed: Decimal,
    pub approved: Decimal,
    pub rejected: Decimal,
    pub abstained: Decimal,
    /// Of those who could still vote.
    pub outstanding: Decimal,
}

impl Tally {
    pub fn is_reachable(&self) -> bool {
        self.approved + self.outstanding >= self.needed
    }
}

impl Panel<'_> {
    /// The weights, or else all who are eligible, also while they are away. It is fixed once it has anybody in it.
    pub(super) fn convene_electorate(&self) -> Vec<Voter> {
        match self.quorum().map(|quorum| &quorum.threshold) {
            None | Some(Threshold::Count(_)) => Vec::new(),
            Some(Threshold::Share { weights, .. }) if !weights.is_empty() => {
                weights.iter().cloned().map(|(user, weight)| Voter { user, weight }).collect()
            }
            Some(_) => {
                let holders = self.holders().into_iter().filter(|holder| self.holds_authority(holder));
                holders.map(|holder| Voter { user: holder.id.clone(), weight: Decimal::ONE }).collect()
            }
        }
    }

    /// Whether only the electorate votes. Toward a count or a plain share, anybody who becomes eligible later does too.
    pub(crate) fn has_closed_electorate(&self) -> bool {
        self.quorum().is_some_and(|quorum| match &quorum.threshold {
            Threshold::Count(_) => false,
            Threshold::Share { weights, .. } => !weights.is_empty(),
            Threshold::All => true,
        })
    }

    /// None without a quorum.
    pub(crate) fn tally(&self) -> Option<Tally> {
        self.tally_awaiting(|holder| self.actors_for(holder).next().is_some())
    }

    fn tally_awaiting(&self, may_vote: impl Fn(&User) -> bool) -> Option<Tally> {
        let total: Decimal = self.electorate.iter().map(|voter| voter.weight).sum();
        let needed = match &self.quorum()?.threshold {
            Threshold::Count(count) => Decimal::from(*count),
            Threshold::Share { fraction, .. } => (fraction * total).normalize(),
            Threshold::All => total,
        };
        let weights: std::collections::BTreeMap<_, _> =
            self.electorate.iter().map(|voter| (&voter.user, voter.weight)).collect();
        let weight = |user: &Name| weights.get(user).copied().unwrap_or(Decimal::ONE);
        let cast = |verdict| {
            self.seat.standing().filter(|vote| vote.verdict == verdict).map(|vote| weight(vote.holder())).sum()
        };
        let voters = self.holders().into_iter().filter(|holder| may_vote(holder));
        Some(Tally {
            needed,
            approved: cast(Verdict::Approve),
            rejected: cast(Verdict::Reject),
            abstained: cast(Verdict::Abstain),
            outstanding: voters.map(|holder| weight(&holder.id)).sum(),
        })
    }

    /// The event that settles the seat now that this verdict has been recorded, if any does, and the final tally.
    pub(crate) fn settled_by(&self, verdict: Verdict) -> Option<(&'static str, Option<Tally>)> {
        // Somebody who is away will be back, so a rejection does not end a vote that they could still carry.
        let tally = self.tally_awaiting(|holder| self.holds_authority(holder));
        let patient = self.quorum().is_some_and(|quorum| quorum.reject == Rejection::WhenUnreachable);
        let outcome = match verdict {
            Verdict::Approve if tally.as_ref().is_none_or(|tally| tally.approved >= tally.needed) => event::APPROVE,
            Verdict::Reject if !patient || tally.as_ref().is_none_or(|tally| !tally.is_reachable()) => event::REJECT,
            Verdict::RequestChange => event::REQUEST_CHANGE,
            _ => return None,
        };
        Some((outcome, tally))
    }
}
