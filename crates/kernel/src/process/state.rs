//! What is running in a root. Instances, tokens, variables and waits share one series of numbers.

use std::collections::BTreeMap;
use std::iter::successors;

use paraf_expr::{Name, Time, Value};
use serde::{Deserialize, Serialize};

use super::{Event, Wait};
use crate::RootId;
use crate::chain::Sealed;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    pub instances: BTreeMap<u32, Instance>,
    pub tokens: BTreeMap<u32, Token>,
    /// By scope, which is an instance or a token, and name.
    pub variables: BTreeMap<(u32, Name), Variable>,
    pub waits: BTreeMap<u32, Wait>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    pub definition: RootId,
    pub business_key: Option<Name>,
    pub starter: Option<Name>,
    pub started: Time,
    pub start_node: Name,
    /// The token of the call activity that started it.
    pub caller: Option<u32>,
    /// The instance that this token is in.
    pub parent: Option<u32>,
}

/// One visit to one node. It is what Camunda calls an activity instance, and serves as its execution too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    /// The instance or token that encloses it.
    pub scope: u32,
    pub node: Name,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Active,
    /// Held in front of or behind its node by an asynchronous continuation. History does not show it.
    InTransit,
    /// Around one item of a parallel loop, to hold its variables.
    Item,
    /// A subprocess, or an item, that has completed and can still be compensated.
    Kept {
        item: bool,
    },
    /// Around a compensation handler. Its thrower, or else its scope, waits for it.
    Handling {
        thrower: Option<u32>,
    },
    /// A kept subprocess whose compensation runs.
    Undoing {
        thrower: Option<u32>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub n: u32,
    pub value: Stored,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stored {
    Inline(Value),
    /// Kept beside the root, so that commands which do not read it do not pay for it.
    Large {
        sealed: Sealed,
        hash: Option<i64>,
    },
}

impl Runtime {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::InstanceStarted { n, instance } => drop(self.instances.insert(*n, instance.clone())),
            Event::InstanceEnded { n, .. } => {
                self.instances.remove(n);
                self.drop_variables(*n);
            }
            Event::TokenPlaced { n, token } => drop(self.tokens.insert(*n, token.clone())),
            Event::TokenRemoved { n, .. } => {
                self.tokens.remove(n);
                self.drop_variables(*n);
            }
            Event::PhaseChanged { n, phase } => {
                self.tokens.entry(*n).and_modify(|token| token.phase = *phase);
            }
            Event::VariableSet { n, scope, name, value } => {
                self.variables.insert((*scope, name.clone()), Variable { n: *n, value: value.clone() });
            }
            Event::VariableRemoved { scope, name } => drop(self.variables.remove(&(*scope, name.clone()))),
            Event::WaitOpened { n, wait } => drop(self.waits.insert(*n, wait.clone())),
            Event::WaitChanged { n, kind } => {
                self.waits.entry(*n).and_modify(|wait| wait.kind = kind.clone());
            }
            Event::WaitClosed { n, .. } => drop(self.waits.remove(n)),
        }
    }

    /// A scope and those around it, ending with its instance.
    pub fn scopes(&self, innermost: u32) -> impl Iterator<Item = u32> {
        successors(Some(innermost), |scope| self.tokens.get(scope).map(|token| token.scope))
    }

    /// The running instance that a scope is, or lies in.
    pub fn instance_of(&self, scope: u32) -> Option<(u32, &Instance)> {
        let n = self.scopes(scope).last()?;
        Some((n, self.instances.get(&n)?))
    }

    pub fn tokens_in(&self, scope: u32) -> impl Iterator<Item = (u32, &Token)> {
        self.tokens.range(scope..).filter(move |(_, token)| token.scope == scope).map(|(&n, token)| (n, token))
    }

    /// Without those that are only kept for compensation.
    pub fn running_in(&self, scope: u32) -> impl Iterator<Item = (u32, &Token)> {
        self.tokens_in(scope).filter(|(_, token)| !matches!(token.phase, Phase::Kept { .. }))
    }

    /// The tokens that stand for an activity, each in the nearest scope that does. The others only hold things.
    /// The items of a loop that is being undone show as one.
    pub fn activities(&self) -> Vec<(u32, Token)> {
        let (mut activities, mut shown_as, mut undoing) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (&n, token) in &self.tokens {
            let scope = shown_as.get(&token.scope).copied().unwrap_or(token.scope);
            let stands_in = match token.phase {
                Phase::Active | Phase::InTransit => n,
                Phase::Undoing { .. } => *undoing.entry((scope, &token.node)).or_insert(n),
                Phase::Item | Phase::Kept { .. } | Phase::Handling { .. } => scope,
            };
            shown_as.insert(n, stands_in);
            activities.extend((stands_in == n).then(|| (n, Token { scope, ..token.clone() })));
        }
        activities
    }

    /// The scope around a token, or the call activity around a called instance.
    pub fn outer(&self, scope: u32) -> Option<u32> {
        self.tokens.get(&scope).map(|token| token.scope).or_else(|| self.instances.get(&scope)?.caller)
    }

    /// The call activities around a scope, innermost first.
    pub fn callers(&self, scope: u32) -> impl Iterator<Item = u32> {
        let caller = |inner: &u32| self.instance_of(*inner)?.1.caller;
        successors(caller(&scope), caller)
    }

    /// A token's waits are younger than it, so the search starts at its own number.
    pub fn waits_of(&self, token: u32) -> impl Iterator<Item = (u32, &Wait)> {
        self.waits.range(token..).filter(move |(_, wait)| wait.token == Some(token)).map(|(&n, wait)| (n, wait))
    }

    pub fn variables_in(&self, scope: u32) -> impl Iterator<Item = (&Name, &Variable)> {
        let range = (scope, Name::default())..(scope + 1, Name::default());
        self.variables.range(range).map(|((_, name), variable)| (name, variable))
    }

    /// The nearest variable of that name, with the scope that holds it.
    pub fn lookup(&self, innermost: u32, name: &Name) -> Option<(u32, &Variable)> {
        self.scopes(innermost).find_map(|scope| Some((scope, self.variables.get(&(scope, name.clone()))?)))
    }

    fn drop_variables(&mut self, scope: u32) {
        let range = (scope, Name::default())..(scope + 1, Name::default());
        self.variables.extract_if(range, |_, _| true).for_each(drop);
    }
}

impl Stored {
    pub fn sealed(&self) -> Option<Sealed> {
        match self {
            Self::Inline(_) => None,
            Self::Large { sealed, .. } => Some(*sealed),
        }
    }

    /// Roughly the bytes that it takes in its root's record.
    pub fn inline_size(&self) -> usize {
        if let Self::Inline(value) = self { value.size() } else { 0 }
    }

    /// What the variable is found by.
    pub fn hash(&self, name: &str) -> Option<i64> {
        match self {
            Self::Inline(value) => super::variable_hash(name, value),
            Self::Large { hash, .. } => *hash,
        }
    }
}
