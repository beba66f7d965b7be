//! What is inside process instances, now and in the past. Indexed columns narrow the instances first; the rest is
//! read from their records and journals.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use paraf_expr::{Name, Time, Value};
use paraf_kernel::access::Caller;
use paraf_kernel::catalog::{Definition, HistoryLevel};
use paraf_kernel::commands::{ReadRuntime, ReadValues};
use paraf_kernel::process::{ActivityRecord, DecisionRecord, History, Runtime, Stored, Token};
use paraf_kernel::{Error, Id, RootId, decode};
use paraf_store::Query;
use paraf_store::rows::{InstanceRow, JournalRow};

use crate::Engine;

/// Something in an instance. Numbers within `item` are of the same root as `id`.
pub struct Found<T> {
    pub id: Id,
    pub instance: Arc<InstanceRow>,
    pub definition: Arc<Definition>,
    pub item: T,
}

pub struct VariableView<V = Value> {
    /// The instance or token that holds it.
    pub scope: u32,
    /// The task that it is local to.
    pub task: Option<u32>,
    pub name: Name,
    pub value: V,
    /// Known from history only.
    pub created: Option<Time>,
}

type Instances = BTreeMap<Id, (Arc<InstanceRow>, Arc<Definition>)>;
/// Its number, the number of its instance, and itself.
type Item<T> = (u32, u32, T);

impl Engine {
    pub async fn tokens(&self, caller: &Caller, instances: Query<InstanceRow>) -> Result<Vec<Found<Token>>, Error> {
        self.in_runtime(caller, instances, |runtime| {
            runtime
                .activities()
                .into_iter()
                .filter_map(|(n, token)| Some((n, runtime.instance_of(n)?.0, token)))
                .collect()
        })
        .await
    }

    pub async fn variables(
        &self,
        caller: &Caller,
        instances: Query<InstanceRow>,
    ) -> Result<Vec<Found<VariableView>>, Error> {
        let stored = self.in_runtime(caller, instances, |runtime| {
            let all = runtime.variables.iter().filter_map(|((scope, name), variable)| {
                let (name, value, owner) = (name.clone(), variable.value.clone(), runtime.owner(*scope));
                let view = VariableView {
                    scope: owner.unwrap_or(*scope),
                    task: owner.map(|_| *scope),
                    name,
                    value,
                    created: None,
                };
                Some((variable.n, runtime.instance_of(*scope)?.0, view))
            });
            all.collect()
        });
        self.with_values(stored.await?).await
    }

    pub async fn activity_history(
        &self,
        caller: &Caller,
        instances: Query<InstanceRow>,
    ) -> Result<Vec<Found<ActivityRecord>>, Error> {
        self.in_history(caller, instances, HistoryLevel::Activity, |history| {
            history.activities.into_iter().map(|(n, record)| (n, record.instance, record)).collect()
        })
        .await
    }

    /// Each variable with the last value that it had. Those that were removed are left out.
    pub async fn variable_history(
        &self,
        caller: &Caller,
        instances: Query<InstanceRow>,
    ) -> Result<Vec<Found<VariableView>>, Error> {
        let stored = self.in_history(caller, instances, HistoryLevel::Audit, |history| {
            let kept = history.variables.into_iter().filter(|(_, record)| !record.removed).map(|(n, record)| {
                let view = VariableView {
                    scope: record.scope,
                    task: record.task,
                    name: record.name,
                    value: record.value,
                    created: Some(record.created),
                };
                (n, record.instance, view)
            });
            kept.collect()
        });
        self.with_values(stored.await?).await
    }

    /// What business rule tasks have evaluated, each with the visit to its task.
    pub async fn decision_history(
        &self,
        caller: &Caller,
        instances: Query<InstanceRow>,
    ) -> Result<Vec<Found<(ActivityRecord, DecisionRecord<Value>)>>, Error> {
        let found =
            self.in_history(caller, instances, HistoryLevel::Full, |History { decisions, activities, .. }| {
                let with_task = |(n, record): (u32, DecisionRecord)| {
                    let task = activities.get(&record.token)?;
                    Some((n, task.instance, (task.clone(), record)))
                };
                decisions.into_iter().filter_map(with_task).collect()
            });
        let mut read = Vec::new();
        for Found { id, instance, definition, item: (task, record) } in found.await? {
            let DecisionRecord { token, definition: evaluated, decision, rules, inputs, result } = record;
            let values =
                self.execute(&Caller::System, ReadValues { stored: vec![(id.root, inputs), (id.root, result)] });
            let [inputs, result] = values.await?.try_into().expect("each stored value is read");
            let record = DecisionRecord { token, definition: evaluated, decision, rules, inputs, result };
            read.push(Found { id, instance, definition, item: (task, record) });
        }
        Ok(read)
    }

    async fn in_runtime<T>(
        &self,
        caller: &Caller,
        query: Query<InstanceRow>,
        items: impl Fn(&Runtime) -> Vec<Item<T>>,
    ) -> Result<Vec<Found<T>>, Error> {
        let instances = self.instances(caller, query.and(InstanceRow::ended_at().is_null())).await?;
        let views = self.execute(&Caller::System, ReadRuntime { roots: roots_of(&instances) }).await?;
        Ok(views.iter().flat_map(|view| found(&instances, view.id, items(&view.root.runtime))).collect())
    }

    /// The history level binds users. The program itself sees all that the journal has.
    async fn in_history<T>(
        &self,
        caller: &Caller,
        query: Query<InstanceRow>,
        level: HistoryLevel,
        items: impl Fn(History) -> Vec<Item<T>>,
    ) -> Result<Vec<Found<T>>, Error> {
        let instances = self.instances(caller, query).await?;
        let mut all = Vec::new();
        for roots in roots_of(&instances).chunks(256) {
            for (root, history) in self.known_histories(roots).await? {
                let shown = |n: &u32| *caller == Caller::System || history.shows(*n, level);
                let shown: BTreeSet<_> = history.instances.keys().copied().filter(shown).collect();
                all.extend(found(&instances, root, items(history)).filter(|found| shown.contains(&found.instance.n)));
            }
        }
        Ok(all)
    }

    /// For roots that the caller has been shown something of.
    pub async fn known_histories(&self, roots: &[RootId]) -> Result<BTreeMap<RootId, History>, Error> {
        let rows =
            self.0.store.select(Query::of(JournalRow::root().among(roots.iter().copied())).then_by_key()).await?;
        rows.chunk_by(|a, b| a.root == b.root).map(|journal| Ok((journal[0].root, replay(journal)?))).collect()
    }

    async fn instances(&self, caller: &Caller, query: Query<InstanceRow>) -> Result<Instances, Error> {
        let listed = self.list(caller, query).await?.into_iter();
        Ok(listed.filter_map(|(row, definition)| Some((row.id(), (Arc::new(row), definition?)))).collect())
    }

    async fn with_values(&self, found: Vec<Found<VariableView<Stored>>>) -> Result<Vec<Found<VariableView>>, Error> {
        let stored = found.iter().map(|found| (found.id.root, found.item.value.clone())).collect();
        let values = self.execute(&Caller::System, ReadValues { stored }).await?;
        let resolve = |(Found { id, instance, definition, item }, value): (Found<VariableView<Stored>>, Value)| Found {
            id,
            instance,
            definition,
            item: VariableView { scope: item.scope, task: item.task, name: item.name, value, created: item.created },
        };
        Ok(found.into_iter().zip(values).map(resolve).collect())
    }
}

/// `journal` is one root's, in order.
pub(crate) fn replay(journal: &[JournalRow]) -> Result<History, Error> {
    let mut history = History::default();
    for row in journal {
        history.replay_entry(&decode(&row.body)?);
    }
    Ok(history)
}

fn roots_of(instances: &Instances) -> Vec<RootId> {
    let mut roots: Vec<_> = instances.keys().map(|id| id.root).collect();
    roots.dedup();
    roots
}

fn found<T>(instances: &Instances, root: RootId, items: Vec<Item<T>>) -> impl Iterator<Item = Found<T>> {
    items.into_iter().filter_map(move |(n, instance, item)| {
        let (instance, definition) = instances.get(&root.with(instance))?.clone();
        Some(Found { id: root.with(n), instance, definition, item })
    })
}
