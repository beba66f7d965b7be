//! What is running in a root. Instances, tokens, variables and waits share one series of numbers.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use paraf_expr::{Name, Time, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Authorship, Event, Wait};
use crate::catalog::HistoryLevel;
use crate::chain::Sealed;
use crate::{Id, RootId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Runtime {
    pub instances: BTreeMap<u32, Instance>,
    pub tokens: BTreeMap<u32, Token>,
    /// By scope, which is an instance, a token or a task, and name.
    pub variables: BTreeMap<(u32, Name), Variable>,
    pub waits: BTreeMap<u32, Wait>,
    /// For each wide loop, how many of its running items are on shelves and so not in these maps.
    pub shelved: BTreeMap<u32, u32>,
    /// The instances that are suspended, also those on shelves.
    pub suspended: BTreeSet<u32>,
    /// By the name of the variable.
    pub authors: BTreeMap<Name, Authorship>,
    /// Each token, wait and called instance, after the scope that it is directly in and whether it is a running token.
    /// Those stand apart, because a loop may keep thousands of other things for compensation.
    #[serde(skip)]
    pub(super) held: BTreeSet<(u32, bool, u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    pub definition: RootId,
    pub business_key: Option<Name>,
    pub starter: Option<Name>,
    /// Whether the starter is of another tenant, so that the id is not of the root's own directory.
    pub by_outsider: bool,
    pub started: Time,
    pub start_node: Name,
    /// The token of the call activity that started it.
    pub caller: Option<u32>,
    /// The instance that this token is in.
    pub parent: Option<u32>,
    pub history: HistoryLevel,
    /// The ended instance that it was restarted from.
    pub restart_of: Option<Id>,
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
            Event::InstanceStarted { n, instance } => self.add_instance(*n, instance.clone()),
            Event::InstanceEnded { n, .. } => {
                self.suspended.remove(n);
                self.take_instance(*n);
                if self.instances.is_empty() {
                    self.authors.clear();
                }
                self.take_variables(*n).for_each(drop);
            }
            Event::TokenPlaced { n, token } => self.add_token(*n, token.clone()),
            Event::TokenRemoved { n, .. } => {
                self.take_token(*n);
                self.take_variables(*n).for_each(drop);
            }
            Event::PhaseChanged { n, phase } => {
                self.take_token(*n).into_iter().for_each(|token| self.add_token(*n, Token { phase: *phase, ..token }));
            }
            Event::VariableSet { n, scope, name, value } => {
                self.variables.insert((*scope, name.clone()), Variable { n: *n, value: value.clone() });
            }
            Event::VariableRemoved { scope, name } => drop(self.variables.remove(&(*scope, name.clone()))),
            Event::WaitOpened { n, wait } => self.add_wait(*n, wait.clone()),
            Event::WaitChanged { n, kind } => {
                self.waits.entry(*n).and_modify(|wait| wait.kind = kind.clone());
            }
            Event::WaitMoved { n, token } => {
                self.take_wait(*n).into_iter().for_each(|wait| self.add_wait(*n, Wait { token: Some(*token), ..wait }));
            }
            Event::WaitClosed { n, .. } => {
                self.take_wait(*n);
                self.take_variables(*n).for_each(drop);
            }
            Event::BusinessKeySet { n, key } => {
                self.instances.entry(*n).and_modify(|instance| instance.business_key.clone_from(key));
            }
            Event::InstanceSuspended { n, suspended: true } => drop(self.suspended.insert(*n)),
            Event::InstanceSuspended { n, suspended: false } => drop(self.suspended.remove(n)),
            Event::InstanceMigrated { n, definition, start_node } => {
                self.instances
                    .entry(*n)
                    .and_modify(|it| (it.definition, it.start_node) = (*definition, start_node.clone()));
            }
            Event::TokenMoved { n, token } => {
                self.take_token(*n).into_iter().for_each(|_| self.add_token(*n, token.clone()))
            }
            Event::WaitRebound { n, token, node } => {
                let rebound = self.take_wait(*n).map(|wait| Wait { token: Some(*token), node: node.clone(), ..wait });
                rebound.into_iter().for_each(|wait| self.add_wait(*n, wait));
            }
            Event::DecisionEvaluated { .. } | Event::Remarked { .. } | Event::VariableForgotten { .. } => {}
            Event::WorkReported { .. } => {}
            Event::VariableGiven { name, by, digest } => {
                let given = self.authors.entry(name.clone()).or_default();
                given.people.insert(by.clone());
                given.digest = *digest;
            }
        }
    }

    /// A scope and those around it, ending with its instance.
    pub fn scopes(&self, innermost: u32) -> impl Iterator<Item = u32> {
        let around = |scope: &u32| self.tokens.get(scope).map(|token| token.scope).or_else(|| self.owner(*scope));
        successors(Some(innermost), around)
    }

    /// The token of a task, which is a scope for variables too.
    pub fn owner(&self, task: u32) -> Option<u32> {
        self.waits.get(&task)?.token
    }

    /// The running instance that a scope is, or lies in.
    pub fn instance_of(&self, scope: u32) -> Option<(u32, &Instance)> {
        let n = self.scopes(scope).last()?;
        Some((n, self.instances.get(&n)?))
    }

    /// The numbers of the tokens, waits and called instances that are directly in a scope.
    pub fn held_in(&self, scope: u32) -> impl DoubleEndedIterator<Item = u32> {
        self.held.range((scope, false, 0)..=(scope, true, u32::MAX)).map(|&(.., n)| n)
    }

    pub fn tokens_in(&self, scope: u32) -> impl DoubleEndedIterator<Item = (u32, &Token)> {
        self.held_in(scope).filter_map(|n| Some((n, self.tokens.get(&n)?)))
    }

    /// Without those that are only kept for compensation.
    pub fn running_in(&self, scope: u32) -> impl DoubleEndedIterator<Item = (u32, &Token)> {
        self.held.range((scope, true, 0)..=(scope, true, u32::MAX)).map(|&(.., n)| (n, &self.tokens[&n]))
    }

    /// The running tokens at every depth, each before those inside it. Those of called instances are not among them.
    pub fn running_within(&self, scope: u32) -> Vec<u32> {
        self.running_in(scope).flat_map(|(n, _)| std::iter::once(n).chain(self.running_within(n))).collect()
    }

    /// Whether anything runs in a scope, on a shelf or not, other than `but`.
    pub fn runs_in(&self, scope: u32, but: Option<u32>) -> bool {
        self.shelved.contains_key(&scope) || self.running_in(scope).any(|(n, _)| Some(n) != but)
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

    pub fn waits_of(&self, token: u32) -> impl Iterator<Item = (u32, &Wait)> {
        self.held_in(token).filter_map(|n| Some((n, self.waits.get(&n)?)))
    }

    pub fn variables_in(&self, scope: u32) -> impl Iterator<Item = (&Name, &Variable)> {
        let range = (scope, Name::default())..(scope + 1, Name::default());
        self.variables.range(range).map(|((_, name), variable)| (name, variable))
    }

    /// The nearest variable of that name, with the scope that holds it.
    pub fn lookup(&self, innermost: u32, name: &Name) -> Option<(u32, &Variable)> {
        self.scopes(innermost).find_map(|scope| Some((scope, self.variables.get(&(scope, name.clone()))?)))
    }

    pub(super) fn add_instance(&mut self, n: u32, instance: Instance) {
        self.held.extend(instance.caller.map(|caller| (caller, false, n)));
        self.instances.insert(n, instance);
    }

    pub(super) fn add_token(&mut self, n: u32, token: Token) {
        self.held.insert(token.place(n));
        self.tokens.insert(n, token);
    }

    pub(super) fn add_wait(&mut self, n: u32, wait: Wait) {
        self.held.extend(wait.token.map(|token| (token, false, n)));
        self.waits.insert(n, wait);
    }

    pub(super) fn take_instance(&mut self, n: u32) -> Option<Instance> {
        let instance = self.instances.remove(&n)?;
        instance.caller.map(|caller| self.held.remove(&(caller, false, n)));
        Some(instance)
    }

    pub(super) fn take_token(&mut self, n: u32) -> Option<Token> {
        let token = self.tokens.remove(&n)?;
        self.held.remove(&token.place(n));
        Some(token)
    }

    pub(super) fn take_wait(&mut self, n: u32) -> Option<Wait> {
        let wait = self.waits.remove(&n)?;
        wait.token.map(|token| self.held.remove(&(token, false, n)));
        Some(wait)
    }

    pub(super) fn take_variables(&mut self, scope: u32) -> impl Iterator<Item = ((u32, Name), Variable)> {
        self.variables.extract_if((scope, Name::default())..(scope + 1, Name::default()), |_, _| true)
    }
}

impl Serialize for Runtime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Runtime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut runtime = Self::deserialize(deserializer)?;
        let tokens = runtime.tokens.iter().map(|(&n, token)| token.place(n));
        let waits = runtime.waits.iter().filter_map(|(&n, wait)| Some((wait.token?, false, n)));
        let called = runtime.instances.iter().filter_map(|(&n, instance)| Some((instance.caller?, false, n)));
        runtime.held = tokens.chain(waits).chain(called).collect();
        Ok(runtime)
    }
}

impl Token {
    fn place(&self, n: u32) -> (u32, bool, u32) {
        (self.scope, !matches!(self.phase, Phase::Kept { .. }), n)
    }

    /// Whether it stands for the body around an activity that repeats. No id in a file can hold a `#`.
    pub fn is_body(&self) -> bool {
        self.node.contains('#')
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
