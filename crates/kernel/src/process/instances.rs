//! Starting and ending instances.

use paraf_expr::{Name, Value};
use paraf_model::{Moment, Node, NodeKind};

use super::{At, Ending, Event, Instance, Run, Variables};
use crate::access::DEFAULT_TENANT;
use crate::catalog::{Definition, HistoryLevel};
use crate::{Code, Decided, Id, limits};

pub(crate) struct Start<'v, 'a> {
    pub definition: &'a Definition,
    pub node: &'a Node,
    pub business_key: Option<Name>,
    pub variables: &'v Variables,
}

fn checked_key(key: Option<Name>) -> Decided<Option<Name>> {
    key.iter().try_for_each(|key| limits::at_most("the business key", key, limits::NAME))?;
    Ok(key.filter(|key| !key.is_empty()))
}

impl<'a> Run<'_, 'a> {
    /// Starts an instance in a root of its own.
    pub fn start_root(&mut self, start: Start<'_, 'a>) -> Decided<Id> {
        let id = self.new_root(self.tenant_for(start.definition));
        self.start(id, None, start).map(|()| id)
    }

    /// An instance of a shared definition belongs to the tenant of whoever starts it.
    pub fn tenant_for(&self, definition: &Definition) -> Name {
        let owner = &definition.info.tenant;
        if owner == DEFAULT_TENANT { &self.tx.access.home.tenant } else { owner }.clone()
    }

    /// Gives the id for the root's first instance.
    pub fn new_root(&mut self, tenant: Name) -> Id {
        let root = self.tx.new_id();
        self.tx.create(root, tenant);
        root.with(self.tx.next_number(root))
    }

    /// `id` must be new in its root. `caller` is the token of the call activity, if there is one.
    pub fn start(&mut self, id: Id, caller: Option<u32>, start: Start<'_, 'a>) -> Decided<()> {
        self.create(id, caller, None, start).map(|at| self.begin(at))
    }

    /// An instance with its variables and no token yet.
    pub fn create(
        &mut self,
        id: Id,
        caller: Option<u32>,
        restart_of: Option<Id>,
        start: Start<'_, 'a>,
    ) -> Decided<At<'a>> {
        let Start { definition, node, business_key, variables } = start;
        if self.tx.controls(definition)?.is_some_and(|controls| controls.suspended) {
            return Err(Code::Suspended
                .because(format!("the process definition {} is suspended", definition.info.long_id()))
                .into());
        }
        let business_key = checked_key(business_key)?;
        self.tx.take_business_key(id, definition, business_key.as_ref())?;
        let instance = Instance {
            definition: definition.info.id,
            business_key,
            history: self.tx.catalog(&self.tx.root(id.root).tenant)?.settings.history_level,
            restart_of,
            starter: self.tx.access.user().map(|user| user.id.clone()),
            by_outsider: self.tx.access.home.tenant != self.tx.root(id.root).tenant,
            started: self.tx.now,
            start_node: node.id.clone(),
            caller,
            parent: caller.and_then(|token| self.runtime(id.root).scopes(token).last()),
        };
        self.tx.emit(id.root, Event::InstanceStarted { n: id.n, instance });
        let at = At { id, node, definition };
        if let NodeKind::Start { initiator: Some(name), .. } = &node.kind {
            self.set(at, name, self.tx.access.person().cloned().map_or(Value::Null, Value::String))?;
        }
        self.set_all(at, variables)?;
        self.arm_all(at, &definition.graph.event_starts)?;
        Ok(at)
    }

    pub(super) fn set_business_key(&mut self, id: Id, key: Option<Name>) -> Decided<()> {
        let (key, runtime) = (checked_key(key)?, self.runtime(id.root));
        if runtime.instances[&id.n].business_key == key {
            return Ok(());
        }
        let definition = self.tx.definition(runtime.instances[&id.n].definition)?;
        self.tx.open_shelves_of(id)?;
        self.tx.release_business_key(id)?;
        self.tx.take_business_key(id, definition, key.as_ref())?;
        self.tx.emit(id.root, Event::BusinessKeySet { n: id.n, key });
        Ok(())
    }

    pub(super) fn complete_instance(&mut self, at: At<'a>) -> Decided<()> {
        self.notify(at, &at.graph().listeners, Moment::End)?;
        let call = self.pass_outputs(at)?;
        self.end_instance(at.id, Ending::Completed)?;
        call.map_or(Ok(()), |call| self.leave(call))
    }

    /// Where it was called, its call activity is cancelled too, and so is each scope that this leaves empty.
    pub fn cancel_from_outside(&mut self, instance: Id, reason: Option<String>) -> Decided<()> {
        let (ending, runtime) = (Ending::Canceled { reason }, self.runtime(instance.root));
        let mut top = instance.n;
        while let Some(outer) = runtime.outer(top).filter(|&outer| !runtime.runs_in(outer, Some(top))) {
            top = outer;
        }
        let top = instance.root.with(top);
        if self.token(top).is_none() {
            return self.cancel_instance(top, &ending);
        }
        self.require_no_gate_around(top)?;
        self.cancel_branch(top, &ending)
    }

    pub(super) fn cancel_instance(&mut self, id: Id, ending: &Ending) -> Decided<()> {
        self.clear(id, ending)?;
        let at = self.at(id)?;
        self.notify_of_cancelling(at, &at.graph().listeners, ending)?;
        self.end_instance(id, ending.clone())
    }

    fn end_instance(&mut self, id: Id, ending: Ending) -> Decided<()> {
        let leaves_nothing =
            id.n == 0 && self.runtime(id.root).instances.get(&0).is_some_and(|it| it.history == HistoryLevel::None);
        self.tx.release_business_key(id)?;
        self.release(id);
        self.tx.emit(id.root, Event::InstanceEnded { n: id.n, ending });
        if leaves_nothing {
            self.tx.forget(id.root);
        }
        Ok(())
    }
}
