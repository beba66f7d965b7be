//! Expectations of what an instance waits for: a list of names, or a mapping of names to details.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use paraf_engine::commands::{ReadVariables, Selection};
use paraf_engine::expr::Candidate;
use paraf_engine::model::timer;
use paraf_engine::process::{Task, WaitKind, Work};
use paraf_engine::{Caller, Name, TimeZone};
use serde_json::{Value as Json, json};

use super::instance::Open;
use super::values::{self, Written};
use crate::scenario::comparison::Comparison;
use crate::scenario::fields::typed;
use crate::scenario::world::World;

pub const KEYS: [&str; 7] = ["tasks", "topics", "requests", "timers", "messages", "signals", "incidents"];

/// Every wait of the key's kind must be named, as often as it is open.
pub async fn compare(world: &World<'_>, comparison: &mut Comparison, key: &'static str, waits: &[Open]) -> Result<()> {
    let Some(expected) = comparison.fields.optional::<Json>(key)? else { return Ok(()) };
    let zone = &world.file.zone;
    let mut found = BTreeMap::<Name, Vec<(&Open, Json)>>::new();
    for open in waits {
        if let Some((_, name, details)) = describe(open, zone).filter(|(kind, ..)| *kind == key) {
            found.entry(name).or_default().push((open, details));
        }
    }
    let mut expected_names: Vec<Name> = Vec::new();
    let mut detailed = Vec::new();
    match &expected {
        Json::Object(entries) => {
            for (name, details) in entries {
                let each = details.as_array().map_or(std::slice::from_ref(details), Vec::as_slice);
                expected_names.extend(each.iter().map(|_| name.into()));
                detailed.push((name, each));
            }
        }
        names => expected_names = typed(key, names)?,
    }
    expected_names.sort();
    let found_names = found.iter().flat_map(|(name, all)| all.iter().map(|_| name.clone())).collect();
    comparison.add(key, expected_names, found_names);
    for (name, each) in detailed {
        for (index, (wanted, (open, details))) in
            each.iter().zip(found.get(name.as_str()).into_iter().flatten()).enumerate()
        {
            let place = if each.len() > 1 { format!("{key}.{name}[{index}]") } else { format!("{key}.{name}") };
            for (detail, wanted) in typed::<Written>(&place, wanted)? {
                let Some(found) = details.get(&detail) else {
                    let known: Vec<_> = details.as_object().into_iter().flat_map(Written::keys).cloned().collect();
                    bail!("unknown key `{detail}` in {place}; the keys here are [{}]", known.join(", "));
                };
                let (holds, found) = compare_detail(world, open, &detail, &wanted, found).await?;
                comparison.note(&format!("{place}.{detail}"), holds, wanted, found);
            }
        }
    }
    Ok(())
}

async fn compare_detail(
    world: &World<'_>,
    open: &Open,
    key: &str,
    wanted: &Json,
    found: &Json,
) -> Result<(bool, Json)> {
    let zone = &world.file.zone;
    let holds = match (key, wanted) {
        ("variables", _) => {
            let read = ReadVariables { scope: open.id, selection: Selection::default() };
            let seen = world.engine.execute(&Caller::System, read).await?;
            return values::compare(&typed(key, wanted)?, &seen, zone).map(|(holds, shown)| (holds, shown.into()));
        }
        ("due" | "followUp", Json::String(time)) => *found == values::local(timer::date(time, zone)?, zone),
        ("saying", Json::String(part)) => found.as_str().is_some_and(|message| message.contains(part)),
        ("candidateUsers" | "candidateGroups", _) => *found == json!(sorted(typed(key, wanted)?)),
        _ => wanted == found,
    };
    Ok((holds, found.clone()))
}

/// The key that lists a wait, its name there, and its details. Variables are read only when they are asked for.
fn describe(Open { wait, is_own, .. }: &Open, zone: &TimeZone) -> Option<(&'static str, Name, Json)> {
    let (node, local) = (wait.node.clone(), |time| values::local(time, zone));
    Some(match &wait.kind {
        WaitKind::Task(task) => {
            let details = json!({
                "name": task.name,
                "assignee": task.assignee,
                "candidateUsers": candidates(task, false),
                "candidateGroups": candidates(task, true),
                "due": task.due.map(local),
                "followUp": task.follow_up.map(local),
                "priority": task.priority,
                "formKey": task.form_key,
                "variables": null,
            });
            ("tasks", node, details)
        }
        WaitKind::ExternalTask(task) => {
            let details =
                json!({ "activity": node, "retries": task.retries, "priority": task.priority, "variables": null });
            ("topics", task.topic.clone(), details)
        }
        WaitKind::Job(job) if matches!(job.work, Work::Timer(_)) => ("timers", node, json!({ "due": local(job.due) })),
        WaitKind::Job(job) if matches!(job.work, Work::Request { .. }) => {
            ("requests", node, json!({ "retries": job.retries, "due": local(job.due) }))
        }
        WaitKind::Message(name) => ("messages", name.clone(), json!({ "activity": node })),
        WaitKind::Signal(name) => ("signals", name.clone(), json!({ "activity": node })),
        // One in a called instance shows at its call activity.
        WaitKind::Incident(incident) if *is_own => ("incidents", node, json!({ "saying": incident.message })),
        _ => return None,
    })
}

fn candidates(task: &Task, groups: bool) -> Vec<Name> {
    let named = task.candidates.iter().filter_map(|candidate| match candidate {
        Candidate::User(id) => (!groups).then(|| id.clone()),
        Candidate::Group(id) | Candidate::Role(id) => groups.then(|| id.clone()),
    });
    sorted(named.collect())
}

pub fn sorted(mut names: Vec<Name>) -> Vec<Name> {
    names.sort();
    names
}
