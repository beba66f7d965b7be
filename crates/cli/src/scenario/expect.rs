//! `expect`: compares a request with what a scenario says of it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use paraf_engine::approval::{RequestView, SeatKind, StepView};
use paraf_engine::commands::RequestDetail;
use paraf_engine::model::timer;
use paraf_engine::{Caller, Id, Name};
use serde_json::{Value, json};

use super::comparison::Comparison;
use super::fields::Fields;
use super::world::World;

pub const KEYS: [&str; 9] = ["revision", "state", "route", "open", "due", "decided", "blocked", "cases", "events"];

/// What a request's trail can hold. A misspelt type would otherwise count as 0 and pass.
#[rustfmt::skip]
const EVENT_TYPES: [&str; 51] = [
    "request.submitted", "request.carried_over", "request.approved", "request.rejected", "request.changes_requested",
    "request.cancelled", "request.expired", "request.superseded", "request.reopened", "request.moved",
    "request.cap_reached", "request.blocked", "request.unblocked", "step.closed", "task.opened",
    "task.candidates_changed", "task.quorum_convened", "task.claimed", "task.released", "task.reassigned",
    "task.reminded", "task.overdue", "task.escalated", "task.asked", "task.answered", "task.sent_back",
    "task.signer_added", "task.settled", "service.answered", "decision.recorded", "decision.refused",
    "decision.voided", "decision.taken_back", "correction.proposed", "correction.declined", "correction.applied",
    "case.opened", "case.resolved", "case.reopened", "request.executed", "request.unknown", "request.released",
    "execution.begun", "execution.refused", "execution.document_changed", "execution.extended", "execution.lapsed",
    "execution.reported", "execution.deferred", "execution.called_off", "case.carried_over",
];

/// Steps, each with its users.
type UsersByStep = BTreeMap<Name, Vec<Name>>;

pub async fn check(world: &World<'_>, mut fields: Fields) -> Result<()> {
    let RequestDetail { request, deciders, .. } = world.request(fields.optional("revision")?).await?;
    let approvals = request.steps.iter().filter(|step| step.open && step.seats[0].seat.kind != SeatKind::Service);
    let users = |step: &StepView| {
        let users: BTreeSet<_> = step.seats.iter().filter_map(|seat| deciders.get(&seat.task)).flatten().collect();
        (step.key.clone(), users.into_iter().cloned().collect())
    };
    let open = approvals.map(users).collect();

    let mut comparison = Comparison::new(fields);
    comparison.exactly("state", request.state.name().to_owned())?;
    comparison.exactly("route", request.route.clone())?;
    in_any_order(&mut comparison, "open", open)?;
    in_any_order(&mut comparison, "decided", decided(&request))?;
    comparison.exactly("blocked", request.block.as_ref().map(|block| block.code.to_string()))?;
    if let Some(expected) = comparison.fields.optional::<BTreeMap<Name, String>>("due")? {
        let time = |(step, text): (Name, String)| Ok((step, timer::date(&text, &world.file.zone)?));
        let found = request.steps.iter().filter_map(|step| Some((step.key.clone(), step.due?)));
        comparison.add("due", expected.into_iter().map(time).collect::<Result<BTreeMap<_, _>>>()?, found.collect());
    }
    if let Some(mut expected) = comparison.fields.optional::<Vec<String>>("cases")? {
        let open = request.cases.iter().filter(|case| case.resolved_at.is_none());
        let mut found: Vec<_> = open.map(|case| case.opening.kind.to_string()).collect();
        [&mut expected, &mut found].into_iter().for_each(|kinds| kinds.sort());
        comparison.add("cases", expected, found);
    }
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
    for step in &request.steps {
        let names =
            step.seats.iter().flat_map(|view| view.seat.standing()).map(|decision| match &decision.on_behalf_of {
                Some(holder) => format!("{} for {holder}", decision.by).into(),
                None => decision.by.clone(),
            });
        names
            .collect::<BTreeSet<Name>>()
            .into_iter()
            .for_each(|name| decided.entry(step.key.clone()).or_default().push(name));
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
        let known = EVENT_TYPES.contains(&kind.as_str());
        ensure!(known, "unknown event type `{kind}`; the types are {}", EVENT_TYPES.join(", "));
        Ok((kind.clone(), events.iter().filter(|event| event["type"] == *kind).count()))
    };
    types.map(count).collect()
}
