//! Turns a change into rows. The searchable rows follow from how each root differs from what it was.

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::{Name, Time};
use paraf_kernel::process::{
    Ending, Event, Instance, Job, Runtime, Shelves, TaskDetails, Wait, WaitKind, Work, places,
};
use paraf_kernel::{Change, Claim, Id, Record, Root, RootChange, RootId, encode};

use crate::request_rows::is_escalated;
use crate::rows::*;
use crate::table::{Action, Row, Table};
use crate::{Commit, Grant, StoreError};

/// Offered each new job that is due at once. A lease given here saves finding and leasing the job afterwards.
type Offer<'a> = &'a mut dyn FnMut(Id, &Job) -> Option<Grant>;

/// The rows of instances that are yet to be written, by number.
type Pending = BTreeMap<u32, (Action, InstanceRow)>;

impl Commit {
    pub fn of(change: &Change, offer: Offer<'_>) -> Result<Self, StoreError> {
        let mut commit = Self { seen: change.seen.clone(), leases: change.leases.clone(), ..Self::default() };
        for root in &change.roots {
            let empty = Root::default();
            let (before, after) =
                (root.before.root.as_deref().unwrap_or(&empty), root.after.as_deref().unwrap_or(&empty));
            let tenant = &root.after.as_deref().unwrap_or(before).tenant;
            let mut difference = Difference { commit: &mut commit, id: root.id, tenant, at: change.at, before, after };
            difference.record(root);
            difference.shelves(root);
            difference.waits(offer);
            difference.variable_hashes();
            if root.after.is_none() {
                continue;
            }
            if after.audit.is_none() {
                difference.instances(&root.events);
                difference.marks(root);
                commit.nudges(root, before, after);
                continue;
            }
            commit.operations(root, before, after, change.at);
            commit.requests(root.id, before, after);
            commit.cases(root.id, before, after);
            commit.acts(root, change.at);
        }
        change.records.iter().for_each(|record| commit.record(record));
        for Claim { key, tenant, value, expires } in change.claims.iter().cloned() {
            commit.claims.push(key);
            let about = expires.and(change.about);
            commit.write(Action::Insert, ClaimRow { key, expires_at: expires, tenant, value, about });
        }
        commit.check().map(|()| commit)
    }

    fn record(&mut self, record: &Record) {
        match record {
            Record::Part { id, audited, data } => {
                self.write(Action::Insert, PartRow { root: id.root, n: id.n, audited: *audited, data: data.to_vec() });
            }
            Record::Erased { root, with_parts } => {
                self.forget::<ClaimRow>(*root);
                if *with_parts {
                    self.purge::<PartRow>(*root);
                    self.purge::<SummaryRow>(*root);
                }
            }
            Record::PartDropped(id) => self.delete(PartRow::TABLE, id.root, id.n),
            Record::ClaimReleased(key) => self.release(*key),
            Record::Inbox(step) => self.inbox(step),
            Record::Summary { request, text, new } => self.summary(*request, text.as_ref(), *new),
            Record::Entry { catalog, version, entry, new } => {
                let json = serde_json::to_string(entry).expect("catalog entries are plain JSON").into();
                let row = CatalogRow { root: *catalog, key: entry.key().into(), version: *version, entry: json };
                self.write(if *new { Action::Insert } else { Action::Update }, row);
            }
            Record::Deployment(deployment) => self.write(Action::Insert, DeploymentRow::from(deployment.clone())),
            Record::Resource { deployment, name, content } => {
                let row = ResourceRow { deployment: *deployment, name: name.clone(), content: content.to_vec() };
                self.write(Action::Insert, row);
            }
            Record::Definition(info) => self.write(Action::Insert, DefinitionRow::from(info.clone())),
            Record::DefinitionDeleted(info) => {
                self.write(Action::Update, DefinitionRow { deleted: true, ..info.clone().into() });
            }
            Record::DeploymentRetired(id) => self.purge::<DeploymentRow>(*id),
            Record::FilesDropped { deployment, definitions } => {
                self.purge::<ResourceRow>(*deployment);
                definitions.iter().for_each(|&id| self.purge::<DefinitionRow>(id));
            }
        }
    }

    /// For tables that are all key.
    pub(crate) fn replace_set<K: Ord, R: Row>(
        &mut self,
        before: &BTreeSet<K>,
        after: &BTreeSet<K>,
        row: impl Fn(&K) -> R,
    ) {
        before.difference(after).for_each(|key| self.write(Action::Delete, row(key)));
        after.difference(before).for_each(|key| self.write(Action::Insert, row(key)));
    }
}

/// A root that does not exist, before or after, is an empty one.
struct Difference<'a> {
    commit: &'a mut Commit,
    id: RootId,
    tenant: &'a Name,
    at: Time,
    before: &'a Root,
    after: &'a Root,
}

impl Difference<'_> {
    fn record(&mut self, change: &RootChange) {
        let (root, commit) = (self.id, &mut *self.commit);
        let exists = change.before.root.is_some();
        commit.replaced.extend(exists.then_some(root));
        let Some(record) = &change.record else {
            if !exists {
                return;
            }
            commit.purge::<RootRow>(root);
            commit.purge::<JournalRow>(root);
            commit.purge::<LoneTaskRow>(root);
            commit.purge::<MarkRow>(root);
            commit.purge::<PartRow>(root);
            return commit.purge::<InstanceRow>(root);
        };
        let row =
            RootRow { root, version: change.before.version + 1, tenant: record.tenant.clone(), state: encode(record) };
        commit.write(if exists { Action::Update } else { Action::Insert }, row);
        if let Some(link) = &change.journal {
            commit.write(Action::Insert, JournalRow { root, seq: link.seq, hash: link.hash, body: link.body.clone() });
        }
        if let Some(link) = &change.audit {
            let body = String::from_utf8_lossy(&link.body).into();
            commit.write(Action::Insert, AuditRow { root, seq: link.seq, hash: link.hash, body });
            commit.write(Action::Insert, UnsealedRow { root, seq: link.seq });
        }
    }

    fn shelves(&mut self, change: &RootChange) {
        let (root, none) = (self.id, Shelves::new());
        let (before, after) = (change.before.opened.as_ref().map_or(&none, |opened| &opened.shelves), &change.shelves);
        for &item in before.keys().filter(|item| !after.contains_key(item)) {
            self.commit.delete(ShelfRow::TABLE, root, item);
        }
        for (&item, shelf) in after.iter().filter(|&(item, shelf)| before.get(item) != Some(shelf)) {
            let action = if before.contains_key(&item) { Action::Update } else { Action::Insert };
            self.commit.write(action, ShelfRow { root, item, state: encode(shelf) });
        }
        self.commit.replace_set(&places(before), &places(after), |&(n, item)| ShelvedRow { root, n, item });
    }

    /// From events, because an instance that begins and ends in one command is in neither state.
    fn instances(&mut self, events: &[Event]) {
        let mut rows = Pending::new();
        for event in events {
            match event {
                Event::InstanceStarted { n, instance } => {
                    drop(rows.insert(*n, (Action::Insert, self.instance(*n, instance))))
                }
                Event::InstanceEnded { n, ending } => {
                    let Some((_, row)) = self.pending(&mut rows, *n) else { continue };
                    row.ended_at = Some(self.at);
                    (row.state, row.end_reason) = match ending {
                        Ending::Completed => (InstanceRow::COMPLETED.into(), None),
                        Ending::Interrupted => (InstanceRow::INTERRUPTED.into(), None),
                        Ending::Canceled { reason } => {
                            (InstanceRow::CANCELED.into(), reason.as_deref().map(Name::from))
                        }
                    };
                }
                Event::InstanceSuspended { n, suspended } => {
                    let Some((_, row)) = self.pending(&mut rows, *n) else { continue };
                    row.state = if *suspended { InstanceRow::SUSPENDED } else { InstanceRow::ACTIVE }.into();
                }
                Event::InstanceMigrated { n, definition, start_node } => {
                    let Some((_, row)) = self.pending(&mut rows, *n) else { continue };
                    (row.definition, row.start_node) = (*definition, start_node.clone());
                }
                Event::BusinessKeySet { n, key } => {
                    let Some((_, row)) = self.pending(&mut rows, *n) else { continue };
                    row.business_key.clone_from(key);
                }
                _ => {}
            }
        }
        rows.into_values().for_each(|(action, row)| self.commit.write(action, row));
    }

    fn pending<'r>(&self, rows: &'r mut Pending, n: u32) -> Option<&'r mut (Action, InstanceRow)> {
        match self.before.runtime.instances.get(&n) {
            Some(earlier) => Some(rows.entry(n).or_insert_with(|| (Action::Update, self.instance(n, earlier)))),
            None => rows.get_mut(&n),
        }
    }

    fn instance(&self, n: u32, instance: &Instance) -> InstanceRow {
        let Instance { definition, business_key, starter, started, start_node, parent, restart_of, .. } =
            instance.clone();
        let state =
            if self.before.runtime.suspended.contains(&n) { InstanceRow::SUSPENDED } else { InstanceRow::ACTIVE };
        let (root, tenant, state) = (self.id, self.tenant.clone(), state.into());
        let (started_at, ended_at, end_reason) = (started, None, None);
        InstanceRow {
            root,
            n,
            definition,
            started_at,
            ended_at,
            tenant,
            state,
            business_key,
            starter,
            start_node,
            end_reason,
            parent,
            restart_of: restart_of.map(|id| id.root),
        }
    }

    fn marks(&mut self, change: &RootChange) {
        let kind = |event: &Event| match event {
            Event::WaitOpened { wait: Wait { kind: WaitKind::Incident(_), .. }, .. } => Some(MarkRow::INCIDENT),
            Event::InstanceMigrated { .. } => Some(MarkRow::MIGRATION),
            _ => None,
        };
        for kind in change.events.iter().filter_map(kind).collect::<BTreeSet<_>>() {
            let row = MarkRow { root: self.id, version: change.before.version + 1, kind: kind.into() };
            self.commit.write(Action::Insert, row);
        }
    }

    fn variable_hashes(&mut self) {
        let only_in = |one: &Root, other: &Root| -> BTreeSet<(i64, u32)> {
            let differing = one
                .runtime
                .variables
                .iter()
                .filter(|&(key, variable)| other.runtime.variables.get(key) != Some(variable));
            differing.filter_map(|((scope, name), variable)| Some((variable.value.hash(name)?, *scope))).collect()
        };
        let root = self.id;
        let (old, new) = (only_in(self.before, self.after), only_in(self.after, self.before));
        self.commit.replace_set(&old, &new, |&(hash, scope)| VariableHashRow { hash, root, scope });
    }

    fn waits(&mut self, offer: Offer<'_>) {
        let (old, new) = (&self.before.runtime, &self.after.runtime);
        let (before, after) = (&old.waits, &new.waits);
        let repeated = |runtime: &'_ Runtime, n| {
            runtime.instances.get(n).map(|it| (it.business_key.clone(), it.definition, runtime.suspended.contains(n)))
        };
        let altered: BTreeSet<_> = old.instances.keys().filter(|n| repeated(old, n) != repeated(new, n)).collect();
        let repeats_old = |wait: &Wait| {
            !altered.is_empty()
                && wait.token.and_then(|token| new.instance_of(token)).is_some_and(|(n, _)| altered.contains(&n))
        };
        for (&n, closed) in before.iter().filter(|(n, _)| !after.contains_key(n)) {
            self.commit.delete(table_of(closed), self.id, n);
            self.candidates(n, Some(closed), None);
            self.lone_task(Action::Update, n, closed, Some(self.at));
        }
        let (old, new) = (self.before, self.after);
        let differs = |n, wait| before.get(&n) != Some(wait) || is_escalated(old, n) != is_escalated(new, n);
        for (&n, wait) in after.iter().filter(|&(&n, wait)| differs(n, wait) || repeats_old(wait)) {
            let action = if before.contains_key(&n) { Action::Update } else { Action::Insert };
            self.wait(action, n, wait, offer);
            self.candidates(n, before.get(&n), Some(wait));
            if action == Action::Insert {
                self.lone_task(action, n, wait, None);
            }
        }
    }

    fn lone_task(&mut self, action: Action, n: u32, wait: &Wait, ended_at: Option<Time>) {
        if let Some(task) = wait.task().filter(|task| wait.token.is_none() && !task.governed) {
            let (tenant, chosen_id) = (self.tenant.clone(), task.details.chosen_id.clone());
            self.commit.write(action, LoneTaskRow { root: self.id, n, ended_at, tenant, chosen_id });
        }
    }

    fn candidates(&mut self, n: u32, before: Option<&Wait>, after: Option<&Wait>) {
        let of =
            |wait: Option<&'_ Wait>| wait.and_then(Wait::task).into_iter().flat_map(CandidateRow::keys_of).collect();
        let (root, tenant) = (self.id, self.tenant);
        let row = |candidate: &Name| CandidateRow { candidate: candidate.clone(), tenant: tenant.clone(), root, n };
        self.commit.replace_set(&of(before), &of(after), row);
    }

    fn wait(&mut self, action: Action, n: u32, wait: &Wait, offer: Offer<'_>) {
        let owner = wait.token.and_then(|token| self.after.runtime.instance_of(token));
        let is_chore = wait.job().is_some_and(|job| job.work.is_chore()) || wait.task().is_some();
        let suspended = self.after.runtime.is_suspended(wait);
        let definition = owner.map(|(_, instance)| instance.definition).or((!is_chore).then_some(self.id));
        let business_key = owner.and_then(|(_, instance)| instance.business_key.clone());
        let text = |text: &Option<String>| text.as_deref().map(Name::from);
        macro_rules! write_row {
            ($row:ident { $($column:ident: $value:expr),+ $(,)? }) => {
                self.commit.write(action, $row {
                    root: self.id, n, instance: owner.map(|(n, _)| n), token: wait.token, definition,
                    created_at: wait.created, tenant: self.tenant.clone(), node: wait.node.clone(),
                    $($column: $value),+
                })
            };
        }
        match &wait.kind {
            WaitKind::Task(task) => write_row!(TaskRow {
                governed: task.governed,
                escalated: is_escalated(self.after, n),
                priority: task.priority,
                due_at: task.due,
                follow_up_at: task.follow_up,
                name: task.name.clone(),
                assignee: task.assignee.clone(),
                description: task.description.clone(),
                form_key: task.form_key.clone(),
                suspended: suspended,
                details: (task.details != TaskDetails::default()).then(|| encode(&task.details)),
            }),
            WaitKind::ExternalTask(task) => write_row!(ExternalTaskRow {
                priority: task.priority,
                retries: task.retries,
                failures: task.failures,
                available_at: task.due,
                topic: task.topic.clone(),
                business_key: business_key,
                holder: None,
                error: text(&task.error),
                in_turn: task.exclusive,
                suspended: suspended,
            }),
            WaitKind::Job(job) => {
                let grant = (action == Action::Insert && job.due <= self.at && !suspended)
                    .then(|| offer(self.id.with(n), job))
                    .flatten();
                write_row!(JobRow {
                    priority: job.priority,
                    retries: job.retries,
                    failures: job.failures,
                    due_at: job.due,
                    available_at: grant.as_ref().map_or(job.due, |grant| grant.until),
                    kind: job.work.kind().into(),
                    holder: grant.map(|grant| grant.holder),
                    error: text(&job.error),
                    in_turn: job.work == Work::Request { exclusive: true },
                    suspended: suspended,
                });
            }
            WaitKind::Message(_)
            | WaitKind::Signal(_)
            | WaitKind::Condition
            | WaitKind::Compensation { .. }
            | WaitKind::Approval(_) => {
                let (kind, name) = wait.kind.subscription().expect("these are subscriptions");
                write_row!(SubscriptionRow {
                    kind: kind.into(),
                    name: name.into(),
                    business_key: business_key,
                    suspended: suspended
                });
            }
            WaitKind::Incident(incident) => write_row!(IncidentRow {
                cause: incident.cause,
                signature: IncidentRow::signature_of(incident.message.as_deref().unwrap_or_default()),
                is_first: incident.below.is_none(),
                kind: incident.kind.clone(),
                details: encode(incident),
                message: text(&incident.message),
            }),
        }
    }
}

fn table_of(wait: &Wait) -> &'static Table {
    match wait.kind {
        WaitKind::Task(_) => TaskRow::TABLE,
        WaitKind::ExternalTask(_) => ExternalTaskRow::TABLE,
        WaitKind::Job(_) => JobRow::TABLE,
        WaitKind::Message(_)
        | WaitKind::Signal(_)
        | WaitKind::Condition
        | WaitKind::Compensation { .. }
        | WaitKind::Approval(_) => SubscriptionRow::TABLE,
        WaitKind::Incident(_) => IncidentRow::TABLE,
    }
}
