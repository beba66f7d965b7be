//! `expect`: compares a request with what a scenario says of it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use paraf_engine::approval::RequestView;
use paraf_engine::commands::RequestDetail;
use paraf_engine::{Caller, Id, Name};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fields::{Fields, show};
use super::world::World;

/// Parts of the scenario format that the engine cannot do yet.
const PLANNED_KEYS: [&str; 2] = ["due", "cases"];

/// What a request's trail can hold. A misspelt type would otherwise count as 0 and pass.
const EVENT_TYPES: [&str; 15] = [
    "request.submitted",
    "request.approved",
    "request.rejected",
    "request.changes_requested",
    "request.cancelled",
    "request.superseded",
    "request.blocked",
    "request.unblocked",
    "task.opened",
    "task.candidates_changed",
    "task.claimed",
    "task.released",
    "decision.recorded",
    "decision.refused",
    "decision.voided",
];

/// The engine never writes these yet, so their count is 0.
const PLANNED_EVENT_TYPES: [&str; 6] =
    ["task.reminded", "task.overdue", "task.escalated", "task.reassigned", "execution.begun", "correction.applied"];

/// Steps, each with its users.
type UsersByStep = BTreeMap<Name, Vec<Name>>;

pub async fn check(world: &World<'_>, expectation: &Value) -> Result<()> {
    let mut fields = Fields::of(expectation)?;
    fields.refuse_planned("expectation", &PLANNED_KEYS)?;
    let RequestDetail { request, deciders, .. } = world.request(fields.optional("revision")?).await?;
    let open = deciders.into_iter().map(|(step, users)| (step, users.into_iter().collect())).collect();

    let mut comparison = Comparison { fields, compared: 0, differences: Vec::new() };
    comparison.exactly("state", request.state.name().to_owned())?;
    comparison.exactly("route", request.submission.route.clone())?;
    comparison.in_any_order("open", open)?;
    comparison.in_any_order("decided", decided(&request))?;
    comparison.exactly("blocked", request.block.as_ref().map(|block| block.code.to_string()))?;
    if let Some(expected) = comparison.fields.optional::<BTreeMap<String, usize>>("events")? {
        ensure!(!expected.is_empty(), "`events` names no type, so it checks nothing");
        let found = count_events(world, request.id, expected.keys()).await?;
        comparison.add("events", expected, found);
    }
    comparison.finish()
}

struct Comparison {
    fields: Fields,
    compared: usize,
    differences: Vec<String>,
}

impl Comparison {
    fn exactly<T: PartialEq + Serialize + DeserializeOwned>(&mut self, key: &'static str, found: T) -> Result<()> {
        if let Some(expected) = self.fields.optional(key)? {
            self.add(key, expected, found);
        }
        Ok(())
    }

    fn in_any_order(&mut self, key: &'static str, mut found: UsersByStep) -> Result<()> {
        if let Some(mut expected) = self.fields.optional::<UsersByStep>(key)? {
            expected.values_mut().chain(found.values_mut()).for_each(|users| users.sort());
            self.add(key, expected, found);
        }
        Ok(())
    }

    fn add<T: PartialEq + Serialize>(&mut self, key: &str, expected: T, found: T) {
        self.compared += 1;
        if expected != found {
            let (expected, found) = (show(&json!(expected)), show(&json!(found)));
            self.differences.push(format!("expected {key}: {expected}\nfound    {key}: {found}"));
        }
    }

    fn finish(self) -> Result<()> {
        self.fields.finish()?;
        ensure!(self.compared > 0, "this `expect` checks nothing; give it a key such as `state`");
        ensure!(self.differences.is_empty(), "{}", self.differences.join("\n"));
        Ok(())
    }
}

/// The decisions that still stand.
fn decided(request: &RequestView) -> UsersByStep {
    let mut decided = UsersByStep::new();
    for step in request.steps.iter().map(|view| &view.step) {
        if let Some(decision) = step.decision.as_ref().filter(|decision| decision.stands) {
            decided.entry(step.key.clone()).or_default().push(decision.by.clone());
        }
    }
    decided
}

/// The trail is the whole document's, and only this request's events count.
async fn count_events(
    world: &World<'_>,
    request: Id,
    types: impl Iterator<Item = &String>,
) -> Result<BTreeMap<String, usize>> {
    let trail = world.engine.document_trail(&Caller::System, request, 0, u32::MAX.into()).await?;
    let own = trail.iter().flat_map(|link| &link.entry.events).filter(|audited| audited.request == Some(request));
    let events: Vec<Value> = own.map(|audited| json!(audited.event)).collect();
    let count = |kind: &String| {
        let known = EVENT_TYPES.iter().chain(&PLANNED_EVENT_TYPES).any(|known| known == kind);
        ensure!(known, "unknown event type `{kind}`; the types are {}", EVENT_TYPES.join(", "));
        Ok((kind.clone(), events.iter().filter(|event| event["type"] == *kind).count()))
    };
    types.map(count).collect()
}
