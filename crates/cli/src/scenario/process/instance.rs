//! The process instance that a step is about.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use paraf_engine::catalog::Definition;
use paraf_engine::commands::ReadRuntime;
use paraf_engine::process::Wait;
use paraf_engine::rows::{DefinitionRow, InstanceRow};
use paraf_engine::{Caller, Condition, Id, Name, Query};

use crate::scenario::fields::Fields;
use crate::scenario::world::World;

/// What a step says of its instance.
pub struct Choice {
    process: Option<Name>,
    business_key: Option<Name>,
}

pub struct Instance {
    pub row: InstanceRow,
    pub definition: Arc<Definition>,
}

/// A wait of an instance, or of one that it has called.
pub struct Open {
    pub id: Id,
    pub wait: Wait,
    pub is_own: bool,
}

impl Choice {
    pub fn of(fields: &mut Fields) -> Result<Self> {
        Ok(Self { process: fields.optional("process")?, business_key: fields.code("businessKey")? })
    }

    /// The newest that fits. With nothing said, the one that a step started last, else the newest that has no caller.
    pub async fn find(&self, world: &World<'_>) -> Result<Instance> {
        let (among, named) = match (&self.process, world.instance) {
            (Some(key), _) => (of_process(world, key).await?, format!(" of {key}")),
            (None, Some(id)) if self.business_key.is_none() => (Condition::id_is(id), String::new()),
            (None, _) => (InstanceRow::parent().is_null(), String::new()),
        };
        let keyed = self.business_key.clone().map(|key| InstanceRow::business_key().is(key));
        let query = Query::of(among).and_some(keyed).then_by_key_descending().take(1);
        let found = world.engine.list(&Caller::System, query).await?.pop();
        found.and_then(|(row, definition)| Some(Instance { row, definition: definition? })).with_context(|| {
            let keyed = self.business_key.as_ref().map(|key| format!(" with the business key {key}"));
            format!("no process instance{named}{} has started", keyed.unwrap_or_default())
        })
    }
}

/// The instances of all versions of a process.
pub async fn of_process(world: &World<'_>, key: &Name) -> Result<Condition<InstanceRow>> {
    let versions = || DefinitionRow::key().is(key.clone());
    ensure!(world.engine.count(&Caller::System, Query::of(versions())).await? > 0, "no process `{key}` is deployed");
    Ok(InstanceRow::definition().found_in(DefinitionRow::id(), versions()))
}

impl Instance {
    pub fn query(&self) -> Query<InstanceRow> {
        Query::of(Condition::id_is(self.row.id()))
    }

    /// Oldest first.
    pub async fn waits(&self, world: &World<'_>) -> Result<Vec<Open>> {
        let (root, own) = (self.row.root, self.row.n);
        let Some(view) = world.engine.execute(&Caller::System, ReadRuntime { roots: vec![root] }).await?.pop() else {
            return Ok(Vec::new());
        };
        let runtime = &view.root.runtime;
        // A called instance is younger than its caller, so one pass finds them all.
        let mut family = HashSet::from([own]);
        for (&n, instance) in &runtime.instances {
            if instance.parent.is_some_and(|parent| family.contains(&parent)) {
                family.insert(n);
            }
        }
        let open = |(&n, wait): (&u32, &Wait)| {
            let (instance, _) = runtime.instance_of(wait.token?)?;
            family.contains(&instance).then(|| Open { id: root.with(n), wait: wait.clone(), is_own: instance == own })
        };
        Ok(runtime.waits.iter().filter_map(open).collect())
    }
}
