//! The life of a token: arrive, enter, leave. What a node does in between is in `elements`.

use paraf_expr::Name;
use paraf_model::{Graph, Node, NodeIx};

use super::{Ending, Event, Instance, Phase, Runtime, Token, Variables, Wait, WaitKind, Work};
use crate::catalog::Definition;
use crate::{Code, Decided, Error, Id, RootId, Tx, limits};

/// Moves one instance within one command. End every use with [`Run::settle`].
pub(crate) struct Run<'t, 'a> {
    pub tx: &'t mut Tx<'a>,
    pub root: RootId,
    pub instance: u32,
    pub definition: &'a Definition,
    /// Scopes and the nodes that tokens are about to reach in them. It is a stack because Camunda runs each
    /// branch to its wait state before it starts the next.
    agenda: Vec<(u32, &'a Node)>,
}

pub(crate) struct Start<'v> {
    /// Its number must be new in its root.
    pub id: Id,
    pub node: NodeIx,
    pub business_key: Option<Name>,
    pub variables: &'v Variables,
}

impl<'t, 'a> Run<'t, 'a> {
    pub fn start(tx: &'t mut Tx<'a>, definition: &'a Definition, start: Start<'_>) -> Decided<Self> {
        let Start { id, node, business_key, variables } = start;
        let node = &definition.graph[node];
        let instance = Instance {
            definition: definition.info.id,
            business_key,
            starter: tx.access.user().map(|user| user.id.clone()),
            started: tx.now,
            start_node: node.id.clone(),
        };
        tx.emit(id.root, Event::InstanceStarted { n: id.n, instance });
        let mut run = Self { tx, root: id.root, instance: id.n, definition, agenda: vec![(id.n, node)] };
        run.set_initiator(node)?;
        run.set_all(id.n, variables)?;
        Ok(run)
    }

    /// Takes up the instance that a scope lies in.
    pub fn resume(tx: &'t mut Tx<'a>, scope: Id) -> Decided<Self> {
        let running = tx.find(scope.root)?.and_then(|root| root.runtime.instance_of(scope.n));
        let (instance, running) = running.ok_or_else(|| Error::not_found("running instance or execution", scope))?;
        let definition = tx.definition(running.definition)?;
        Ok(Self { tx, root: scope.root, instance, definition, agenda: Vec::new() })
    }

    /// Runs until every token waits, and ends the instance if none is left.
    pub fn settle(&mut self) -> Decided<()> {
        let mut steps = 0;
        while let Some((scope, node)) = self.agenda.pop() {
            steps += 1;
            if steps > limits::STEPS {
                let cause = format!("{} activities ran without reaching a wait state", limits::STEPS);
                return Err(self.fault(node, cause).into());
            }
            if node.async_before { self.hold(scope, node, Work::Before)? } else { self.enter(scope, node)? }
        }
        if self.is_running() && self.runtime().tokens_in(self.instance).next().is_none() {
            self.emit(Event::InstanceEnded { n: self.instance, ending: Ending::Completed });
        }
        Ok(())
    }

    pub fn cancel(&mut self, reason: Option<String>) {
        let tokens: Vec<_> = self.runtime().tokens_in(self.instance).map(|(n, _)| n).collect();
        for token in tokens {
            self.remove(token, true);
        }
        self.emit(Event::InstanceEnded { n: self.instance, ending: Ending::Canceled { reason } });
    }

    pub fn is_running(&self) -> bool {
        self.runtime().instances.contains_key(&self.instance)
    }

    pub(super) fn has_pending_branch(&self, scope: u32) -> bool {
        self.agenda.iter().any(|&(pending, _)| pending == scope)
    }

    pub(super) fn arrive(&mut self, scope: u32, node: &'a Node) {
        self.agenda.push((scope, node));
    }

    pub(super) fn enter(&mut self, scope: u32, node: &'a Node) -> Decided<()> {
        let token = self.place(scope, node, Phase::Active);
        self.arm_boundaries(token, node)?;
        self.execute(token, node)
    }

    /// Ends a token's visit and follows the flows whose conditions hold.
    pub fn leave(&mut self, token: u32) -> Decided<()> {
        let node = self.node_of(token)?;
        let targets = self.enabled_targets(token, node)?;
        self.leave_for(token, node, &targets)
    }

    pub fn leave_for(&mut self, token: u32, node: &'a Node, targets: &[NodeIx]) -> Decided<()> {
        let (graph, scope) = (self.graph(), self.runtime().tokens[&token].scope);
        self.remove(token, false);
        if !node.async_after {
            self.agenda.extend(targets.iter().rev().map(|&target| (scope, &graph[target])));
            return Ok(());
        }
        if targets.is_empty() {
            return self.hold(scope, node, Work::After { next: None });
        }
        targets.iter().try_for_each(|&next| self.hold(scope, node, Work::After { next: Some(graph[next].id.clone()) }))
    }

    /// Parks a token beside a node until a job moves it on.
    fn hold(&mut self, scope: u32, node: &'a Node, work: Work) -> Decided<()> {
        let token = self.place(scope, node, Phase::InTransit);
        self.schedule(token, node, work)
    }

    fn place(&mut self, scope: u32, node: &Node, phase: Phase) -> u32 {
        let n = self.tx.next_number(self.root);
        self.emit(Event::TokenPlaced { n, token: Token { scope, node: node.id.clone(), phase } });
        n
    }

    /// Takes a token away with all that it still waits for.
    pub(super) fn remove(&mut self, token: u32, canceled: bool) {
        let waits: Vec<_> = self.runtime().waits_of(token).map(|(n, _)| n).collect();
        for n in waits {
            self.emit(Event::WaitClosed { n, canceled: true });
        }
        self.emit(Event::TokenRemoved { n: token, canceled });
    }

    pub fn open(&mut self, token: u32, node: &Node, kind: WaitKind) -> u32 {
        self.tx.open_wait(self.root, Some(token), node.id.clone(), kind)
    }

    /// Closes a wait because what it waited for has happened.
    pub fn fulfil(&mut self, wait: u32) {
        self.tx.close_wait(self.root, wait, false);
    }

    pub fn emit(&mut self, event: Event) {
        self.tx.emit(self.root, event);
    }

    pub fn runtime(&self) -> &Runtime {
        &self.tx.root(self.root).runtime
    }

    pub fn graph(&self) -> &'a Graph {
        &self.definition.graph
    }

    pub fn node(&self, id: &str) -> Result<&'a Node, Error> {
        self.definition.node(id)
    }

    pub fn node_of(&self, token: u32) -> Result<&'a Node, Error> {
        self.node(&self.runtime().tokens[&token].node)
    }

    pub(super) fn fault(&self, node: &Node, cause: impl std::fmt::Display) -> Error {
        Code::ExecutionFailed.because(format!("'{}' in process '{}': {cause}", node.id, self.graph().key))
    }
}

impl Tx<'_> {
    pub(crate) fn open_wait(&mut self, root: RootId, token: Option<u32>, node: Name, kind: WaitKind) -> u32 {
        let n = self.next_number(root);
        self.emit(root, Event::WaitOpened { n, wait: Wait { token, node, created: self.now, kind } });
        n
    }

    /// Closes a wait, and the incident that it caused.
    pub(crate) fn close_wait(&mut self, root: RootId, n: u32, canceled: bool) {
        super::incidents::resolve(self, root.with(n));
        self.emit(root, Event::WaitClosed { n, canceled });
    }

    /// An open wait that the caller's tenants may see, as the kind that `select` picks.
    pub(crate) fn wait<T: Clone>(&self, id: Id, what: &str, select: fn(&Wait) -> Option<&T>) -> Decided<(Wait, T)> {
        let wait = self.find(id.root)?.and_then(|root| root.runtime.waits.get(&id.n));
        let found = wait.and_then(|wait| Some((wait.clone(), select(wait)?.clone())));
        found.ok_or_else(|| Error::not_found(what, id).into())
    }
}
