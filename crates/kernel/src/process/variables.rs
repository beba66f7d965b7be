//! Reading and writing variables through their scopes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use paraf_expr::{Name, Value};
use paraf_model::{NodeKind, VariableChange};

use super::elements::Changed;
use super::{At, Event, Run, Stored};
use crate::chain::Digest;
use crate::{Code, Decided, Id, RootId, Tx, decode, encode, limits};

pub type Variables = BTreeMap<Name, Value>;

/// What a variable is found by. Equal numbers hash alike whatever their types; documents and bytes have no hash.
pub fn variable_hash(name: &str, value: &Value) -> Option<i64> {
    let hash = |kind: &[u8], content: &[u8]| {
        let Digest([a, b, c, d, e, f, g, h, ..]) = Digest::of_fields(&[name.as_bytes(), kind, content]);
        Some(i64::from_be_bytes([a, b, c, d, e, f, g, h]))
    };
    match value.plain() {
        Value::Null => hash(b"null", &[]),
        Value::Boolean(truth) => hash(b"boolean", &[u8::from(*truth)]),
        Value::String(text) => hash(b"text", text.as_bytes()),
        Value::Date(time) => hash(b"date", &time.millis().to_be_bytes()),
        Value::Double(number) if (*number as i64) as f64 == *number => hash(b"whole", &(*number as i64).to_be_bytes()),
        Value::Double(number) => hash(b"double", &number.to_be_bytes()),
        other => hash(b"whole", &other.as_i64()?.to_be_bytes()),
    }
}

fn is_shallow(value: &Value, levels: usize) -> bool {
    let fits = |inner| levels > 0 && is_shallow(inner, levels - 1);
    match value {
        Value::List(items) => items.iter().all(fits),
        Value::Map(entries) => entries.iter().map(|(_, inner)| inner).all(fits),
        _ => true,
    }
}

impl Tx<'_> {
    /// Counts copies of a value against what one command may write.
    pub(super) fn spend(&mut self, name: &str, value: &Value, copies: usize) -> Decided<()> {
        self.value_bytes += value.size() * copies;
        if self.value_bytes > limits::WRITTEN || !is_shallow(value, limits::NESTING) {
            let message = format!("'{name}' is nested too deeply, or takes the command past 64 MiB of values");
            return Err(Code::TooLarge.because(message).into());
        }
        Ok(())
    }

    /// A large value is sealed in a part of its own.
    pub(crate) fn stored_value(&mut self, root: RootId, name: &str, value: Value) -> Decided<Stored> {
        if value.size() <= limits::INLINE_VALUE {
            return Ok(Stored::Inline(value));
        }
        self.spend(name, &value, 1)?;
        Ok(Stored::Large { sealed: self.seal(root, &encode(&value), false), hash: variable_hash(name, &value) })
    }

    pub(crate) fn value(&self, root: RootId, stored: &Stored) -> Decided<Value> {
        match stored {
            Stored::Inline(value) => Ok(value.clone()),
            Stored::Large { sealed, .. } => Ok(match self.decoded.borrow_mut().entry(root.with(sealed.part)) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(decode(self.unseal(root, sealed)?)?).clone(),
            }),
        }
    }

    /// The variables that a scope sees, or with `local` only its own, whose names pass `wanted`.
    pub(crate) fn variables(&self, scope: Id, local: bool, wanted: impl Fn(&Name) -> bool) -> Decided<Variables> {
        let runtime = &self.root(scope.root).runtime;
        let mut visible = BTreeMap::new();
        for holder in runtime.scopes(scope.n).take(if local { 1 } else { usize::MAX }) {
            for (name, variable) in runtime.variables_in(holder).filter(|(name, _)| wanted(name)) {
                visible.entry(name).or_insert(&variable.value);
            }
        }
        self.load_parts(visible.values().filter_map(|stored| Some((scope.root, stored.sealed()?))))?;
        visible.into_iter().map(|(name, stored)| Ok((name.clone(), self.value(scope.root, stored)?))).collect()
    }
}

impl<'a> Run<'_, 'a> {
    pub(super) fn get(&self, at: At<'a>, name: &Name, local: bool) -> Decided<Option<Value>> {
        Ok(self.get_marked(at, name, local)?.map(|value| value.plain().clone()))
    }

    /// A transient variable keeps its mark, so that it stays transient wherever it is copied to.
    pub(super) fn get_marked(&self, at: At<'a>, name: &Name, local: bool) -> Decided<Option<Value>> {
        self.find(at, name, local).map(|stored| self.tx.value(at.id.root, stored)).transpose()
    }

    pub(super) fn find(&self, at: At<'a>, name: &Name, local: bool) -> Option<&Stored> {
        if local { self.held_by(self.local(at).id, name) } else { self.nearest(at, name).map(|(_, stored)| stored) }
    }

    /// The variables that a scope sees, or with `local` only its own. Those that are transient keep their marks.
    pub(super) fn all_marked(&self, at: At<'a>, local: bool) -> Decided<Variables> {
        let mut variables = self.tx.variables(at.id, local, |_| true)?;
        for (_, name) in self.tx.transient.keys() {
            let visible = self.nearest(at, name).filter(|(holder, _)| !local || *holder == at.id.n);
            if let Some((_, Stored::Inline(value))) = visible {
                variables.insert(name.clone(), value.clone());
            }
        }
        Ok(variables)
    }

    fn nearest(&self, at: At<'a>, name: &Name) -> Option<(u32, &Stored)> {
        let mut scopes = self.runtime(at.id.root).scopes(at.id.n);
        scopes.find_map(|scope| Some((scope, self.held_by(at.id.root.with(scope), name)?)))
    }

    fn held_by(&self, scope: Id, name: &Name) -> Option<&Stored> {
        let stored = self.runtime(scope.root).variables.get(&(scope.n, name.clone()));
        stored.map(|variable| &variable.value).or_else(|| self.tx.transient.get(&(scope, name.clone())))
    }

    /// Overwrites the nearest variable of that name, or else creates it on the instance.
    pub fn set(&mut self, at: At<'a>, name: &Name, value: Value) -> Decided<()> {
        let instance = || self.runtime(at.id.root).scopes(at.id.n).last();
        let holder = self.nearest(at, name).map(|(holder, _)| holder).or_else(instance);
        self.set_in(at.within(holder.unwrap_or(at.id.n)), name, value)
    }

    pub fn set_all(&mut self, at: At<'a>, variables: &Variables) -> Decided<()> {
        variables.iter().try_for_each(|(name, value)| {
            self.note_author(at, name, value)?;
            self.set(at, name, value.clone())
        })
    }

    pub fn set_all_local(&mut self, at: At<'a>, variables: &Variables) -> Decided<()> {
        self.set_all_in(self.local(at), variables)
    }

    pub fn set_all_in(&mut self, holder: At<'a>, variables: &Variables) -> Decided<()> {
        variables.iter().try_for_each(|(name, value)| {
            self.note_author(holder, name, value)?;
            self.set_in(holder, name, value.clone())
        })
    }

    pub fn unset_all(&mut self, at: At<'a>, names: &[Name]) -> Decided<()> {
        for name in names {
            if self.nearest(at, name).is_some() {
                self.note_author(at, name, &Value::Null)?;
                self.unset(at, name);
            }
        }
        Ok(())
    }

    pub(super) fn set_in(&mut self, holder: At<'a>, name: &Name, value: Value) -> Decided<()> {
        let Id { root, n: scope } = holder.id;
        limits::name("a variable's name", name)?;
        let known = self.runtime(root).variables.get(&(scope, name.clone())).map(|variable| variable.n);
        let key = (holder.id, name.clone());
        let was_transient = self.tx.transient.contains_key(&key);
        if value.is_transient() && known.is_some() || !value.is_transient() && was_transient {
            return Err(holder.fault(format!("the variable '{name}' cannot be both transient and stored")).into());
        }
        let how = if known.is_some() || was_transient { VariableChange::Update } else { VariableChange::Create };
        self.note_change(holder, name, how);
        if value.is_transient() {
            self.tx.transient.insert(key, Stored::Inline(value));
            return Ok(());
        }
        let n = known.unwrap_or_else(|| self.tx.next_number(root));
        let value = self.stored(holder, name, value)?;
        self.tx.emit(root, Event::VariableSet { n, scope, name: name.clone(), value });
        Ok(())
    }

    pub(super) fn stored(&mut self, at: At<'a>, name: &str, value: Value) -> Decided<Stored> {
        self.tx.stored_value(at.id.root, name, value)
    }

    pub fn unset(&mut self, at: At<'a>, name: &Name) {
        if let Some((scope, _)) = self.nearest(at, name) {
            if self.tx.transient.remove(&(at.id.root.with(scope), name.clone())).is_none() {
                self.tx.emit(at.id.root, Event::VariableRemoved { scope, name: name.clone() });
            }
            self.note_change(at.within(scope), name, VariableChange::Delete);
        }
    }

    fn note_change(&mut self, holder: At<'a>, name: &Name, how: VariableChange) {
        self.note_write(holder, name);
        if holder.graph().has_conditions {
            self.changed.push(Changed { scope: holder.id, name: name.clone(), how });
        }
    }

    /// The scope that an activity around `at`, or the process, has for that id.
    pub(super) fn enclosing(&self, at: At<'a>, id: &Name) -> Decided<At<'a>> {
        let runtime = self.runtime(at.id.root);
        let is_named = |n: &u32| match runtime.tokens.get(n) {
            Some(token) => token.node == *id,
            None => runtime.instances.contains_key(n) && at.graph().key == *id,
        };
        let scope = runtime.scopes(at.id.n).find(is_named).map(|n| at.within(n));
        Ok(scope.ok_or_else(|| at.fault(format!("it does not lie in a scope with the id '{id}'")))?)
    }

    /// Where "local" is. In Camunda a lone activity that is no scope runs on its parent's execution.
    pub fn local(&self, at: At<'a>) -> At<'a> {
        use NodeKind::{Call, Catch, EventGateway, ExternalTask, MultiInstance, SubProcess};
        let (node, outside) = (at.node, self.outside(at));
        let own_execution = !(node.boundaries.is_empty() && node.inputs.is_empty() && node.outputs.is_empty())
            || matches!(
                node.kind,
                Catch(Some(_)) | ExternalTask(_) | SubProcess { .. } | MultiInstance(_) | Call(_) | EventGateway
            )
            || node.activity_type == "intermediateLinkCatch"
            || self.runtime(at.id.root).runs_in(outside.id.n, Some(at.id.n))
            || self.agenda.has_moves_in(outside.id);
        if own_execution { at } else { outside }
    }
}
