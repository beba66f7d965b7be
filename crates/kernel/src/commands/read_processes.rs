//! Reads of what is in process instances' own records.

use std::sync::Arc;

use paraf_expr::{Name, Value};

use crate::access::{Permission, Right};
use crate::catalog::Definition;
use crate::process::{Stored, Variables, Wait};
use crate::{Command, Decided, Id, Root, RootId, Tx};

/// The variables that an instance, an execution or a plain task sees.
pub struct ReadVariables {
    pub scope: Id,
    pub selection: Selection,
}

/// The records of process instances, in the order asked. Those that are not the caller's to see are left out.
pub struct ReadRuntime {
    pub roots: Vec<RootId>,
}

pub struct RuntimeView {
    pub id: RootId,
    pub root: Arc<Root>,
}

/// The values behind variables that were found in records or in history.
pub struct ReadValues {
    pub stored: Vec<(RootId, Stored)>,
}

/// What a worker is given with the external tasks that it has locked. None for a task that has since ended.
pub struct ReadWork {
    pub tasks: Vec<(Id, Selection)>,
}

/// Which variables are wanted.
#[derive(Clone, Default)]
pub struct Selection {
    /// All of them where this is None.
    pub names: Option<Arc<[Name]>>,
    pub only_local: bool,
}

pub struct WorkView {
    pub definition: Arc<Definition>,
    pub variables: Variables,
    pub error_details: Option<String>,
}

impl Selection {
    fn read(&self, tx: &Tx<'_>, scope: Id) -> Decided<Variables> {
        tx.variables(scope, self.only_local, |name| self.names.as_ref().is_none_or(|names| names.contains(name)))
    }
}

impl Command for ReadVariables {
    type Reply = Variables;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Variables> {
        let wait = tx.reach(self.scope)?.and_then(|root| root.runtime.waits.get(&self.scope.n));
        if !wait.and_then(Wait::task).is_some_and(|task| tx.access.takes_part_in(task)) {
            tx.require_on_variables(Right::Read, self.scope)?;
        }
        let scope = self.scope.root.with(wait.and_then(|wait| wait.token).unwrap_or(self.scope.n));
        let is_lone = wait.is_some_and(|wait| wait.token.is_none() && wait.task().is_some_and(|task| !task.governed));
        if !is_lone || tx.root(scope.root).audit.is_some() {
            tx.require_process(scope)?;
        }
        self.selection.read(tx, if wait.and_then(Wait::task).is_some() { self.scope } else { scope })
    }
}

impl Command for ReadRuntime {
    type Reply = Vec<RuntimeView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<RuntimeView>> {
        tx.access.require(Permission::Inspect)?;
        tx.load(&self.roots)?;
        let visible = |root: &Arc<Root>| root.document.is_none() && tx.access.reaches(&root.tenant);
        let mut wanted = self.roots.iter().filter(|&&id| tx.shared(id).is_some_and(|root| visible(&root)));
        wanted.try_for_each(|&id| tx.open_all_shelves(id))?;
        Ok(self.roots.iter().filter_map(|&id| Some(RuntimeView { id, root: tx.shared(id).filter(visible)? })).collect())
    }
}

impl Command for ReadValues {
    type Reply = Vec<Value>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Value>> {
        tx.access.require_system()?;
        tx.load_parts(self.stored.iter().filter_map(|(root, stored)| Some((*root, stored.sealed()?))))?;
        self.stored.iter().map(|(root, stored)| tx.value(*root, stored)).collect()
    }
}

impl Command for ReadWork {
    type Reply = Vec<Option<WorkView>>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Option<WorkView>>> {
        let bounds = tx.access.bounds(Right::Work)?;
        tx.load(&self.tasks.iter().map(|(id, ..)| id.root).collect::<Vec<_>>())?;
        tx.open_shelves(&self.tasks.iter().map(|(id, ..)| *id).collect::<Vec<_>>())?;
        let read = |(id, selection): &(Id, Selection)| {
            let is_theirs = bounds.as_ref().map_or(Ok(true), |bounds| tx.is_within(bounds, *id))?;
            if is_theirs { work(tx, *id, selection) } else { Ok(None) }
        };
        self.tasks.iter().map(read).collect()
    }
}

fn work(tx: &Tx<'_>, id: Id, selection: &Selection) -> Decided<Option<WorkView>> {
    let found = tx.find(id.root)?.and_then(|root| {
        let wait = root.runtime.waits.get(&id.n).filter(|wait| !root.runtime.is_leftover(wait))?;
        Some((wait.external_task()?, wait.token?, root.runtime.instance_of(wait.token?)?.1))
    });
    let Some((task, token, instance)) = found else { return Ok(None) };
    let details = task.error_details.map(|details| tx.unseal(id.root, &details)).transpose()?;
    Ok(Some(WorkView {
        definition: tx.shared_definition(instance.definition)?.clone(),
        variables: selection.read(tx, id.root.with(token))?,
        error_details: details.map(|details| String::from_utf8_lossy(details).into_owned()),
    }))
}
