//! Counts of rows by group, for operators.

use std::collections::BTreeMap;

use paraf_expr::{Name, Time};
use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::commands::ReadRuntime;
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::{DefinitionRow, ExternalTaskRow, IncidentRow, InstanceRow, JobRow, RequestRow, TaskRow};
use paraf_store::{Cell, Condition, Field, Query, Row};

use crate::scan::Scan;
use crate::{Engine, Listed};

const RECORDS_AT_ONCE: usize = 500;

/// How many rows a definition has at one node, and of one kind.
pub struct Tally {
    pub definition: RootId,
    pub node: Name,
    pub kind: Name,
    pub count: u64,
}

/// Incidents at one node whose messages differ only in ids and numbers.
pub struct IncidentGroup {
    pub tally: Tally,
    pub signature: i64,
    /// One of their messages.
    pub message: Option<Name>,
    pub first_at: Time,
    pub last_at: Time,
}

impl Engine {
    /// How many running instances each definition has.
    pub async fn tally_instances(&self, caller: &Caller) -> Result<Vec<(RootId, u64)>, Error> {
        let read = |cells: &mut Cells| Some((next(cells)?, next(cells)?));
        let running = self.scoped(caller, self.running_by_definition().await?).await?;
        self.grouped_unscoped(running, "definition", "count(*)", read).await
    }

    /// Naming the definitions makes both databases seek in the index by definition and end, and read nothing else.
    pub(crate) async fn running_by_definition(&self) -> Result<Query<InstanceRow>, Error> {
        let all = self.grouped_unscoped(Query::<DefinitionRow>::all(), "id", "", next::<RootId>).await?;
        Ok(Query::of(InstanceRow::definition().among(all)).and(InstanceRow::ended_at().is_null()))
    }

    pub async fn tally_jobs(&self, caller: &Caller, query: Query<JobRow>) -> Result<Vec<Tally>, Error> {
        self.grouped(caller, query, "definition, node, kind", "count(*)", tally).await
    }

    pub async fn tally_incidents(&self, caller: &Caller, query: Query<IncidentRow>) -> Result<Vec<Tally>, Error> {
        self.grouped(caller, query, "definition, node, kind", "count(*)", tally).await
    }

    /// How many tokens the running instances of a definition have at each node.
    pub async fn tokens_by_node(&self, caller: &Caller, definition: RootId) -> Result<BTreeMap<Name, u64>, Error> {
        let running = Query::of(InstanceRow::definition().is(definition)).and(InstanceRow::ended_at().is_null());
        let mut rows = Scan::new(&self.0.store, self.scoped(caller, running).await?, RECORDS_AT_ONCE as u64);
        let mut counts = BTreeMap::new();
        while rows.peek().await?.is_some() {
            let mut ids = Vec::new();
            while let Some(row) = rows.next_if(|_| ids.len() < RECORDS_AT_ONCE).await? {
                ids.push(row.id());
            }
            let mut roots: Vec<_> = ids.iter().map(|id| id.root).collect();
            roots.dedup();
            for view in self.execute(&Caller::System, ReadRuntime { roots }).await? {
                let runtime = &view.root.runtime;
                for (n, token) in runtime.activities() {
                    if runtime.instance_of(n).is_some_and(|(own, _)| ids.binary_search(&view.id.with(own)).is_ok()) {
                        *counts.entry(token.node).or_default() += 1;
                    }
                }
            }
        }
        Ok(counts)
    }

    pub async fn tally_pending_requests(&self, caller: &Caller) -> Result<Vec<Tally>, Error> {
        let pending = Query::of(self.pending_requests(caller).await?);
        self.grouped_unscoped(pending, "definition, document_type, state", "count(*)", tally).await
    }

    /// How many requests of an approval definition wait at each step.
    pub async fn requests_by_step(&self, caller: &Caller, definition: RootId) -> Result<BTreeMap<Name, u64>, Error> {
        let requests = self.pending_requests(caller).await?.and(RequestRow::definition().is(definition));
        let tasks = Query::of(TaskRow::governed().is(true)).and(TaskRow::root().found_in(RequestRow::root(), requests));
        let read = |cells: &mut Cells| Some((next::<Name>(cells)?, next::<u64>(cells)?));
        Ok(self.grouped_unscoped(tasks, "node", "count(distinct root)", read).await?.into_iter().collect())
    }

    /// None, for a caller who may not read all of a tenant's requests.
    async fn pending_requests(&self, caller: &Caller) -> Result<Condition<RequestRow>, Error> {
        self.with_access(caller, |access| {
            let pending = RequestRow::tenant().is(access.home.tenant.clone()).and(RequestRow::state().is("pending"));
            Ok(if access.may(Permission::Audit) { pending } else { Condition::never() })
        })
        .await
    }

    /// The largest first. What an incident raises in calling instances is left out.
    pub async fn incident_groups(
        &self,
        caller: &Caller,
        query: Query<IncidentRow>,
    ) -> Result<Vec<IncidentGroup>, Error> {
        let read = |cells: &mut Cells| {
            Some(IncidentGroup {
                signature: next(cells)?,
                tally: tally(cells)?,
                message: next(cells)?,
                first_at: next(cells)?,
                last_at: next(cells)?,
            })
        };
        let (query, aggregates) =
            (query.and(IncidentRow::is_first().is(true)), "count(*), min(message), min(created_at), max(created_at)");
        let mut groups = self.grouped(caller, query, "signature, definition, node, kind", aggregates, read).await?;
        groups.sort_by_key(|group| (std::cmp::Reverse(group.tally.count), group.first_at, group.signature));
        Ok(groups)
    }

    pub async fn topics(&self, caller: &Caller, query: Query<ExternalTaskRow>) -> Result<Vec<Name>, Error> {
        let mut topics = self.grouped(caller, query, "topic", "", next::<Name>).await?;
        topics.sort_unstable();
        Ok(topics)
    }

    async fn grouped<R: Listed, T>(
        &self,
        caller: &Caller,
        query: Query<R>,
        by: &'static str,
        aggregates: &'static str,
        read: fn(&mut Cells) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let query = self.0.store.narrowed(self.scoped(caller, query).await?).await?;
        self.grouped_unscoped(query, by, aggregates, read).await
    }

    async fn grouped_unscoped<R: Row, T>(
        &self,
        query: Query<R>,
        by: &'static str,
        aggregates: &'static str,
        read: fn(&mut Cells) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let rows = self.0.store.group(query, by, aggregates).await?;
        let read = rows.into_iter().map(|cells| read(&mut cells.into_iter())).collect::<Option<_>>();
        read.ok_or_else(|| Code::Internal.because(format!("the table {} has a misshapen row", R::TABLE.name)))
    }
}

type Cells = std::vec::IntoIter<Cell>;

fn next<T: Field>(cells: &mut Cells) -> Option<T> {
    T::read(cells.next()?)
}

fn tally(cells: &mut Cells) -> Option<Tally> {
    Some(Tally { definition: next(cells)?, node: next(cells)?, kind: next(cells)?, count: next(cells)? })
}
