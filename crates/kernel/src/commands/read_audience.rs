//! Who is to be told of an event, by the directory and the task as they are now.

use std::collections::BTreeMap;

use paraf_expr::{Candidate, Name, Time};

use crate::approval::Panel;
use crate::catalog::{Catalog, User, UserKind};
use crate::outbox::{Event, Kind};
use crate::process::Wait;
use crate::{Command, Decided, Id, Root, Tx};

/// Gives active people who have an address, by id. Nobody is told of a task or a case that has closed.
pub struct ReadAudience(pub Event);

pub struct Addressee {
    pub user: Name,
    pub name: Option<Name>,
    pub email: Name,
    /// The task that they may act on, or else the case or the request.
    pub about: Id,
    pub task_name: Option<Name>,
    pub due: Option<Time>,
}

type Audience<'t> = Vec<(&'t User, Id)>;

impl Command for ReadAudience {
    type Reply = Vec<Addressee>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Addressee>> {
        tx.access.require_system()?;
        let (tx, event) = (&*tx, &self.0);
        let id = event.root.with(event.task.unwrap_or(0));
        let Some(root) = tx.reach(id)? else { return Ok(Vec::new()) };
        let catalog = tx.catalog(&root.tenant)?;
        let mut audience = match (event.task, event.case) {
            (Some(_), _) => self.of_task(tx, catalog, root, id)?,
            (None, Some(case)) => self.of_case(catalog, root, event.root.with(case)),
            (None, None) => self.requester(catalog, root),
        };
        // Who takes, opens or cancels something knows of it.
        let is_own_doing =
            matches!(event.kind, Kind::TaskAssigned | Kind::CaseOpened | Kind::CaseAssigned | Kind::RequestCancelled);
        audience.retain(|(user, _)| !is_own_doing || event.actor.as_ref() != Some(&user.id));
        let mut addressees = BTreeMap::new();
        for (user, about) in audience.into_iter().filter(|(user, _)| user.active && user.kind == UserKind::Person) {
            let Some(email) = user.email.clone() else { continue };
            let task = root.runtime.waits.get(&about.n).and_then(Wait::task);
            let (task_name, due) = (task.and_then(|task| task.name.clone()), task.and_then(|task| task.due));
            let addressee = Addressee { user: user.id.clone(), name: user.name.clone(), email, about, task_name, due };
            addressees.entry(&user.id).or_insert(addressee);
        }
        Ok(addressees.into_values().collect())
    }
}

impl ReadAudience {
    fn of_task<'t>(&self, tx: &Tx<'_>, catalog: &'t Catalog, root: &Root, id: Id) -> Decided<Audience<'t>> {
        let event = &self.0;
        let seat = root.document.as_ref().and_then(|document| document.seat(id.n));
        let tasks = match seat {
            // A deadline is the whole step's, and is recorded with its first task.
            Some((_, step, _))
                if matches!(event.kind, Kind::TaskReminded | Kind::TaskOverdue | Kind::TaskEscalated) =>
            {
                step.seats.iter().map(|seat| id.root.with(seat.task)).collect()
            }
            _ => vec![id],
        };
        let mut audience = Vec::new();
        for id in tasks {
            let Some(task) = root.runtime.waits.get(&id.n).and_then(Wait::task) else { continue };
            if event.kind == Kind::TaskAssigned && task.assignee != event.assignee {
                continue;
            }
            let users: Vec<_> = match (seat, &task.assignee) {
                (Some(_), _) => Panel::of(tx, id)?.deciders().iter().filter_map(|user| catalog.user(user)).collect(),
                (None, Some(assignee)) => catalog.user(assignee).into_iter().collect(),
                (None, None) => members(catalog, &task.candidates),
            };
            audience.extend(users.into_iter().map(|user| (user, id)));
        }
        if event.kind == Kind::TaskOffered {
            let is_new = |user: &User| {
                user.memberships().chain([Candidate::User(user.id.clone())]).any(|way| event.candidates.contains(&way))
            };
            audience.retain(|(user, _)| {
                let delegators =
                    catalog.delegations_to(&user.id, tx.now).filter_map(|given| catalog.user(&given.holder));
                delegators.chain(catalog.substituted_by(&user.id)).chain([*user]).any(is_new)
            });
        }
        Ok(audience)
    }

    fn of_case<'t>(&self, catalog: &'t Catalog, root: &Root, id: Id) -> Audience<'t> {
        let Some(case) = root.cases.get(id.n).filter(|case| case.is_open()) else { return Vec::new() };
        let owner = case.owner.clone().map(Candidate::User).or_else(|| case.group.clone().map(Candidate::Group));
        let escalated = self.0.candidates.iter().filter(|_| self.0.kind == Kind::CaseEscalated);
        let parties: Vec<_> = escalated.cloned().chain(owner).collect();
        let users = members(catalog, &parties)
            .into_iter()
            .filter(|user| catalog.is_among(user, &parties, case.opening.unit.as_deref()));
        users.map(|user| (user, id)).collect()
    }

    fn requester<'t>(&self, catalog: &'t Catalog, root: &Root) -> Audience<'t> {
        let request = self.0.request.as_ref().and_then(|revision| root.document.as_ref()?.request(revision.n));
        let found = request.and_then(|it| Some((catalog.user(&it.submission.requester)?, self.0.root.with(it.n))));
        found.into_iter().collect()
    }
}

fn members<'t>(catalog: &'t Catalog, candidates: &[Candidate]) -> Vec<&'t User> {
    let members = candidates.iter().flat_map(|candidate| catalog.members(candidate));
    members.filter_map(|user| catalog.user(&user.id)).collect()
}
