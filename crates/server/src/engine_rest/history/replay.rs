//! The replayed journals of a page of instances, and what all items that are read from them share.

use std::collections::BTreeMap;
use std::sync::Arc;

use paraf_engine::catalog::{Definition, HistoryLevel};
use paraf_engine::commands::ReadValues;
use paraf_engine::model::Node;
use paraf_engine::process::{ActivityRecord, History, Mark, Stored, WaitRecord};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Caller, Condition, Engine, Error, Id, Query, RootId, Time};
use serde_json::{Value, json};

use crate::engine_rest::query::{Item, Page};
use crate::engine_rest::wire;
use crate::request::Session;

type Rows = [(InstanceRow, Option<Arc<Definition>>)];

pub(super) struct Replay {
    histories: BTreeMap<RootId, History>,
    removals: BTreeMap<RootId, Time>,
    /// Those under which activities ran, which after a migration are not only the instances' own.
    definitions: BTreeMap<RootId, Option<Arc<Definition>>>,
}

/// One instance.
pub(super) struct Past<'r> {
    /// Its place in the page.
    pub place: usize,
    pub row: &'r InstanceRow,
    pub definition: &'r Definition,
    /// Of its whole root.
    pub history: &'r History,
    replay: &'r Replay,
}

impl Replay {
    pub async fn of(engine: &Engine, rows: &Rows) -> Result<Self, Error> {
        let histories = engine.known_histories(&rows.iter().map(|(row, _)| row.root).collect::<Vec<_>>()).await?;
        let removals = removals(engine, rows).await?;
        let activities = histories.values().flat_map(|history| history.activities.values());
        let mut definitions: BTreeMap<_, _> = activities.map(|record| (record.definition, None)).collect();
        for (&id, definition) in &mut definitions {
            *definition = engine.known_definition(id).await?;
        }
        Ok(Self { histories, removals, definitions })
    }

    /// Those of the instances that keep history of that level.
    pub fn each<'r>(&'r self, rows: &'r Rows, level: HistoryLevel) -> impl Iterator<Item = Past<'r>> {
        rows.iter().enumerate().filter_map(move |(place, (row, definition))| {
            let history = self.histories.get(&row.root).filter(|history| history.shows(row.n, level))?;
            Some(Past { place, row, definition: definition.as_deref()?, history, replay: self })
        })
    }
}

pub(super) async fn removals(engine: &Engine, rows: &Rows) -> Result<BTreeMap<RootId, Time>, Error> {
    engine.removal_times(&rows.iter().map(|(row, _)| row).collect::<Vec<_>>()).await
}

/// All that `read` finds in the page's instances.
pub(super) async fn gather<T>(
    page: &Page<'_, InstanceRow>,
    level: HistoryLevel,
    read: impl Fn(&Past<'_>) -> Vec<T>,
) -> Result<Vec<T>, Error> {
    let replay = Replay::of(&page.session.engine, &page.rows).await?;
    Ok(replay.each(&page.rows, level).flat_map(|past| read(&past)).collect())
}

/// The first thing that `read` finds in those instances of a root that the caller may see.
pub(super) async fn find_in<T>(
    session: &Session,
    root: RootId,
    level: HistoryLevel,
    read: impl Fn(&Past<'_>) -> Option<T>,
) -> Result<Option<T>, Error> {
    let rows = session.engine.list(&session.caller, Query::of(Condition::root_is(root))).await?;
    let replay = Replay::of(&session.engine, &rows).await?;
    Ok(replay.each(&rows, level).find_map(|past| read(&past)))
}

pub(super) async fn values(engine: &Engine, stored: Vec<(RootId, Stored)>) -> Result<Vec<paraf_engine::Value>, Error> {
    engine.execute(&Caller::System, ReadValues { stored }).await
}

pub(super) fn duration(started: Time, ended: Option<Time>) -> Option<i64> {
    ended.map(|ended| ended.millis() - started.millis())
}

impl<'r> Past<'r> {
    pub fn id(&self, n: u32) -> Id {
        self.row.root.with(n)
    }

    /// Adds the fields that say where it is from.
    pub fn item(&self, shown: Value, facts: Value) -> Item {
        let (row, info) = (self.row, &self.definition.info);
        let origin = json!({
            "processDefinitionId": info.long_id(), "processDefinitionKey": info.key, "processInstanceId": row.id(),
            "rootProcessInstanceId": row.root, "tenantId": wire::tenant(&row.tenant),
            "removalTime": self.replay.removals.get(&row.root).copied().map(wire::date),
        });
        Item { row: self.place, shown: wire::merged(origin, shown), facts }
    }

    /// What sorts items as they happened, also within one millisecond.
    pub fn occurrence(&self, mark: &Mark) -> String {
        format!("{} {} {:010}", mark.at, self.row.root, mark.event)
    }

    /// Camunda's history leaves link events out.
    pub fn activities(&self) -> impl Iterator<Item = (u32, &'r ActivityRecord)> {
        let is_link = |record| self.node(record).is_some_and(|node| node.activity_type == "intermediateLinkCatch");
        let all = self.history.activities.iter().map(|(&n, record)| (n, record));
        all.filter(move |&(_, record)| record.instance == self.row.n && !is_link(record))
    }

    pub fn waits(&self) -> impl Iterator<Item = (u32, &'r WaitRecord)> {
        let all = self.history.waits.iter().map(|(&n, record)| (n, record));
        all.filter(|(_, record)| record.instance == Some(self.row.n))
    }

    pub fn node(&self, record: &ActivityRecord) -> Option<&'r Node> {
        self.replay.definitions.get(&record.definition)?.as_ref()?.graph.node(&record.node)
    }

    /// An instance's own is its bare id.
    pub fn activity_instance(&self, scope: u32) -> String {
        match self.history.activities.get(&scope) {
            Some(record) => wire::activity_instance_id(&record.node, self.id(scope)),
            None => self.id(scope).to_string(),
        }
    }
}
