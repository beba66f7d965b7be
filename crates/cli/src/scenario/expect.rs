//! `expect`: compares a request with what a scenario says of it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use paraf_engine::approval::RequestView;
use paraf_engine::commands::RequestDetail;
use paraf_engine::{Caller, Id, Name};
use serde_json::{Value, json};

use super::comparison::Comparison;
use super::fields::Fields;
use super::world::World;

pub const KEYS: [&str; 7] = ["revision", "state", "route", "open", "decided", "blocked", "events"];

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

pub async fn check(world: &World<'_>, mut fields: Fields) -> Result<()> {
    fields.refuse_planned("expectation", &PLANNED_KEYS)?;
    let RequestDetail { request, deciders, .. } = world.request(fields.optional("revision")?).await?;
    let open = deciders.into_iter().map(|(step, users)| (step, users.into_iter().collect())).collect();

    let mut comparison = Comparison::new(fields);
    comparison.exactly("state", request.state.name().to_owned())?;
    comparison.exactly("route", request.submission.route.clone())?;
    in_any_order(&mut comparison, "open", open)?;
    in_any_order(&mut comparison, "decided", decided(&request))?;
    comparison.exactly("blocked", request.block.as_ref().map(|block| block.code.to_string()))?;
    if let Some(expected) = comparison.fields.optional::<BTreeMap<String, usize>>("events")? {
        ensure!(!expected.is_empty(), "`events` names no type, so it checks nothing");
        let found = count_events(world, request.id, expected.keys()).await?;
        comparison.add("events", expected, found);
    }
    comparison.finish("state")
}

fn in_any_order(comparison: &mut Comparison, key: &'static str, mut found: UsersByStep) -> Result<()> {
    if let Some(mut expected) = comparison.fields.optional::<UsersByStep>(key)? {
        expected.values_mut().chain(found.values_mut()).for_each(|users| users.sort());
        comparison.add(key, expected, found);
    }
    Ok(())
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
