//! How often each node of a definition was visited.

use std::collections::BTreeMap;

use axum::Json;
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Condition, Name, Query};
use serde::Serialize;

use super::activities::completes_scope;
use super::incidents;
use super::replay::{Past, Replay};
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Signed};
use crate::engine_rest::query::{Asked, Search};

const PAGE: usize = 500;
const COUNTED: [&str; 4] = ["canceled", "finished", "completeScope", "incidents"];
/// They are about process instances.
const FILTERS: [&str; 5] = ["startedBefore", "startedAfter", "finishedBefore", "finishedAfter", "processInstanceIdIn"];

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    instances: u64,
    canceled: u64,
    finished: u64,
    complete_scope: u64,
    open_incidents: u64,
    resolved_incidents: u64,
    deleted_incidents: u64,
}

#[derive(Serialize)]
pub(super) struct OfActivity {
    id: Name,
    #[serde(flatten)]
    counts: Counts,
}

pub(super) async fn of_definition(Signed(session): Signed, At(id): At, asked: Asked) -> Answer<Json<Vec<OfActivity>>> {
    let descends = asked.descends_by("activityId")?;
    let mut wanted = [false; 4];
    for (is_wanted, name) in wanted.iter_mut().zip(COUNTED) {
        *is_wanted = asked.is_set(name)?;
    }
    let filters = asked.filters.into_iter().filter(|(name, _)| FILTERS.contains(&name.as_str()));
    let asked = Asked::for_change(filters.chain([("processDefinitionId".to_owned(), id.into())]).collect())?;
    let mut counts = BTreeMap::new();
    for ids in Search::<InstanceRow>::new(&session, &asked)?.ids().await?.chunks(PAGE) {
        let query = Query::of(Condition::id_among(ids.to_vec()));
        let rows = session.engine.list(&session.caller, query).await?;
        let replay = Replay::of(&session.engine, &rows).await?;
        replay.each(&rows, HistoryLevel::Activity).for_each(|past| count(&past, wanted, &mut counts));
    }
    let visited = counts.into_iter().filter(|(_, counts)| *counts != Counts::default());
    let mut all: Vec<_> = visited.map(|(id, counts)| OfActivity { id, counts }).collect();
    if descends {
        all.reverse();
    }
    Ok(Json(all))
}

fn count(past: &Past<'_>, [canceled, finished, completing, incidents]: [bool; 4], all: &mut BTreeMap<Name, Counts>) {
    for (_, record) in past.activities() {
        let counts = all.entry(record.node.clone()).or_default();
        counts.instances += u64::from(record.ended.is_none());
        counts.canceled += u64::from(canceled && record.canceled);
        counts.finished += u64::from(finished && record.ended.is_some());
        counts.complete_scope += u64::from(completing && completes_scope(past, record));
    }
    for (_, record, _) in
        incidents::of(past).filter(|_| incidents && past.history.shows(past.row.n, HistoryLevel::Full))
    {
        let counts = all.entry(record.node.clone()).or_default();
        *match (&record.ended, record.canceled) {
            (None, _) => &mut counts.open_incidents,
            (_, false) => &mut counts.resolved_incidents,
            (_, true) => &mut counts.deleted_incidents,
        } += 1;
    }
}
