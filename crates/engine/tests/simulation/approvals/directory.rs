//! The checker's own directory. Time is counted in hours from midnight of the first day.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::written::without_nulls;
use crate::chance::*;

pub type Word = &'static str;

/// A manager comes later in this list than those whom they manage.
pub const PEOPLE: [Word; 12] = ["p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7", "p8", "p9", "p10", "p11"];
pub const REQUESTERS: [Word; 3] = ["p0", "p1", "p2"];
pub const OPERATORS: [Word; 3] = ["p2", "p3", "p4"];
/// A service account that has every role and group, and must never decide.
pub const ROBOT: Word = "robot";
pub const ROLES: [Word; 3] = ["finance", "legal", "director"];
pub const GROUPS: [Word; 2] = ["red", "blue"];
/// Each lies in the region that its first letter names.
pub const CENTRES: [Word; 3] = ["N1", "N2", "S1"];
pub const COMMODITIES: [Word; 2] = ["IT", "FOOD"];
const SCOPES: [Word; 4] = ["N", "N", "S", "N1"];
const DOLLAR_FALLS_ON: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Money(pub i64, pub Word);

#[derive(Clone, Debug)]
pub struct Bounds {
    pub scope: Option<Word>,
    pub limit: Option<Money>,
    pub commodity: Option<Word>,
}

#[derive(Clone, Debug)]
pub struct Person {
    pub active: bool,
    pub manager: Option<Word>,
    pub groups: Vec<Word>,
    pub roles: Vec<(Word, Bounds)>,
    /// The first and last day, and the substitute.
    pub away: Option<(i64, i64, Option<Word>)>,
}

#[derive(Debug)]
pub struct Delegation {
    pub id: String,
    pub holder: Word,
    pub to: Word,
    pub hours: std::ops::Range<i64>,
    pub bounds: Bounds,
    pub only_to_reject: bool,
    pub approved: bool,
}

#[derive(Debug, Default)]
pub struct Directory {
    pub now: i64,
    pub people: BTreeMap<Word, Person>,
    pub owners: BTreeMap<Word, Word>,
    pub delegations: Vec<Delegation>,
}

fn date(day: i64) -> String {
    (jiff::civil::date(2030, 1, 7) + jiff::Span::new().days(day)).to_string()
}

impl Money {
    pub fn random(rng: &mut Rng, amounts: &[i64]) -> Self {
        Self(pick(rng, amounts), pick(rng, &["EUR", "USD"]))
    }

    /// In tenths of a euro.
    pub fn worth(self, hour: i64) -> i64 {
        match self.1 {
            "EUR" => self.0 * 10,
            _ if hour / 24 < DOLLAR_FALLS_ON => self.0 * 8,
            _ => self.0 * 5,
        }
    }

    pub fn text(self) -> String {
        format!("{} {}", self.0, self.1)
    }
}

impl Bounds {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            scope: maybe(rng, 30, |rng| pick(rng, &SCOPES)),
            limit: maybe(rng, 40, |rng| Money::random(rng, &[400, 500, 1000, 5000])),
            commodity: maybe(rng, 15, |rng| pick(rng, &COMMODITIES)),
        }
    }

    pub fn cover(&self, unit: &str, commodity: Word, amount: Money, submitted: i64) -> bool {
        self.scope.is_none_or(|scope| unit.starts_with(scope))
            && self.commodity.is_none_or(|own| own == commodity)
            && self.limit.is_none_or(|limit| amount.worth(submitted) <= limit.worth(submitted))
    }
}

impl Person {
    pub fn random(rng: &mut Rng, id: Word, today: i64) -> Self {
        let above = &PEOPLE[PEOPLE.iter().position(|&known| known == id).unwrap() + 1..];
        let away = |rng: &mut Rng| {
            let (from, substitute) = (today + rng.i64(0..2), pick(rng, &PEOPLE));
            (from, from + rng.i64(0..3), (substitute != id && chance(rng, 75)).then_some(substitute))
        };
        Self {
            active: chance(rng, 92),
            manager: (!above.is_empty()).then(|| pick(rng, above)),
            groups: GROUPS.into_iter().filter(|_| chance(rng, 35)).collect(),
            roles: ROLES.into_iter().filter_map(|role| maybe(rng, 50, |rng| (role, Bounds::random(rng)))).collect(),
            away: maybe(rng, 25, away),
        }
    }

    pub fn json(&self, id: Word) -> Value {
        let grant = |(role, bounds): &(Word, Bounds)| {
            let limit = bounds.limit.map(Money::text);
            without_nulls(json!({ "role": role, "scope": bounds.scope, "limit": limit, "commodity": bounds.commodity }))
        };
        let duties = [("requester", REQUESTERS), ("operator", OPERATORS)];
        let duties =
            duties.iter().filter(|(_, holders)| holders.contains(&id)).map(|(role, _)| json!({ "role": role }));
        let roles: Vec<_> = self.roles.iter().map(grant).chain(duties).collect();
        let absent = self.away.map(|(from, to, by)| json!({ "from": date(from), "until": date(to), "substitute": by }));
        json!({
            "id": id, "active": self.active, "manager": self.manager, "groups": self.groups, "roles": roles,
            "absent": absent,
        })
    }
}

impl Directory {
    pub fn random(rng: &mut Rng, now: i64) -> Self {
        let people = PEOPLE.map(|id| (id, Person::random(rng, id, now / 24))).into();
        Self { now, people, owners: CENTRES.map(|unit| (unit, pick(rng, &PEOPLE))).into(), delegations: Vec::new() }
    }

    pub fn json(&self) -> Value {
        let roles: Vec<_> = ROLES.iter().chain(&["executor"]).map(|role| json!({ "role": role })).collect();
        let programs = [
            json!({ "id": "admin", "kind": "service", "roles": [{ "role": "admin" }] }),
            json!({ "id": ROBOT, "kind": "service", "roles": roles, "groups": GROUPS }),
        ];
        let users: Vec<_> = self.people.iter().map(|(id, person)| person.json(id)).chain(programs).collect();
        let centres = self.owners.iter().map(|(id, owner)| json!({ "id": id, "parent": id[..1], "owner": owner }));
        let units: Vec<_> = centres.chain([json!({ "id": "N" }), json!({ "id": "S" })]).collect();
        let rates = [("0.8", 0), ("0.5", DOLLAR_FALLS_ON)]
            .map(|(rate, day)| json!({ "from": "USD", "to": "EUR", "rate": rate, "since": date(day) }));
        json!({ "users": users, "units": units, "rates": rates })
    }

    /// While somebody is away, their substitute if they have one.
    pub fn absence(&self, id: Word) -> Option<Option<Word>> {
        let (from, until, substitute) = self.people[id].away?;
        (from..=until).contains(&(self.now / 24)).then_some(substitute)
    }
}
