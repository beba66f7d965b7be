//! A directory of 10,000 people: legal entities with a finance team, and cost centres with a manager and staff.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use super::callers::{for_all, text};
use super::paraf::{Paraf, admin};

const ENTITIES: u64 = 20;
const CENTRES_OF_ENTITY: u64 = 20;
/// With the manager.
const PEOPLE_OF_CENTRE: u64 = 24;
/// Those of a centre's staff who sign in and submit.
const BUYERS_OF_CENTRE: u64 = 3;
const FINANCE_OF_ENTITY: u64 = 20;
/// The first of a finance team have the higher limit.
const DIRECTORS_OF_ENTITY: u64 = 4;
const USUAL_LIMIT: u64 = 50_000;
const DIRECTORS_LIMIT: u64 = 500_000;

pub struct Organisation {
    entities: u64,
    /// The `Authorization` header of each who signs in.
    tokens: HashMap<String, String>,
}

/// Those who take part in one order.
pub struct Parties {
    pub centre: String,
    pub buyer: String,
    pub manager: String,
    pub finance: String,
    /// A colleague of `finance`, whom the separation rule keeps out.
    pub vendor_maintainer: String,
}

impl Organisation {
    /// Merges the directory, and issues a token to every manager, buyer and finance approver.
    pub fn found(paraf: &Paraf, shrink: u64) -> Result<Self> {
        let (began, entities) = (Instant::now(), ENTITIES.div_ceil(shrink));
        let mut organisation = Self { entities, tokens: HashMap::new() };
        let directory = organisation.directory().to_string();
        paraf.client().send("PATCH", "/api/v1/directory", "application/json", directory.as_bytes()).ok();

        let of_centre = |centre| (0..=BUYERS_OF_CENTRE).map(move |place| employee(centre, place));
        let of_entity = |entity| (0..FINANCE_OF_ENTITY).map(move |place| approver(entity, place));
        let users = (0..organisation.centres()).flat_map(of_centre).chain((0..entities).flat_map(of_entity));
        let (users, tokens) = (users.collect::<Vec<_>>(), Mutex::new(HashMap::new()));
        for_all(&paraf.server, 0..users.len() as u64, |caller, number| {
            let user = &users[number as usize];
            let issued = caller.post(admin(), &format!("/api/v1/users/{user}/tokens"), r#"{"label":"Benchmark"}"#)?;
            let header = format!("Bearer {}", text(&issued, "secret")?);
            tokens.lock().expect("no client panics").insert(user.clone(), header);
            Ok(())
        })?;
        organisation.tokens = tokens.into_inner()?;
        eprintln!("{} users and {} tokens in {:.1?}", organisation.users(), users.len(), began.elapsed());
        Ok(organisation)
    }

    pub fn users(&self) -> u64 {
        self.centres() * PEOPLE_OF_CENTRE + self.entities * FINANCE_OF_ENTITY
    }

    pub fn signed_in(&self) -> usize {
        self.tokens.len()
    }

    pub fn token(&self, user: &str) -> Option<&str> {
        self.tokens.get(user).map(String::as_str)
    }

    /// `choice` is any number. The finance approver's limit covers the amount.
    pub fn parties(&self, choice: u64, euros: u64) -> Parties {
        let (centre, rest) = (choice % self.centres(), choice / self.centres());
        let entity = centre / CENTRES_OF_ENTITY;
        let place = rest % if euros < USUAL_LIMIT { FINANCE_OF_ENTITY } else { DIRECTORS_OF_ENTITY };
        Parties {
            centre: unit(centre),
            buyer: employee(centre, 1 + rest % BUYERS_OF_CENTRE),
            manager: employee(centre, 0),
            finance: approver(entity, place),
            vendor_maintainer: approver(entity, (place + 1) % FINANCE_OF_ENTITY),
        }
    }

    fn centres(&self) -> u64 {
        self.entities * CENTRES_OF_ENTITY
    }

    fn directory(&self) -> Value {
        let (mut units, mut users) = (Vec::new(), Vec::new());
        let person = |id: String, manager: Option<String>, group: &str, role: Value| {
            let (name, email) = (format!("Person {id}"), format!("{id}@example.com"));
            json!({ "id": id, "name": name, "email": email, "manager": manager, "groups": [group], "roles": [role] })
        };
        for entity in 0..self.entities {
            let parent = format!("LE-{entity}");
            units.push(json!({ "id": parent, "kind": "legalEntity" }));
            users.extend((0..FINANCE_OF_ENTITY).map(|place| {
                let limit = if place < DIRECTORS_OF_ENTITY { DIRECTORS_LIMIT } else { USUAL_LIMIT };
                let role = json!({ "role": "finance", "scope": parent, "limit": format!("{limit} EUR") });
                person(approver(entity, place), None, "finance", role)
            }));
            for centre in (0..CENTRES_OF_ENTITY).map(|place| entity * CENTRES_OF_ENTITY + place) {
                let (id, manager) = (unit(centre), employee(centre, 0));
                units.push(json!({ "id": id, "kind": "costCenter", "parent": parent, "owner": manager }));
                users.extend((0..PEOPLE_OF_CENTRE).map(|place| {
                    let manager = if place == 0 { approver(entity, 0) } else { manager.clone() };
                    person(employee(centre, place), Some(manager), &id, json!({ "role": "requester", "scope": id }))
                }));
            }
        }
        json!({ "units": units, "users": users })
    }
}

fn unit(centre: u64) -> String {
    format!("CC-{centre}")
}

/// The first is the centre's manager.
fn employee(centre: u64, place: u64) -> String {
    format!("staff-{centre}-{place}")
}

fn approver(entity: u64, place: u64) -> String {
    format!("finance-{entity}-{place}")
}
