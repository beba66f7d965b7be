//! Supplies the facts that a command asks for, from the caches or the store.

use std::sync::Arc;

use paraf_kernel::case::TASK_NODE;
use paraf_kernel::process::{Opened, Sought, decode_shelves};
use paraf_kernel::{Code, Error, Facts, Id, Need, Root, RootId, Subscribers, Versioned, decode};
use paraf_store::rows::{ClaimRow, JournalRow, PartRow, SubscriptionRow, TaskRow};
use paraf_store::{Condition, Query};

use crate::Engine;
use crate::lists::within;
use crate::locks::Held;

/// What one command has been told so far.
pub(crate) struct Knowledge<'e> {
    engine: &'e Engine,
    pub facts: Facts,
    /// What came from a cache, and has not been seen in the store since the command began.
    unconfirmed: Vec<(RootId, u64)>,
    /// Present for a command that writes.
    locks: Option<Held<'e>>,
}

impl<'e> Knowledge<'e> {
    pub fn new(engine: &'e Engine, writes: bool) -> Self {
        let locks = writes.then(|| engine.0.locks.none());
        Self { engine, facts: Facts::default(), unconfirmed: Vec::new(), locks }
    }

    pub async fn supply(&mut self, need: Need) -> Result<(), Error> {
        let parts = &self.engine.0;
        match need {
            Need::Roots(ids) => self.roots(ids).await?,
            Need::Consulted(id) => self.read_roots(vec![id]).await?,
            Need::Shelves(root, sought) => self.shelves(root, sought).await?,
            Need::Catalog(root) => {
                let catalog = parts.catalogs.get(&parts.store, root).await?;
                self.unconfirmed.push((root, catalog.version));
                self.facts.catalogs.insert(root, catalog);
            }
            Need::Definition(id) => drop(self.facts.definitions.insert(id, self.engine.definition(id).await?)),
            Need::Parts(ids) => self.parts(ids).await?,
            Need::Claims(keys) => {
                for key in keys {
                    let claim = parts.store.select(Query::of(ClaimRow::key().is(key).narrow())).await?.pop();
                    self.facts.claims.insert(key, claim.map(|claim| claim.value));
                }
            }
            // A stale cache must not let somebody set off a call who is no longer entitled to.
            Need::Inquiry(_) if !self.confirm().await? => {}
            Need::Inquiry(inquiry) => {
                // Others may act on the document meanwhile, so everything is read again afterwards.
                self.locks = self.locks.take().map(|_| parts.locks.none());
                self.forget();
                let heard = self.engine.inquire(&inquiry).await;
                self.facts.heard.push((*inquiry, heard));
            }
            Need::Journal(root) => {
                let rows = parts.store.select(Query::of(JournalRow::root().is(root)).then_by_key()).await?;
                self.facts.journals.insert(root, rows.iter().map(|row| decode(&row.body)).collect::<Result<_, _>>()?);
            }
            Need::EarlierFiles(wanted) => self.facts.earlier_files = Some(self.engine.earlier_files(*wanted).await?),
            Need::Workloads(tenant, users) => {
                self.facts.workloads.extend(users.iter().map(|user| ((tenant.clone(), user.clone()), 0)));
                let held = Query::of(TaskRow::assignee().among(users)).and(TaskRow::governed().is(true));
                let held = held.and(TaskRow::node().is(TASK_NODE).negated());
                for task in parts.store.select(held.and(TaskRow::tenant().is(tenant))).await? {
                    *self.facts.workloads.entry((task.tenant, task.assignee.unwrap_or_default())).or_default() += 1;
                }
            }
            Need::Subscribers(wanted) => {
                let (query, by_value) =
                    (subscribers(&wanted), wanted.variables.len() + wanted.local_variables.len() > 0);
                let rows = match by_value && wanted.business_key.is_none() {
                    true => parts.store.find(query).await?,
                    false => parts.store.select(query).await?,
                };
                let waits = rows.iter().map(SubscriptionRow::id).collect();
                self.facts.subscribers.push((*wanted, waits));
            }
        }
        Ok(())
    }

    /// Whether all that came from the caches is current. What is not is dropped, to be read afresh.
    pub async fn confirm(&mut self) -> Result<bool, Error> {
        let parts = &self.engine.0;
        let seen = std::mem::take(&mut self.unconfirmed);
        let stale = parts.committer.changed(&seen).await?;
        for &(id, version) in &stale {
            parts.caches.replace_root(id, None);
            if let Some(catalog) = self.facts.catalogs.get_mut(&id) {
                parts.catalogs.correct(&seen, id, version);
                *catalog = parts.catalogs.get(&parts.store, id).await?;
            }
        }
        if !stale.is_empty() {
            // The same change may have moved a subscription, as a deployment does.
            self.facts.subscribers.clear();
            self.facts.earlier_files = None;
            self.facts.journals.clear();
        }
        let roots = stale.iter().map(|&(id, _)| id).filter(|id| self.facts.roots.contains_key(id));
        self.read_roots(roots.collect()).await?;
        Ok(stale.is_empty())
    }

    /// What [`Self::confirm`] would check.
    pub fn unconfirmed(&self) -> &[(RootId, u64)] {
        &self.unconfirmed
    }

    /// Starts over after a lost race. The locks are kept, so that the command keeps its turn, and so is
    /// what no race can change: the keys that are taken, and what the business system has answered.
    pub fn forget(&mut self) {
        let Facts { heard, mut claims, .. } = std::mem::take(&mut self.facts);
        claims.retain(|_, value| value.is_some());
        self.facts = Facts { heard, claims, ..Facts::default() };
        self.unconfirmed.clear();
    }

    async fn roots(&mut self, mut ids: Vec<RootId>) -> Result<(), Error> {
        if let Some(locks) = &mut self.locks
            && locks.extend(&ids).await
        {
            // They were let go meanwhile, so what was read under them may have been overtaken.
            ids.extend(std::mem::take(&mut self.facts.roots).into_keys());
        }
        let mut missing = Vec::new();
        for id in ids {
            match self.engine.0.caches.root(id) {
                Some(cached) => {
                    self.unconfirmed.push((id, cached.version));
                    self.learn(id, cached);
                }
                None => missing.push(id),
            }
        }
        self.read_roots(missing).await
    }

    async fn read_roots(&mut self, ids: Vec<RootId>) -> Result<(), Error> {
        if ids.is_empty() {
            return Ok(());
        }
        let parts = &self.engine.0;
        self.facts.roots.extend(ids.iter().map(|&id| (id, Versioned::default())));
        for row in parts.store.roots(ids).await? {
            self.learn(row.root, parts.caches.keep_root(&row)?);
        }
        Ok(())
    }

    /// The record is read again with its shelves, because only what is read together is sure to fit together.
    async fn shelves(&mut self, id: RootId, mut sought: Sought) -> Result<(), Error> {
        self.unconfirmed.retain(|&(root, _)| root != id);
        while let Some(read) = self.engine.0.store.root_with_shelves(id, &sought).await? {
            let (mut root, shelves): (Root, _) = (decode(&read.record)?, decode_shelves(&read.shelves)?);
            let outer_loops = root.runtime.put_back(&shelves);
            match &mut sought {
                _ if outer_loops.is_empty() => {
                    let (root, opened) = (Some(Arc::new(root)), Some(Arc::new(Opened { sought, shelves })));
                    self.learn(id, Versioned { version: read.version, root, opened });
                    return Ok(());
                }
                Sought::Holding(numbers) if outer_loops.iter().any(|n| !numbers.contains(n)) => {
                    numbers.extend(outer_loops)
                }
                _ => return Err(Code::Internal.because(format!("a stored item of {id} belongs to no loop"))),
            }
        }
        self.learn(id, Versioned::default());
        Ok(())
    }

    /// Adds the root's definitions too, which saves the command a run.
    fn learn(&mut self, id: RootId, read: Versioned) {
        let running =
            read.root.iter().flat_map(|root| root.runtime.instances.values()).map(|instance| instance.definition);
        let governing = read.root.iter().flat_map(|root| &root.document).map(|all| all.latest().submission.definition);
        for wanted in running.chain(governing) {
            let cached = self.engine.0.caches.definitions.get(&wanted);
            self.facts.definitions.extend(cached.map(|definition| (wanted, Some(definition))));
        }
        self.facts.roots.insert(id, read);
    }

    async fn parts(&mut self, ids: Vec<Id>) -> Result<(), Error> {
        let parts = &self.engine.0;
        let reads = ids.into_iter().map(|id| async move {
            if let Some(cached) = parts.caches.parts.get(&id) {
                return Ok((id, cached));
            }
            let row =
                parts.store.select(Query::of(PartRow::root().is(id.root)).and(PartRow::n().is(id.n))).await?.pop();
            let data: Option<Arc<[u8]>> = row.map(|row| row.data.into());
            data.iter().for_each(|data| parts.caches.parts.insert(id, data.clone()));
            Ok::<_, Error>((id, data.unwrap_or_default()))
        });
        for (id, data) in futures_util::future::try_join_all(reads).await? {
            // It was erased since its root was read. The command fails on it, and then runs again on the current root.
            let stale = self.facts.roots.get(&id.root).filter(|_| data.is_empty());
            self.unconfirmed.extend(stale.map(|read| (id.root, read.version)));
            self.facts.parts.insert(id, data);
        }
        Ok(())
    }
}

fn subscribers(wanted: &Subscribers) -> Query<SubscriptionRow> {
    type Row = SubscriptionRow;
    let (kind, name) = wanted.kind.subscription().unwrap_or_default();
    // A business key leaves fewer than a variable is sure to.
    let tested = |it: Condition<Row>| if wanted.business_key.is_some() { it.unindexed() } else { it };
    Query::of(Row::name().is(name))
        .and(Row::kind().is(kind))
        .and(Row::suspended().is(false))
        .and(if wanted.starts { Row::token().is_null().narrow() } else { Row::token().is_set() })
        .and_some(within(&wanted.tenants, Row::tenant()))
        .and_some(wanted.business_key.clone().map(|key| Row::business_key().is(key).narrow()))
        .and_some(wanted.instance.map(|id| Condition::root_is(id.root).and(Row::instance().is(id.n))))
        .and_some(wanted.variables.iter().map(|&hash| tested(Condition::has_variable(hash))))
        .and_some(wanted.local_variables.iter().map(|&hash| tested(Condition::has_local_variable(hash))))
        .take(wanted.limit as u64)
}
