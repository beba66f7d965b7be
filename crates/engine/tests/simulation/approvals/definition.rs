//! The checker's own definitions and documents. Some definitions are unsound, and it is for Paraf to refuse those.

use fastrand::Rng;

use super::directory::*;
use crate::chance::*;

pub const ESCALATES_AFTER: i64 = 4;
pub const TIMES_OUT_AFTER: i64 = 3;
pub const EXPIRES_AFTER: i64 = 48;

/// What is approval-relevant in a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Paper {
    pub amount: Money,
    pub unit: Word,
    pub commodity: Word,
    /// Who maintains the vendor.
    pub keeper: Word,
    pub centres: Vec<Word>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub nodes: Vec<Node>,
    pub unattended: Unattended,
    pub bars_keeper: bool,
    pub delegation: Word,
    pub substitution: bool,
    pub expires: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unattended {
    Denied,
    Allowed,
    /// For each unit and day: how many, and how many euros.
    Capped(usize, i64),
}

/// A single step is one lane of one step, whose guard is the node's.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub key: String,
    pub guard: Option<Guard>,
    pub lanes: Vec<Vec<Step>>,
    pub on_approve: Target,
    pub on_reject: Target,
    pub on_timeout: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Node(usize),
    Approved,
    Rejected,
    Returned,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub key: String,
    pub guard: Option<Guard>,
    /// None for a service.
    pub rule: Option<Rule>,
    pub quorum: Option<Quorum>,
    /// Whether it rejects only once the quorum is out of reach.
    pub patient: bool,
    pub fallback: Option<Rule>,
    pub escalation: Option<Rule>,
    pub for_each: bool,
    pub barred_group: Option<Word>,
    pub direct: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    EurosAbove(i64),
    Buys(Word),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Role(Word),
    Group(Word),
    User(Word),
    Manager,
    Owner,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Quorum {
    Count(usize),
    Percent(i64),
    Weighted(i64, Vec<(Word, i64)>),
    All,
}

impl Paper {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            amount: Money::random(rng, &[50, 100, 400, 500, 501, 1000, 2000]),
            unit: pick(rng, &CENTRES),
            commodity: pick(rng, &COMMODITIES),
            keeper: pick(rng, &PEOPLE),
            centres: (0..rng.usize(1..4)).map(|_| pick(rng, &CENTRES)).collect(),
        }
    }
}

impl Definition {
    /// The keys of its steps begin with `prefix`.
    pub fn random(rng: &mut Rng, prefix: &str, unattended: Unattended) -> Self {
        let (count, guarded) = (rng.usize(1..4), if unattended == Unattended::Denied { 30 } else { 85 });
        let node = |number: usize| {
            let (key, any) = (format!("{prefix}{number}"), |rng: &mut Rng| Target::Node(rng.usize(..count)));
            let lane = |rng: &mut Rng, name| -> Vec<_> {
                (0..pick(rng, &[1, 1, 2])).map(|place| Step::random(rng, format!("{key}{name}{place}"), 25)).collect()
            };
            let lanes = match chance(rng, 25) {
                true => vec![lane(rng, 'a'), lane(rng, 'b')],
                false => vec![vec![Step::random(rng, key.clone(), 0)]],
            };
            let is_service = lanes.len() == 1 && lanes[0][0].rule.is_none();
            let next = if number + 1 == count { Target::Approved } else { Target::Node(number + 1) };
            let anywhere = |rng: &mut Rng| maybe(rng, 80, any).unwrap_or(Target::Approved);
            Node {
                guard: maybe(rng, guarded, Guard::random),
                on_approve: maybe(rng, 15, anywhere).unwrap_or(next),
                on_reject: maybe(rng, 40, anywhere).unwrap_or(Target::Rejected),
                on_timeout: maybe(rng, 60, anywhere).filter(|_| is_service),
                key,
                lanes,
            }
        };
        Self {
            nodes: (0..count).map(node).collect(),
            unattended,
            bars_keeper: chance(rng, 40),
            delegation: pick(rng, &["allow", "allow", "approved", "forbid"]),
            substitution: chance(rng, 75),
            expires: chance(rng, 20),
        }
    }
}

impl Step {
    fn random(rng: &mut Rng, key: String, guarded: u32) -> Self {
        let quorum = maybe(rng, 35, |rng| match rng.u32(..5) {
            0 | 1 => Quorum::Count(2),
            2 => Quorum::Percent(pick(rng, &[34, 50, 60])),
            3 => Quorum::Weighted(40, PEOPLE[5..].iter().map(|&voter| (voter, rng.i64(1..6))).collect()),
            _ => Quorum::All,
        });
        let rule = match quorum {
            Some(_) => Rule::of_many(rng),
            None => maybe(rng, 35, |rng| pick(rng, &[Rule::Manager, Rule::Owner])).unwrap_or_else(|| Rule::fixed(rng)),
        };
        Self {
            key,
            guard: maybe(rng, guarded, Guard::random),
            rule: chance(rng, 85).then_some(rule),
            patient: chance(rng, 50),
            fallback: maybe(rng, 40, Rule::fixed).filter(|_| !matches!(quorum, Some(Quorum::Weighted(..)))),
            escalation: maybe(rng, 35, Rule::fixed),
            for_each: quorum.is_none() && chance(rng, 30),
            barred_group: maybe(rng, 15, |rng| pick(rng, &GROUPS)),
            direct: quorum.is_none() && chance(rng, 20),
            quorum,
        }
    }
}

impl Guard {
    fn random(rng: &mut Rng) -> Self {
        pick(rng, &[Self::EurosAbove(100), Self::EurosAbove(400), Self::EurosAbove(500), Self::Buys("IT")])
    }

    pub fn holds(self, paper: &Paper, submitted: i64) -> bool {
        match self {
            Self::EurosAbove(euros) => paper.amount.worth(submitted) > euros * 10,
            Self::Buys(commodity) => paper.commodity == commodity,
        }
    }
}

impl Rule {
    fn of_many(rng: &mut Rng) -> Self {
        maybe(rng, 70, |rng| Self::Role(pick(rng, &ROLES))).unwrap_or_else(|| Self::Group(pick(rng, &GROUPS)))
    }

    fn fixed(rng: &mut Rng) -> Self {
        maybe(rng, 20, |rng| Self::User(pick(rng, &PEOPLE))).unwrap_or_else(|| Self::of_many(rng))
    }
}
