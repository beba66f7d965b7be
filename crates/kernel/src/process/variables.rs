//! Reading and writing variables through their scopes.

use std::collections::BTreeMap;

use paraf_expr::{Name, Value};
use paraf_model::NodeKind;

use super::{Event, Run, Stored};
use crate::chain::Digest;
use crate::{Code, Decided, Id, RootId, Tx, decode, encode, limits};

pub type Variables = BTreeMap<Name, Value>;

/// What a variable is found by. Equal numbers hash alike whatever their types; documents and bytes have no hash.
pub fn variable_hash(name: &str, value: &Value) -> Option<i64> {
    let hash = |kind: &[u8], content: &[u8]| {
        let Digest([a, b, c, d, e, f, g, h, ..]) = Digest::of_fields(&[name.as_bytes(), kind, content]);
        Some(i64::from_be_bytes([a, b, c, d, e, f, g, h]))
    };
    match value {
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
    pub(crate) fn value(&self, root: RootId, stored: &Stored) -> Decided<Value> {
        match stored {
            Stored::Inline(value) => Ok(value.clone()),
            Stored::Large { sealed, .. } => Ok(decode(self.unseal(root, sealed)?)?),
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

impl Run<'_, '_> {
    /// Overwrites the nearest variable of that name, or else creates it on the instance.
    pub fn set(&mut self, scope: u32, name: &Name, value: Value) -> Decided<()> {
        let holder = self.runtime().lookup(scope, name).map_or(self.instance, |(holder, _)| holder);
        self.set_in(holder, name, value)
    }

    pub fn set_all(&mut self, scope: u32, variables: &Variables) -> Decided<()> {
        variables.iter().try_for_each(|(name, value)| self.set(scope, name, value.clone()))
    }

    pub fn set_all_local(&mut self, scope: u32, variables: &Variables) -> Decided<()> {
        let holder = self.local_scope(scope)?;
        variables.iter().try_for_each(|(name, value)| self.set_in(holder, name, value.clone()))
    }

    pub(super) fn set_in(&mut self, scope: u32, name: &Name, value: Value) -> Decided<()> {
        limits::name("a variable's name", name)?;
        let known = self.runtime().variables.get(&(scope, name.clone())).map(|variable| variable.n);
        let n = known.unwrap_or_else(|| self.tx.next_number(self.root));
        let size = value.size();
        let value = if size > limits::INLINE_VALUE {
            if self.tx.sealed_bytes() + size > limits::WRITTEN || !is_shallow(&value, limits::NESTING) {
                let message = format!("'{name}' is nested too deeply, or takes the command past 64 MiB of values");
                return Err(Code::TooLarge.because(message).into());
            }
            Stored::Large { sealed: self.tx.seal(self.root, &encode(&value), false), hash: variable_hash(name, &value) }
        } else {
            Stored::Inline(value)
        };
        self.emit(Event::VariableSet { n, scope, name: name.clone(), value });
        Ok(())
    }

    pub fn unset(&mut self, scope: u32, name: &Name) {
        if let Some((scope, _)) = self.runtime().lookup(scope, name) {
            self.emit(Event::VariableRemoved { scope, name: name.clone() });
        }
    }

    /// Where "local" is. In Camunda a lone activity that catches no event runs on its parent's execution.
    pub(super) fn local_scope(&self, scope: u32) -> Decided<u32> {
        let Some(token) = self.runtime().tokens.get(&scope) else { return Ok(scope) };
        let node = self.node(&token.node)?;
        let own_execution = !node.boundaries.is_empty()
            || matches!(node.kind, NodeKind::Catch(Some(_)) | NodeKind::ExternalTask(_))
            || self.runtime().tokens_in(token.scope).any(|(other, _)| other != scope)
            || self.has_pending_branch(token.scope);
        Ok(if own_execution { scope } else { token.scope })
    }
}
