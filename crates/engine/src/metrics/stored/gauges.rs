//! The gauges of stored state. Each query reads only what is open, so its cost does not grow with history.

use std::collections::BTreeMap;

use paraf_expr::{Name, Time};
use paraf_kernel::approval::State;
use paraf_kernel::{Error, RootId};
use paraf_store::rows::{CandidateRow, DefinitionRow, ExternalTaskRow, IncidentRow, RequestRow, TaskRow};
use paraf_store::{Cell, Condition, Field, Query, Row};
use prometheus_client::registry::Registry;
use smol_str::ToSmolStr;

use crate::Engine;
use crate::metrics::changes::{legal_entity, seconds};
use crate::metrics::exposition;
use crate::metrics::labelled::Levels;

/// The row of an approval's task has neither definition nor unit. Those are its document's latest request's.
const TASK_GROUPS: &str = "coalesce(tasks.definition, \
    (SELECT r.definition FROM requests r WHERE r.root = tasks.root ORDER BY r.n DESC LIMIT 1)), \
    tenant, (SELECT r.unit FROM requests r WHERE r.root = tasks.root ORDER BY r.n DESC LIMIT 1), node";

/// The cells of one group: the columns that it is grouped by, and then its aggregates.
struct Group(Vec<Cell>);

impl Group {
    fn get<T: Field>(&self, column: usize) -> Option<T> {
        T::read(self.0.get(column)?.clone())
    }

    fn name(&self, column: usize) -> Name {
        self.get(column).unwrap_or_default()
    }

    fn count(&self, column: usize) -> u64 {
        self.get(column).unwrap_or_default()
    }

    fn age(&self, column: usize, now: Time) -> f64 {
        seconds(self.get(column).unwrap_or(now), now)
    }
}

impl Engine {
    pub(super) async fn read_gauges(&self) -> Result<Registry, Error> {
        let (mut registry, now) = (exposition::registry(), self.0.store.now());
        self.instance_gauges(&mut registry).await?;
        self.task_gauges(&mut registry, now).await?;
        self.request_gauges(&mut registry, now).await?;
        self.work_gauges(&mut registry, now).await?;
        self.backlog_gauges(&mut registry, now).await?;
        Ok(registry)
    }

    async fn instance_gauges(&self, to: &mut Registry) -> Result<(), Error> {
        let running = Levels::new(to, "instances_running", ["definition", "version"], "Instances that have not ended");
        for (definition, group) in
            self.by_definition(self.running_by_definition().await?, "definition", "count(*)").await?
        {
            running.add(definition, group.count(1));
        }
        let open = Levels::new(to, "incidents_open", ["definition", "version", "kind"], "Incidents that are open");
        let query = Query::of(IncidentRow::is_first().is(true));
        for ([key, version], group) in self.by_definition(query, "definition, kind", "count(*)").await? {
            open.add([key, version, group.name(1)], group.count(2));
        }
        Ok(())
    }

    async fn task_gauges(&self, to: &mut Registry, now: Time) -> Result<(), Error> {
        let overdue = || TaskRow::due_at().below(now);
        for (state, only) in [("open", None), ("overdue", Some(overdue()))] {
            let (labels, help) =
                (["definition", "version", "legal_entity", "level"], format!("Tasks that are {state}"));
            let tasks = Levels::new(to, &format!("tasks_{state}"), labels, &help);
            let query = Query::all().and_some(only.clone());
            for ([key, version], group) in self.by_definition(query, TASK_GROUPS, "count(*)").await? {
                tasks.add([key, version, self.legal_entity_of(&group).await?, group.name(3)], group.count(4));
            }

            let help = format!("Tasks that are {state}, under each group or role that they are offered to");
            let offered = Levels::new(to, &format!("group_tasks_{state}"), ["kind", "group"], &help);
            for kind in ["group", "role"] {
                // ';' is the character after ':'.
                let query = Query::of(CandidateRow::candidate().above(format!("{kind}:")))
                    .and(CandidateRow::candidate().below(format!("{kind};")))
                    .and_some(only.clone().map(Condition::id_found_in));
                for group in self.groups(query, "candidate", "count(*)").await? {
                    offered.add([kind.into(), group.name(0)[kind.len() + 1..].into()], group.count(1));
                }
            }
        }
        Ok(())
    }

    async fn request_gauges(&self, to: &mut Registry, now: Time) -> Result<(), Error> {
        for state in [State::Pending, State::Unknown].map(State::name) {
            let labels = ["definition", "legal_entity"];
            let counts = Levels::new(to, &format!("requests_{state}"), labels, &format!("Requests that are {state}"));
            let help = format!("How long ago the oldest request that is {state} was submitted");
            let ages = Levels::new(to, &format!("requests_{state}_oldest_age_seconds"), labels, &help);
            let (query, aggregates) = (Query::of(RequestRow::state().is(state)), "count(*), min(submitted_at)");
            for ([key, _], group) in self.by_definition(query, "definition, tenant, unit", aggregates).await? {
                let values = [key, self.legal_entity_of(&group).await?];
                counts.add(values.clone(), group.count(3));
                ages.raise(values, group.age(4, now));
            }
        }
        let blocked = Levels::new(to, "requests_blocked", ["definition", "reason"], "Requests that are blocked");
        let query = Query::of(RequestRow::blocked().is_set());
        for ([key, _], group) in self.by_definition(query, "definition, blocked", "count(*)").await? {
            blocked.add([key, group.name(1)], group.count(2));
        }
        Ok(())
    }

    async fn work_gauges(&self, to: &mut Registry, now: Time) -> Result<(), Error> {
        const AGGREGATES: &str = "count(*), min(available_at)";
        let mut jobs = Vec::new();
        for query in paraf_store::due_jobs(now) {
            jobs.extend(self.groups(query, "kind", AGGREGATES).await?);
        }
        let offered = Query::of(Condition::literal("(retries IS NULL OR retries > 0) AND suspended = 0"));
        let tasks = self.groups(offered.and(ExternalTaskRow::available_at().at_most(now)), "topic", AGGREGATES).await?;
        for (name, noun, label, groups) in
            [("jobs", "Jobs", "kind", jobs), ("external_tasks", "External tasks", "topic", tasks)]
        {
            let counts =
                Levels::new(to, &format!("{name}_due"), [label], &format!("{noun} that are due and that nobody holds"));
            let help = format!("How long the oldest of paraf_{name}_due has been there for the taking");
            let ages = Levels::new(to, &format!("{name}_due_oldest_age_seconds"), [label], &help);
            for group in groups {
                counts.add([group.name(0)], group.count(1));
                ages.raise([group.name(0)], group.age(2, now));
            }
        }
        Ok(())
    }

    /// For a group whose second and third columns are a tenant and a unit.
    async fn legal_entity_of(&self, group: &Group) -> Result<Name, Error> {
        let catalog = |root| self.0.catalogs.get(&self.0.store, root);
        let home = catalog(RootId::DEFAULT_CATALOG).await?;
        let own = catalog(home.tenants.get(&group.name(1)).copied().unwrap_or(RootId::DEFAULT_CATALOG)).await?;
        Ok(legal_entity(Some(&own), group.get(2).as_ref()))
    }

    async fn groups<R: Row>(
        &self,
        query: Query<R>,
        by: &'static str,
        aggregates: &'static str,
    ) -> Result<Vec<Group>, Error> {
        Ok(self.0.store.group(query, by, aggregates).await?.into_iter().map(Group).collect())
    }

    /// `by` begins with the definition, whose key and version come with each group.
    async fn by_definition<R: Row>(
        &self,
        query: Query<R>,
        by: &'static str,
        aggregates: &'static str,
    ) -> Result<Vec<([Name; 2], Group)>, Error> {
        let groups = self.groups(query, by, aggregates).await?;
        if groups.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = Query::of(DefinitionRow::id().among(groups.iter().filter_map(|group| group.get(0))));
        let rows = self.0.store.select(wanted).await?.into_iter();
        let names: BTreeMap<_, _> = rows.map(|row| (row.id, [row.key, row.version.to_smolstr()])).collect();
        let name = |group: &Group| group.get::<RootId>(0).and_then(|id| names.get(&id).cloned()).unwrap_or_default();
        Ok(groups.into_iter().map(|group| (name(&group), group)).collect())
    }
}
