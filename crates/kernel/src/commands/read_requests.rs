//! Reads of requests and of the inbox. Who may see what is worked out from the directory as it stands.

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::{Name, Time};

use super::read_changes::compare;
use super::standing::{Intent, Standing};
use super::{BriefView, FieldChange};
use crate::access::Permission;
use crate::approval::{Acting, Panel, Request, RequestView, Seat};
use crate::process::Task;
use crate::{Command, Decided, Error, Id, RootId, Tx, decode};

pub struct ReadRequest {
    pub request: Id,
}

pub struct RequestDetail {
    pub request: RequestView,
    /// Null once it has been erased. The sensitive fields that the caller does not need are masked.
    pub document: serde_json::Value,
    /// For each open task, all who may decide or answer it now.
    pub deciders: BTreeMap<Id, BTreeSet<Name>>,
    pub brief: Option<BriefView>,
    /// How the document was found to differ when it was to be executed.
    pub differences: Vec<FieldChange>,
}

/// Gives the id of a document's request.
pub struct FindRequest {
    pub document_type: Name,
    pub document_id: Name,
    /// Defaults to the latest.
    pub revision: Option<u64>,
}

/// Those of the nominated requests that the caller may see.
pub struct ReadRequests {
    pub requests: Vec<Id>,
}

/// Those of the nominated tasks that are open and that the caller may see.
pub struct ReadInbox {
    pub tasks: Vec<Id>,
    /// Keep only those that the caller may claim or end now, in their own right and not as an operator.
    pub actionable: bool,
}

pub struct TaskView {
    pub id: Id,
    /// The id of its node or the key of its step.
    pub node: Name,
    pub created: Time,
    pub task: Task,
    /// The process instance, the request or the case.
    pub instance: Id,
    pub business_key: Option<Name>,
    pub request: Option<RequestView>,
    pub summary: Option<Name>,
    /// The document's unit, and then those above it.
    pub units: Vec<Name>,
    pub escalated: bool,
    /// Those for whom the caller may decide it, as their delegate or substitute.
    pub stands_in_for: BTreeSet<Name>,
}

impl Command for ReadRequest {
    type Reply = RequestDetail;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestDetail> {
        tx.require_sight_of(self.request)?;
        let request = tx.view(self.request)?;
        let mut deciders = BTreeMap::new();
        for task in tx.open_tasks(self.request)? {
            deciders.insert(task, Panel::of(tx, task)?.deciders());
        }
        let (root, stored) = (self.request.root, tx.request(self.request)?.1);
        let mut detail = RequestDetail {
            document: serde_json::Value::Null,
            request,
            deciders,
            brief: None,
            differences: Vec::new(),
        };
        if tx.is_erased(root, &stored.submission.content) {
            return Ok(detail);
        }
        detail.document = tx.shown_json(root, stored)?;
        detail.brief = tx.brief(root, stored, &detail.document)?;
        if let Some(found) = stored.execution.drift.as_ref().and_then(|drift| drift.found) {
            let found = tx.masked(root, stored, tx.unseal_json(root, &found)?)?;
            let approved = tx.approval(stored.submission.definition)?.1.document.relevant_part(&detail.document);
            compare("", Some(&approved), Some(&found), &mut detail.differences);
        }
        Ok(detail)
    }
}

impl Command for FindRequest {
    type Reply = Id;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Id> {
        let unknown = || Error::not_found("request for the document", &self.document_id);
        let key = super::submit::document_key(&tx.access.home.tenant, &self.document_type, &self.document_id);
        let root: RootId = decode(tx.claimed(key)?.ok_or_else(unknown)?)?;
        let requests = &tx.document(root)?.ok_or_else(unknown)?.requests;
        let request =
            requests.iter().rfind(|request| self.revision.is_none_or(|wanted| wanted == request.submission.revision));
        let id = root.with(request.ok_or_else(unknown)?.n);
        if tx.has_sight_of(id)? { Ok(id) } else { Err(unknown().into()) }
    }
}

impl Command for ReadRequests {
    type Reply = Vec<RequestView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<RequestView>> {
        preload(tx, &self.requests)?;
        let mut visible = Vec::new();
        for &id in &self.requests {
            if tx.has_sight_of(id)? {
                visible.push(tx.view(id)?);
            }
        }
        Ok(visible)
    }
}

impl Command for ReadInbox {
    type Reply = Vec<TaskView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<TaskView>> {
        let tasks = if self.actionable { within_reach(tx, &self.tasks)? } else { self.tasks.clone() };
        preload(tx, &tasks)?;
        tasks.into_iter().filter_map(|id| self.task(tx, id).transpose()).collect()
    }
}

impl ReadInbox {
    fn case_task(&self, tx: &Tx<'_>, id: Id) -> Decided<Option<TaskView>> {
        let root = tx.root(id.root);
        let open = root.runtime.waits.get(&id.n).and_then(|wait| Some((wait, wait.task()?, root.cases.task(id)?)));
        let Some((wait, task, (case, own))) = open else { return Ok(None) };
        if tx.find_case(id.root.with(case.n))?.is_none() || self.actionable && !tx.is_up_to_caller(own) {
            return Ok(None);
        }
        Ok(Some(TaskView {
            id,
            node: wait.node.clone(),
            created: wait.created,
            task: Task { name: tx.text_of(id.root, own.title)?.map(Into::into), ..task.clone() },
            instance: id.root.with(case.n),
            business_key: None,
            request: None,
            summary: Some(
                tx.text_of(id.root, case.opening.title)?.map_or_else(|| case.opening.kind.clone(), Into::into),
            ),
            units: units(tx, case.opening.unit.as_ref()),
            escalated: false,
            stands_in_for: BTreeSet::new(),
        }))
    }

    fn task(&self, tx: &Tx<'_>, id: Id) -> Decided<Option<TaskView>> {
        if tx.is_case_task(id)? {
            return self.case_task(tx, id);
        }
        let found = tx.reach(id)?.and_then(|root| {
            let wait = root.runtime.waits.get(&id.n)?;
            let instance = wait.token.and_then(|token| root.runtime.instance_of(token));
            let owner = instance.map(|(n, _)| n).or_else(|| Some(root.document.as_ref()?.latest().n));
            let owner = owner.or(root.audit.is_none().then_some(id.n))?;
            Some((
                wait,
                wait.task()?,
                id.root.with(owner),
                instance.and_then(|(_, instance)| instance.business_key.clone()),
            ))
        });
        let Some((wait, task, owner, business_key)) = found else { return Ok(None) };
        let shown = match (task.governed, self.actionable) {
            (true, true) => tx.document(id.root)?.is_some() && Standing::of(tx, id, Intent::ANY)?.reasons.is_empty(),
            (true, false) => tx.has_sight_of(owner)?,
            (false, true) => {
                let is_theirs = |holder: &Name| tx.access.user().is_some_and(|user| user.id == *holder);
                tx.access.takes_part_in(task) && task.assignee.as_ref().is_none_or(is_theirs)
            }
            (false, false) => tx.access.takes_part_in(task) || tx.access.may(Permission::Inspect),
        };
        if !shown {
            return Ok(None);
        }
        let request = task.governed.then(|| tx.view(owner)).transpose()?;

        Ok(Some(TaskView {
            id,
            node: wait.node.clone(),
            created: wait.created,
            task: task.clone(),
            instance: owner,
            business_key,
            summary: if task.governed { tx.summary(owner)? } else { None },
            units: units(tx, request.as_ref().and_then(|request| request.submission.unit.as_ref())),
            escalated: task.governed && tx.seat(id)?.1.clock.escalated,
            stands_in_for: if task.governed { stands_in_for(tx, id)? } else { BTreeSet::new() },
            request,
        }))
    }
}

/// Leaves out the approvals that are offered to a role of the caller's, but outside its scope. A role's queue can be
/// mostly those, and their documents need not be read.
fn within_reach(tx: &Tx<'_>, tasks: &[Id]) -> Decided<Vec<Id>> {
    tx.load(&tasks.iter().map(|id| id.root).collect::<Vec<_>>())?;
    let (catalog, mut holders) = (tx.access.home, tx.access.represented(tx.now));
    holders.extend(tx.access.user());
    let mut kept = Vec::new();
    for &task in tasks {
        let in_scope = |(request, _, seat): (&Request, _, &Seat)| {
            holders.iter().any(|holder| catalog.is_among(holder, &seat.candidates, seat.unit(request, catalog)))
        };
        if tx.document(task.root)?.and_then(|document| document.seat(task.n)).is_none_or(in_scope) {
            kept.push(task);
        }
    }
    Ok(kept)
}

fn units(tx: &Tx<'_>, unit: Option<&Name>) -> Vec<Name> {
    unit.into_iter().flat_map(|unit| tx.access.home.ancestry(unit)).map(|unit| unit.id.clone()).collect()
}

fn stands_in_for(tx: &Tx<'_>, task: Id) -> Decided<BTreeSet<Name>> {
    let holders = tx.access.represented(tx.now);
    if holders.is_empty() {
        return Ok(BTreeSet::new());
    }
    let (user, panel) = (tx.access.signed_in()?, Panel::of(tx, task)?);
    let served = holders.into_iter().filter(|holder| panel.check(user, Acting::For(&holder.id), None).is_ok());
    Ok(served.map(|holder| holder.id.clone()).collect())
}

/// Asks at once for the roots, and for the documents that the rules of their open steps or their executors will read.
pub(super) fn preload(tx: &Tx<'_>, ids: &[Id]) -> Decided<()> {
    tx.load(&ids.iter().map(|id| id.root).collect::<Vec<_>>())?;
    tx.open_shelves(ids)?;
    let latest = ids.iter().filter_map(|id| Some((id.root, tx.document(id.root).ok()??.latest())));
    let open = latest.filter(|(_, request)| !request.state.has_ended());
    tx.load_parts(open.map(|(root, request)| (root, request.submission.content)))
}
