//! Who has given a root's variables their values, and so is an editor of the documents that are made of them.

use std::collections::BTreeSet;

use paraf_expr::{Name, Value};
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
        let mut tasks = at.graph().nodes.iter().filter_map(|node| node.governed());
        if tasks.any(|task| task.outcome_variable == *name || task.request_variable == *name)
            && self.get(at, name, false)?.is_some_and(|held| held != *value.plain())
        {
            return Err(Code::Governed.because(format!("only its approval task sets the variable '{name}'")).into());
        }
        Ok(())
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
