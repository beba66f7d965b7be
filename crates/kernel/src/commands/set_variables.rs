//! Reading and writing the variables of an instance, an execution or a plain task from outside.

use paraf_expr::Name;
use serde::Serialize;

use super::{ReadVariables, Selection};
use crate::access::Right;
use crate::operation_log::PropertyChange;
use crate::process::{Event, Run, Variables, Wait};
use crate::{Command, Decided, Error, Id, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct SetVariables {
    /// An instance or an execution.
    pub scope: Id,
    pub set: Variables,
    pub remove: Vec<Name>,
}

/// Whose variables are meant.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct VariableScope {
    pub id: Id,
    /// Otherwise it is an instance or an execution.
    pub is_task: bool,
    /// Whether those of the scopes around it are left out.
    pub local: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangeVariables {
    pub scope: VariableScope,
    pub set: Variables,
    pub remove: Vec<Name>,
}

pub struct ReadScope {
    pub scope: VariableScope,
    /// All of them where this is None.
    pub name: Option<Name>,
}

impl SetVariables {
    pub fn of(scope: Id, set: Variables) -> Self {
        Self { scope, set, remove: Vec::new() }
    }
}

impl Command for SetVariables {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let Self { scope, set, remove } = self.clone();
        ChangeVariables { scope: VariableScope { id: scope, is_task: false, local: false }, set, remove }.decide(tx)
    }
}

impl VariableScope {
    /// Authorizes too. An activity that Camunda runs on its parent's execution has that one's local variables.
    fn holder(self, tx: &mut Tx<'_>, right: Right) -> Decided<Id> {
        let Self { id, is_task, local } = self;
        if is_task {
            let task = tx.wait(id, "open task", Wait::task)?.1;
            return if task.governed { Err(Error::not_found("open task", id).into()) } else { Ok(id) };
        }
        tx.require_on_variables(right, id)?;
        if tx.reach(id)?.is_some_and(|root| root.runtime.waits.contains_key(&id.n)) {
            return Err(Error::not_found("running instance or execution", id).into());
        }
        let (run, at) = tx.resume_process(id)?;
        Ok(if local { run.local(at).id } else { id })
    }
}

impl Command for ReadScope {
    type Reply = Variables;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Variables> {
        let selection = Selection { names: self.name.clone().map(|name| [name].into()), only_local: self.scope.local };
        ReadVariables { scope: self.scope.holder(tx, Right::Read)?, selection }.decide(tx)
    }
}

impl Command for ChangeVariables {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let VariableScope { id, is_task, local } = self.scope;
        if is_task {
            tx.held_task(id)?;
        }
        let holder = self.scope.holder(tx, Right::Work)?;
        let names = || self.set.keys().chain(&self.remove);
        tx.log("Variable", "ModifyVariable", id, names().map(|name| PropertyChange::to("name", name)).collect())?;
        let runtime = &tx.root(id.root).runtime;
        let is_own = |name: &Name| runtime.variables.contains_key(&(id.n, name.clone()));
        let sets_own = !self.set.is_empty() && (local || runtime.owner(id.n).is_none());
        let changes_task = is_task && (sets_own || names().any(is_own));
        tx.write_variables(holder, local, &self.set, &self.remove)?;
        if changes_task { tx.update_task(id, |_| {}) } else { Ok(()) }
    }
}

impl Tx<'_> {
    /// `holder` is an instance, a token or a plain task.
    pub(super) fn write_variables(&mut self, holder: Id, local: bool, set: &Variables, remove: &[Name]) -> Decided<()> {
        let Id { root, n: scope } = holder;
        let own = |tx: &Tx<'_>, name: &Name| tx.root(root).runtime.variables.get(&(scope, name.clone())).map(|it| it.n);
        let runtime = &self.root(root).runtime;
        if runtime.instance_of(scope).is_none() {
            // A task of no process has nothing that could see a transient value, or react to a change.
            for (name, value) in set.iter().filter(|(_, value)| !value.is_transient()) {
                limits::name("a variable's name", name)?;
                let n = own(self, name).unwrap_or_else(|| self.next_number(root));
                let value = self.stored_value(root, name, value.clone())?;
                self.emit(root, Event::VariableSet { n, scope, name: name.clone(), value });
            }
            for name in remove {
                if own(self, name).is_some() {
                    self.emit(root, Event::VariableRemoved { scope, name: name.clone() });
                }
            }
            return Ok(());
        }
        let token = root.with(runtime.owner(scope).unwrap_or(scope));
        let mut run = Run::new(self);
        let at = run.at(token)?.within(scope);
        if local { run.set_all_in(at, set) } else { run.set_all(at, set) }?;
        let remove: Vec<_> = remove.iter().filter(|name| !local || own(run.tx, name).is_some()).cloned().collect();
        run.unset_all(at, &remove)?;
        run.settle()
    }
}
