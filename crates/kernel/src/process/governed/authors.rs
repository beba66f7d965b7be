//! Who has given a root's variables their values, and so is an editor of the documents that are made of them.

use std::collections::BTreeSet;

use paraf_expr::{Name, Value};
use paraf_model::{Governed, Graph, Mapping, NodeKind};
use serde::{Deserialize, Serialize};

use crate::chain::Digest;
use crate::process::{At, Event, Run, Variables};
use crate::{Code, Decided, RootId, encode};

/// Of all variables of one name in a root, whatever their scopes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Authorship {
    pub people: BTreeSet<Name>,
    /// Of the value that the last of them gave.
    pub digest: Digest,
}

impl<'a> Run<'_, 'a> {
    /// Before a value from the caller is set. A form that only hands back what it was shown edits nothing.
    pub(in crate::process) fn note_author(&mut self, at: At<'a>, name: &Name, value: &Value) -> Decided<()> {
        if self.settling {
            return Ok(());
        }
        if at.graph().may_reach_approvals {
            self.keep_outcome(at, name, value)?;
        }
        if self.tx.access.person().is_none() {
            return Ok(());
        }
        let root = self.tx.root(at.id.root);
        let matters = at.graph().may_reach_approvals || root.runtime.callers(at.id.n).next().is_some();
        if matters
            && let Some(by) = self.tx.access.actor_in(&root.tenant)
            && self.get(at, name, false)?.as_ref() != Some(value.plain())
        {
            self.tx.emit(at.id.root, Event::VariableGiven { name: name.clone(), by, digest: digest(value.plain()) });
        }
        Ok(())
    }

    /// Flows may depend on what a governed task has reported, so no caller changes that.
    fn keep_outcome(&mut self, at: At<'a>, name: &Name, value: &Value) -> Decided<()> {
        if self.get(at, name, false)?.is_some_and(|held| held != *value.plain())
            && self.reported(at.id.root, at.graph(), &BTreeSet::new())?.contains(name)
        {
            return Err(Code::Governed.because(format!("only its approval task sets the variable '{name}'")).into());
        }
        Ok(())
    }

    /// The variables that a graph's governed tasks set, and those that its calls bring back from theirs.
    fn reported(&self, root: RootId, graph: &Graph, callers: &BTreeSet<RootId>) -> Decided<BTreeSet<Name>> {
        let mut names = BTreeSet::new();
        for node in &graph.nodes {
            let own = node.governed().map(|task| [&task.outcome_variable, &task.request_variable]);
            names.extend(own.into_iter().flatten().cloned());
            let NodeKind::Call(call) = &node.kind else { continue };
            if call.outputs.is_empty() {
                continue;
            }
            let (mut seen, mut inner) = (callers.clone(), BTreeSet::new());
            match self.callees(root, call, &mut seen)? {
                None => inner.extend(Governed::USUAL_VARIABLES.map(Name::from)),
                Some(callees) => {
                    for callee in callees {
                        inner.append(&mut self.reported(root, callee, &seen)?);
                    }
                }
            }
            for output in &call.outputs {
                match output {
                    Mapping::All { .. } => names.extend(inner.iter().cloned()),
                    Mapping::Variable { source, target, .. } => {
                        names.extend(inner.contains(source).then(|| target.clone()))
                    }
                    Mapping::Computed { source, target, .. } => {
                        names.extend(
                            inner.iter().any(|name| source.source().contains(name.as_str())).then(|| target.clone()),
                        );
                    }
                    Mapping::BusinessKey(_) => {}
                }
            }
        }
        Ok(names)
    }

    /// For a restarted instance. Whoever had a hand in the earlier one is an editor of all that it passes on.
    pub fn inherit_authors(&mut self, at: At<'a>, variables: &Variables, people: &BTreeSet<Name>) {
        for (name, value) in variables.iter().filter(|_| at.graph().may_reach_approvals) {
            for by in people.iter().cloned() {
                self.tx.emit(at.id.root, Event::VariableGiven { name: name.clone(), by, digest: digest(value) });
            }
        }
    }

    /// A value that no person gave under its name was worked out, and may stem from anything that anybody gave.
    pub(super) fn editors(&self, root: RootId, values: &[(Name, Option<Value>)]) -> BTreeSet<Name> {
        let (authors, mut editors) = (&self.runtime(root).authors, BTreeSet::new());
        for (name, value) in values {
            match (authors.get(name), value) {
                (None, None) => {}
                (Some(given), _) if given.digest == digest(value.as_ref().unwrap_or(&Value::Null)) => {
                    editors.extend(given.people.iter().cloned());
                }
                _ => return authors.values().flat_map(|given| &given.people).cloned().collect(),
            }
        }
        editors
    }
}

fn digest(value: &Value) -> Digest {
    Digest::of(&encode(value))
}
