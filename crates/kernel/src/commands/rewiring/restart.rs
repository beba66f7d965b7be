//! New instances that begin elsewhere than at their start event, with variables that are given or inherited.

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{require_few, require_of};
use crate::access::Right;
use crate::commands::instances::last_values;
use crate::commands::{DefinitionRef, InstanceView, StartProcess};
use crate::operation_log::PropertyChange;
use crate::process::{Event, Instance, Instruction, Run, Skip, Start, Stored, Variables};
use crate::{Code, Command, Decided, Error, Id, RootId, Tx};

/// It leaves steps out, so the caller must be allowed to operate the process as well as to start it.
#[derive(Clone, Debug, Serialize)]
pub struct StartProcessAt {
    pub start: StartProcess,
    pub instructions: Vec<Instruction>,
    pub skip: Skip,
}

/// Starts a new instance in the place of one that has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restart {
    pub definition: RootId,
    pub instructions: Vec<Instruction>,
    pub skip: Skip,
    /// Whether it gets the variables that the earlier one began with, and not those that it ended with.
    pub initial_variables: bool,
    pub keeps_business_key: bool,
}

/// What a root's journal says of one instance.
#[derive(Default)]
struct Past {
    /// As it was last.
    instance: Option<Instance>,
    initial: BTreeMap<Name, Stored>,
    /// All who started the root or gave it a value.
    authors: BTreeSet<Name>,
}

impl Command for StartProcessAt {
    type Reply = InstanceView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<InstanceView> {
        tx.access.bounds(Right::Start)?;
        let StartProcess { definition, business_key, variables, return_variables } = &self.start;
        let definition = tx.process(definition)?;
        tx.access.require_on(Right::Start, &definition.info.key)?;
        tx.access.require_on(Right::Operate, &definition.info.key)?;
        require_few(&self.instructions)?;
        let node = Instruction::first_node(&self.instructions, &definition.graph)?;
        let mut run = Run::new(tx);
        let id = run.new_root(run.tenant_for(definition));
        let at =
            run.create(id, None, None, Start { definition, node, business_key: business_key.clone(), variables })?;
        run.tx.log("ProcessInstance", "Create", id, vec![PropertyChange::to("startActivityId", &node.id)])?;
        run.begin_by(at, &self.instructions, self.skip)?;
        let variables = return_variables.then(|| last_values(tx, id)).transpose()?;
        Ok(InstanceView { variables, ..tx.started(id, definition) })
    }
}

impl Restart {
    pub(super) fn apply(&self, tx: &mut Tx<'_>, earlier: Id) -> Decided<()> {
        tx.access.bounds(Right::Operate)?;
        let definition = tx.process(&DefinitionRef::Id(self.definition))?;
        tx.access.require_on(Right::Operate, &definition.info.key)?;
        require_few(&self.instructions)?;
        let node = Instruction::first_node(&self.instructions, &definition.graph)?;
        let unknown = || Error::not_found("historic process instance", earlier);
        let history = tx.history(earlier.root)?.ok_or_else(unknown)?;
        let Past { instance, initial, authors } = Past::of(tx, earlier)?;
        let instance = instance.ok_or_else(unknown)?;
        require_of(earlier, instance.definition, self.definition)?;
        if history.runtime.instances.contains_key(&earlier.n) {
            return Err(Code::InvalidRequest.because(format!("the instance {earlier} has not ended")).into());
        }
        let last = history.variables.into_values().filter(|record| record.scope == earlier.n && !record.removed);
        let stored = if self.initial_variables { initial } else { last.map(|it| (it.name, it.value)).collect() };
        tx.load_parts(stored.values().filter_map(|value| Some((earlier.root, value.sealed()?))))?;
        let read = |(name, value): (&Name, &Stored)| Ok((name.clone(), tx.value(earlier.root, value)?));
        let variables = &stored.iter().map(read).collect::<Decided<Variables>>()?;

        let (tenant, mut run) = (tx.root(earlier.root).tenant.clone(), Run::new(tx));
        let (id, business_key) = (run.new_root(tenant), instance.business_key.filter(|_| self.keeps_business_key));
        let at = run.create(id, None, Some(earlier), Start { definition, node, business_key, variables })?;
        run.inherit_authors(at, variables, &authors);
        run.tx.log("ProcessInstance", "RestartProcessInstance", id, vec![PropertyChange::to("restartOf", earlier)])?;
        run.begin_by(at, &self.instructions, self.skip)
    }
}

impl Past {
    fn of(tx: &Tx<'_>, id: Id) -> Decided<Self> {
        let (mut past, mut has_begun) = (Self::default(), false);
        for event in tx.journal(id.root)?.iter().flat_map(|entry| &entry.events) {
            match event {
                Event::InstanceStarted { n, instance } => {
                    past.authors.extend(instance.starter.clone().filter(|_| *n == 0 && !instance.by_outsider));
                    past.instance = past.instance.or((*n == id.n).then(|| instance.clone()));
                }
                Event::InstanceMigrated { n, definition, .. } if *n == id.n => {
                    past.instance.iter_mut().for_each(|instance| instance.definition = *definition);
                }
                Event::BusinessKeySet { n, key } if *n == id.n => {
                    past.instance.iter_mut().for_each(|instance| instance.business_key.clone_from(key));
                }
                Event::TokenPlaced { token, .. } => has_begun |= token.scope == id.n,
                Event::VariableSet { scope, name, value, .. } if *scope == id.n && !has_begun => {
                    past.initial.insert(name.clone(), value.clone());
                }
                Event::VariableGiven { by, .. } => drop(past.authors.insert(by.clone())),
                _ => {}
            }
        }
        Ok(past)
    }
}
