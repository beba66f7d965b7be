//! `expect`: compares a process instance with what a scenario says of it.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, ensure};
use paraf_engine::model::timer;
use paraf_engine::process::{ActivityRecord, Variables};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Caller, Name, Query};
use serde_json::{Value as Json, json};

use super::instance::{Choice, Instance, of_process};
use super::values::{self, Written};
use super::waits::{self, sorted};
use crate::scenario::comparison::Comparison;
use crate::scenario::fields::{Fields, typed};
use crate::scenario::world::World;

#[rustfmt::skip]
pub const EXPECTATIONS: [&str; 18] = [
    "process", "businessKey", "active", "tasks", "topics", "requests", "timers", "messages", "signals", "incidents",
    "variables", "unset", "passed", "notPassed", "started", "ended", "called", "instances",
];

pub async fn check(world: &World<'_>, fields: Fields) -> Result<()> {
    fields.allow_only(&EXPECTATIONS)?;
    let mut comparison = Comparison::new(fields);
    if let Some(expected) = comparison.fields.optional::<BTreeMap<Name, u64>>("instances")? {
        ensure!(!expected.is_empty(), "`instances` names no process, so it checks nothing");
        let mut found = BTreeMap::new();
        for key in expected.keys() {
            let count = world.engine.count(&Caller::System, Query::of(of_process(world, key).await?)).await?;
            found.insert(key.clone(), count);
        }
        comparison.add("instances", expected, found);
    }
    if comparison.fields.has_any(&EXPECTATIONS) {
        let instance = Choice::of(&mut comparison.fields)?.find(world).await?;
        let mut inspection = Inspection { world, instance: &instance, comparison: &mut comparison };
        inspection.active().await?;
        let open = instance.waits(world).await?;
        for key in waits::KEYS {
            waits::compare(world, inspection.comparison, key, &open).await?;
        }
        inspection.variables().await?;
        inspection.past().await?;
        inspection.called().await?;
    }
    comparison.finish("active")
}

struct Inspection<'a, 'f> {
    world: &'a World<'f>,
    instance: &'a Instance,
    comparison: &'a mut Comparison,
}

impl Inspection<'_, '_> {
    /// The innermost activities: not the subprocesses and loops around them.
    async fn active(&mut self) -> Result<()> {
        let Some(expected) = self.activities("active")? else { return Ok(()) };
        let tokens = self.world.engine.tokens(&Caller::System, self.instance.query()).await?;
        let scopes: HashSet<_> = tokens.iter().map(|token| token.item.scope).collect();
        let innermost = tokens.iter().filter(|token| !scopes.contains(&token.id.n));
        let found = innermost.map(|token| token.item.node.trim_end_matches("#multiInstanceBody").into());
        self.comparison.add("active", sorted(expected), sorted(found.collect()));
        Ok(())
    }

    /// From history, which still has them when the instance has ended.
    async fn variables(&mut self) -> Result<()> {
        let all = self.world.engine.variable_history(&Caller::System, self.instance.query()).await?;
        let own = all.into_iter().map(|found| found.item).filter(|variable| variable.scope == self.instance.row.n);
        let found: Variables = own.map(|variable| (variable.name, variable.value)).collect();
        if let Some(expected) = self.comparison.fields.optional::<Written>("variables")? {
            ensure!(!expected.is_empty(), "`variables` names no variable, so it checks nothing");
            let (holds, shown) = values::compare(&expected, &found, &self.world.file.zone)?;
            self.comparison.note("variables", holds, expected, shown);
        }
        if let Some(expected) = self.comparison.fields.optional::<Vec<Name>>("unset")? {
            ensure!(!expected.is_empty(), "`unset` names no variable, so it checks nothing");
            let unset = expected.iter().filter(|name| !found.contains_key(*name)).cloned().collect();
            self.comparison.add("unset", expected, unset);
        }
        Ok(())
    }

    async fn past(&mut self) -> Result<()> {
        let history = self.world.engine.activity_history(&Caller::System, self.instance.query()).await?;
        let (Instance { row, definition }, zone) = (self.instance, &self.world.file.zone);
        let is_end = |id: &Name| definition.graph.node(id).is_some_and(|node| node.is_end_event());
        // An end event that throws is cut short by what it sets off, and has been reached all the same.
        let is_passed = |record: &&ActivityRecord| record.ended.is_some() && (!record.canceled || is_end(&record.node));
        let records = history.iter().map(|found| &found.item).filter(is_passed);
        let passed: Vec<_> = records.map(|record| record.node.clone()).filter(|id| !id.contains('#')).collect();
        if let Some(expected) = self.activities("passed")? {
            ensure!(!expected.is_empty(), "`passed` names no activity, so it checks nothing");
            let mut rest = passed.iter();
            self.comparison.note("passed", expected.iter().all(|id| rest.any(|next| next == id)), &expected, &passed);
        }
        if let Some(expected) = self.activities("notPassed")? {
            ensure!(!expected.is_empty(), "`notPassed` names no activity, so it checks nothing");
            let not_passed = expected.iter().filter(|id| !passed.contains(id)).cloned().collect();
            self.comparison.add("notPassed", expected, not_passed);
        }
        if let Some(expected) = self.comparison.fields.optional::<String>("started")? {
            let holds = timer::date(&expected, zone)? == row.started_at;
            self.comparison.note("started", holds, expected, values::local(row.started_at, zone));
        }
        if let Some(expected) = self.comparison.fields.optional::<Json>("ended")? {
            let has_ended = row.ended_at.is_some();
            let end = passed.iter().rfind(|id| has_ended && is_end(id));
            let found = end.map_or(json!(has_ended), |id| json!(id));
            if !expected.is_boolean() {
                self.require_known(&typed("ended", &expected)?)?;
            }
            self.comparison.note("ended", expected == found || expected == has_ended, expected, found);
        }
        Ok(())
    }

    async fn called(&mut self) -> Result<()> {
        let row = &self.instance.row;
        let children = Query::of(InstanceRow::root().is(row.root)).and(InstanceRow::parent().is(row.n)).then_by_key();
        let children = self.world.engine.list(&Caller::System, children).await?;
        let keys = children.into_iter().filter_map(|(_, definition)| Some(definition?.info.key.clone()));
        self.comparison.exactly("called", keys.collect::<Vec<_>>())
    }

    fn activities(&mut self, key: &'static str) -> Result<Option<Vec<Name>>> {
        let ids: Option<Vec<Name>> = self.comparison.fields.optional(key)?;
        ids.iter().flatten().try_for_each(|id| self.require_known(id))?;
        Ok(ids)
    }

    /// A misspelt id would otherwise never be passed, and so satisfy `notPassed`.
    fn require_known(&self, id: &Name) -> Result<()> {
        let graph = &self.instance.definition.graph;
        ensure!(graph.node(id).is_some(), "the process `{}` has no activity `{id}`", graph.key);
        Ok(())
    }
}
