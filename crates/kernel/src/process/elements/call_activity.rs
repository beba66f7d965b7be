//! Call activities. A called instance lives in its caller's root, so the two change together.

use paraf_model::{Binding, Call, Mapping, NodeKind, Target};

use crate::catalog::{Callee, Definition, Family};
use crate::process::{At, Ending, Run, Start};
use crate::{Decided, Id};

impl<'a> Run<'_, 'a> {
    pub(super) fn call(&mut self, at: At<'a>, call: &Call) -> Decided<()> {
        let root = at.id.root;
        let (variables, business_key) = self.gather(at, &call.inputs, true)?;
        let definition = self.bound(at, Family::Process, &call.process)?;
        let graph = &definition.graph;
        let node =
            &graph[graph.initial.ok_or_else(|| at.fault(format!("'{}' has no plain start event", graph.key)))?];
        let id = root.with(self.tx.next_number(root));
        self.start(id, Some(at.id.n), Start { definition, node, business_key, variables: &variables })
    }

    pub(super) fn bound(&mut self, at: At<'a>, family: Family, call: &Target) -> Decided<&'a Definition> {
        let key = self.name(at, "the called element", &call.key)?;
        let wanted = match &call.binding {
            Binding::Version(wanted) | Binding::VersionTag(wanted) => self.text(at, Some(wanted))?,
            Binding::Latest | Binding::Deployment => None,
        };
        let (named, own) = (self.text(at, call.tenant.as_ref())?, self.tx.root(at.id.root).tenant.clone());
        let callee = Callee { family, key: key.clone(), binding: &call.binding, version: wanted, tenant: named };
        let missing =
            || at.fault(format!("no version of the {} '{key}' that fits the call is deployed", family.name()));
        Ok(self.tx.callee(at.definition, &own, &callee)?.ok_or_else(missing)?)
    }

    /// Hands a called instance's results to its call activity, and gives that. None where it was not called.
    pub(in crate::process) fn pass_outputs(&mut self, instance: At<'a>) -> Decided<Option<At<'a>>> {
        let root = instance.id.root;
        let Some(caller) = self.runtime(root).outer(instance.id.n) else { return Ok(None) };
        let at = self.at(root.with(caller))?;
        let NodeKind::Call(call) = &at.node.kind else { unreachable!("only a call activity calls") };
        let (locals, others): (Vec<_>, Vec<_>) = call.outputs.iter().partition(|mapping| {
            matches!(
                mapping,
                Mapping::All { local: true }
                    | Mapping::Variable { local: true, .. }
                    | Mapping::Computed { local: true, .. }
            )
        });
        let (locals, others) = (self.gather(instance, locals, false)?.0, self.gather(instance, others, false)?.0);
        self.set_all(at, &others)?;
        self.set_all_local(at, &locals)?;
        Ok(Some(at))
    }

    pub(in crate::process) fn cancel_called(&mut self, call: Id, ending: &Ending) -> Decided<()> {
        let runtime = self.runtime(call.root);
        let called = runtime.held_in(call.n).find(|n| runtime.instances.contains_key(n));
        match called.map(|n| call.root.with(n)) {
            Some(called) => self.cancel_instance(called, ending),
            None => Ok(()),
        }
    }
}
