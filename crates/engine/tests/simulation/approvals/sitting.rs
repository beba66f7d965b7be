//! The checker's account of one opening of a step: who may decide it, and when it has enough approvals.

use std::collections::BTreeSet;

use super::definition::*;
use super::directory::*;
use super::ledger::Ledger;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Say {
    Approve,
    Reject,
    Change,
    Abstain,
    Timeout,
}

#[derive(Clone, Debug)]
pub struct Vote {
    pub actor: Word,
    pub holder: Word,
    pub say: Say,
    pub on: Paper,
}

#[derive(Clone, Debug, Default)]
pub struct Chair {
    /// The cost centre that it signs for.
    pub centre: Option<Word>,
    pub of_signer: bool,
    pub appointed: Vec<Word>,
    pub relieved: Vec<Word>,
    pub reassigners: Vec<Word>,
    /// Once all of it has been reassigned, whether the step had escalated by then.
    pub reassigned: Option<bool>,
    pub votes: Vec<Vote>,
}

#[derive(Clone, Debug)]
pub struct Sitting {
    pub step: Step,
    /// A service has one too.
    pub chairs: Vec<Chair>,
    pub voters: Vec<(Word, i64)>,
    pub fell_back: bool,
    pub hours: i64,
    pub paused: bool,
    pub escalated: bool,
    pub ended: Option<Say>,
}

/// A chair as the directory stands.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub directory: &'a Directory,
    pub ledger: &'a Ledger,
    pub sitting: &'a Sitting,
    pub chair: usize,
}

impl Sitting {
    pub fn open(step: &Step, paper: &Paper) -> Self {
        let centres: BTreeSet<_> = match step.for_each && step.rule.is_some() {
            true => paper.centres.iter().copied().map(Some).collect(),
            false => [None].into(),
        };
        Self {
            chairs: centres.into_iter().map(|centre| Chair { centre, ..Chair::default() }).collect(),
            voters: if let Some(Quorum::Weighted(_, weights)) = &step.quorum { weights.clone() } else { Vec::new() },
            step: step.clone(),
            fell_back: false,
            hours: 0,
            paused: false,
            escalated: false,
            ended: None,
        }
    }

    pub fn quorum(&self, chair: usize) -> Option<&Quorum> {
        self.step.quorum.as_ref().filter(|_| chair == 0 && self.step.rule.is_some())
    }

    pub fn is_satisfied(&self, chair: usize) -> bool {
        let approvals = self.chairs[chair].votes.iter().filter(|vote| vote.say == Say::Approve);
        let ayes: BTreeSet<_> = approvals.map(|vote| vote.holder).collect();
        let total: i64 = self.voters.iter().map(|(_, weight)| weight).sum();
        let weight: i64 = self.voters.iter().filter(|(id, _)| ayes.contains(id)).map(|(_, weight)| weight).sum();
        !ayes.is_empty()
            && match self.quorum(chair) {
                None => true,
                Some(Quorum::Count(count)) => ayes.len() >= *count,
                Some(Quorum::Percent(share)) => ayes.len() as i64 * 100 >= share * total,
                Some(Quorum::Weighted(share, _)) => weight * 100 >= share * total,
                Some(Quorum::All) => weight == total,
            }
    }

    pub fn votes(&self) -> impl Iterator<Item = &Vote> {
        self.chairs.iter().flat_map(|chair| &chair.votes)
    }
}

impl Bench<'_> {
    /// Without a `say`, whether they may do anything at all.
    pub fn admits(self, actor: Word, holder: Word, say: Option<Say>) -> bool {
        self.admits_with(self.falls_back(), actor, holder, say)
    }

    pub fn falls_back(self) -> bool {
        let (chair, voting) = (self.own(), self.sitting.quorum(self.chair).is_some());
        let under_way = voting && !(chair.votes.is_empty() && self.sitting.voters.is_empty());
        let anybody = || PEOPLE.iter().any(|actor| PEOPLE.iter().any(|of| self.admits_with(false, actor, of, None)));
        under_way && self.sitting.fell_back
            || chair.appointed.is_empty() && (!voting || chair.votes.is_empty()) && !anybody()
    }

    /// All who could decide in their own name if they were here.
    pub fn eligible(self) -> Vec<Word> {
        let fallback = self.falls_back();
        PEOPLE.into_iter().filter(|id| self.has_authority(fallback, id) && self.is_free(id)).collect()
    }

    fn own(&self) -> &Chair {
        &self.sitting.chairs[self.chair]
    }

    fn admits_with(self, fallback: bool, actor: Word, holder: Word, say: Option<Say>) -> bool {
        [actor, holder].iter().all(|id| PEOPLE.contains(id) && self.is_free(id))
            && self.directory.absence(actor).is_none()
            && (actor == holder || self.stands_in(actor, holder, say))
            && self.has_authority(fallback, holder)
    }

    fn is_free(self, id: Word) -> bool {
        let decided = self.ledger.votes().any(|vote| vote.actor == id || vote.holder == id);
        self.directory.people[id].active && !decided && !self.ledger.keeps_out(self.directory, &self.sitting.step, id)
    }

    fn stands_in(self, actor: Word, holder: Word, say: Option<Say>) -> bool {
        let definition = &self.ledger.definition;
        let delegated = self.directory.delegations.iter().any(|given| {
            (given.holder, given.to) == (holder, actor)
                && given.hours.contains(&self.directory.now)
                && self.is_within(&given.bounds)
                && (!given.only_to_reject || say.is_none_or(|say| say == Say::Reject))
                && (definition.delegation == "allow" || definition.delegation == "approved" && given.approved)
        });
        let took_it = self.own().reassigners.contains(&actor) && self.own().appointed.contains(&holder);
        !took_it && (delegated || definition.substitution && self.directory.absence(holder) == Some(Some(actor)))
    }

    fn has_authority(self, fallback: bool, id: Word) -> bool {
        let (sitting, step, chair) = (self.sitting, &self.sitting.step, self.own());
        let mut others = sitting.chairs.iter().enumerate().filter(|(number, _)| *number != self.chair);
        let closed = matches!(sitting.quorum(self.chair), Some(Quorum::All | Quorum::Weighted(..)));
        if chair.relieved.contains(&id)
            || others.any(|(_, other)| other.of_signer && other.appointed.contains(&id))
            || closed && !sitting.voters.is_empty() && sitting.voters.iter().all(|(voter, _)| *voter != id)
        {
            return false;
        }
        if chair.of_signer {
            return chair.appointed.contains(&id);
        }
        let meets = |rule: Option<Rule>| rule.is_some_and(|rule| self.meets(rule, id));
        let role = if let Some(Rule::Role(role)) = step.rule { Some(role) } else { None };
        let has_role = self.directory.people[id].roles.iter().any(|(own, _)| Some(*own) == role);
        // Being named by an escalation lifts no bound of a role that one has.
        let escalated = sitting.escalated
            && chair.reassigned != Some(true)
            && meets(step.escalation)
            && (matches!(step.escalation, Some(Rule::Role(_))) || !has_role || meets(step.rule));
        chair.reassigned.is_none() && meets(step.rule)
            || fallback && meets(step.fallback)
            || escalated
            || chair.appointed.contains(&id) && (role.is_none() || meets(step.rule))
    }

    fn meets(self, rule: Rule, id: Word) -> bool {
        let people = &self.directory.people;
        match rule {
            Rule::Role(role) => people[id].roles.iter().any(|(own, bounds)| *own == role && self.is_within(bounds)),
            Rule::Group(group) => people[id].groups.contains(&group),
            Rule::User(user) => user == id,
            Rule::Manager => people[self.ledger.requester].manager == Some(id),
            Rule::Owner => self.directory.owners[self.unit()] == id,
        }
    }

    fn unit(self) -> Word {
        self.own().centre.unwrap_or(self.ledger.paper.unit)
    }

    fn is_within(self, bounds: &Bounds) -> bool {
        bounds.cover(self.unit(), self.ledger.paper.commodity, self.ledger.paper.amount, self.ledger.submitted)
    }
}
