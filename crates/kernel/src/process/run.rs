//! The life of a token: arrive, enter, leave, take a flow. What a node does in between is in `elements`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::successors;

use paraf_expr::{Name, effort};
use paraf_model::{Flow, Graph, Moment, Node, NodeKind, Throw};

use super::agenda::Agenda;
use super::context::Context;
use super::elements::{Changed, Collection};
use super::{Event, Phase, Runtime, Token, Variables, Wait, WaitKind, Work};
use crate::catalog::Definition;
use crate::{Code, Decided, Error, Id, RootId, Tx, limits};

/// What an activity costs by itself, in steps of a script.
const EFFORT_PER_ACTIVITY: usize = 200;

/// Moves tokens within one command, in any number of roots. End every use with [`Run::settle`].
pub(crate) struct Run<'t, 'a> {
    pub tx: &'t mut Tx<'a>,
    pub(super) agenda: Agenda<'a>,
    /// Changes to variables that conditional events have yet to see.
    pub(super) changed: Vec<Changed>,
    pub(super) noticing: bool,
    /// Whether the model is at work, so that what is written now is not the caller's own.
    pub(super) settling: bool,
    /// The code and message of a BPMN error that a script has just thrown.
    pub(super) thrown: Option<(Name, Option<Name>)>,
    /// The token whose end listener has thrown one. Its listeners do not run again when that error ends it.
    pub(super) failed_at_end: Option<Id>,
    /// The roots in which tokens have moved since all last waited.
    pub(super) stirred: BTreeSet<RootId>,
    /// The scopes that have been emptied since then.
    pub(super) cleared: Vec<Id>,
    /// The inclusive joins that remain to be tried in this round, last first.
    pub(super) joins: Vec<At<'a>>,
    /// By definition and inclusive join, the nodes that lead there.
    pub(super) upstream: BTreeMap<(RootId, &'a str), HashSet<&'a str>>,
    /// By the body of their loop.
    pub(super) collections: BTreeMap<Id, Collection>,
    /// Variables for an event subprocess that a message is about to start, by its id.
    pub(super) payload: Option<(Name, super::Variables)>,
    pub skip: Skip,
    /// The instance that is being modified, which does not end with its last path.
    pub(super) preserved: Option<Id>,
    steps: u32,
    /// The thread's effort when the steps were at zero.
    effort_before: u64,
}

/// What an operator has asked not to run. A listener or output that fails would otherwise bar cancelling.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Skip {
    pub listeners: bool,
    /// Inputs too, where something is entered.
    pub outputs: bool,
}

/// A node, and the token or instance in whose scope something happens at it.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub id: Id,
    pub node: &'a Node,
    pub definition: &'a Definition,
}

/// A token between two nodes. Each `At` has the scope that it moves in.
#[derive(Clone, Copy)]
pub(super) enum Move<'a> {
    Take(At<'a>, &'a Flow),
    Arrive(At<'a>),
    /// The node had no flow to take.
    End(At<'a>),
    /// The items of a parallel loop whose tokens have the numbers from the first to the second have yet to begin.
    Items(At<'a>, u32, u32),
    /// A listener has asked to complete this task. Here the `At` is the task's own token.
    Complete(At<'a>, Id),
}

impl<'a> At<'a> {
    pub fn graph(&self) -> &'a Graph {
        &self.definition.graph
    }

    pub fn to(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    pub fn within(self, scope: u32) -> Self {
        Self { id: self.id.root.with(scope), ..self }
    }

    pub(super) fn is_process_start(&self) -> bool {
        self.node.parent.is_none() && matches!(self.node.kind, NodeKind::Start { .. })
    }

    pub(super) fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Code::ExecutionFailed.because(format!("'{}' in process '{}': {cause}", self.node.id, self.graph().key))
    }
}

impl<'a> Move<'a> {
    /// Conditions see the variables that an instance is born with only after its start listeners have run.
    fn starts_instance(&self) -> bool {
        matches!(self, Self::Arrive(at) if at.is_process_start())
    }

    pub fn at(&self) -> At<'a> {
        let (Self::Take(at, _) | Self::Arrive(at) | Self::End(at) | Self::Items(at, ..) | Self::Complete(at, _)) = self;
        *at
    }
}

impl<'t, 'a> Run<'t, 'a> {
    pub fn new(tx: &'t mut Tx<'a>) -> Self {
        Self {
            tx,
            agenda: Agenda::default(),
            changed: Vec::new(),
            noticing: false,
            settling: false,
            thrown: None,
            failed_at_end: None,
            stirred: BTreeSet::new(),
            cleared: Vec::new(),
            joins: Vec::new(),
            upstream: BTreeMap::new(),
            collections: BTreeMap::new(),
            payload: None,
            skip: Skip::default(),
            preserved: None,
            steps: 0,
            effort_before: effort::spent(),
        }
    }

    /// A token at its node, or an instance at its start event.
    pub fn at(&self, id: Id) -> Decided<At<'a>> {
        let runtime = self.tx.reach(id)?.map(|root| &root.runtime);
        let found = runtime.and_then(|runtime| Some((runtime.tokens.get(&id.n), runtime.instance_of(id.n)?.1)));
        let (token, instance) = found.ok_or_else(|| Error::not_found("running instance or execution", id))?;
        let definition = self.tx.definition(instance.definition)?;
        Ok(At { id, node: definition.node(token.map_or(&instance.start_node, |token| &token.node))?, definition })
    }

    /// Camunda runs a lone activity on its instance's own execution, so clients name it by the instance's id.
    pub fn lone_activity_or(&self, at: At<'a>) -> Decided<At<'a>> {
        match self.runtime(at.id.root).running_in(at.id.n).collect::<Vec<_>>()[..] {
            [(lone, _)] => self.at(at.id.root.with(lone)),
            _ => Ok(at),
        }
    }

    /// Runs until every token waits.
    pub fn settle(&mut self) -> Decided<()> {
        let was_settling = std::mem::replace(&mut self.settling, true);
        loop {
            if !self.agenda.peek().is_some_and(Move::starts_instance) {
                self.notice_changes()?;
            }
            match self.agenda.pop() {
                Some(Move::Take(from, flow)) if from.node.async_after => {
                    self.hold(from, Work::After { flow: Some(flow.id.clone()) })?;
                }
                Some(Move::End(from)) if from.node.async_after => self.hold(from, Work::After { flow: None })?,
                Some(Move::Take(from, flow)) => self.take(from, flow)?,
                Some(Move::End(from)) => self.end_path(from.id)?,
                Some(Move::Arrive(at)) => self.arrive(at)?,
                Some(Move::Items(inner, next, last)) => self.begin_item(inner, next, last),
                Some(Move::Complete(at, task)) => self.complete_task(at, task)?,
                None if self.release_a_join()? => {}
                None if self.serve_governed_tasks()? => {}
                None => {
                    (self.steps, self.effort_before) = (0, effort::spent());
                    self.settling = was_settling;
                    self.stirred.clear();
                    self.cleared.clear();
                    return Ok(self.tx.require_undisturbed()?);
                }
            }
        }
    }

    pub fn skipping(&mut self, skip: Skip, work: impl FnOnce(&mut Self) -> Decided<()>) -> Decided<()> {
        let before = std::mem::replace(&mut self.skip, skip);
        let done = work(self);
        self.skip = before;
        done
    }

    /// Starts a node in the scope that `at` names, once the current step is over.
    pub(super) fn begin(&mut self, at: At<'a>) {
        self.agenda.push(Move::Arrive(at));
    }

    pub(super) fn take(&mut self, from: At<'a>, flow: &'a Flow) -> Decided<()> {
        let mut context = Context { event: Some("take"), flow: Some(&flow.id), ..Context::at(from) };
        flow.listeners.iter().try_for_each(|listener| context.compute(self, listener).map(drop))?;
        self.begin(from.to(&from.graph()[flow.target]));
        Ok(())
    }

    pub(super) fn arrive(&mut self, at: At<'a>) -> Decided<()> {
        self.count_step(at)?;
        if matches!(at.node.kind, NodeKind::Throw(Throw::Terminate | Throw::Cancel)) {
            self.interrupt(at.id)?;
        }
        if at.node.async_before { self.hold(at, Work::Before) } else { self.enter(at) }
    }

    pub(super) fn enter(&mut self, outside: At<'a>) -> Decided<()> {
        if outside.is_process_start() {
            self.notify(outside, &outside.graph().listeners, Moment::Start)?;
            if !self.survives_entry(outside)? {
                return Ok(());
            }
        }
        self.step_in(outside, &Variables::new())?.map_or(Ok(()), |at| self.execute(at))
    }

    /// Places a token and does all that comes before its node's own work. None if that has interrupted it.
    pub(super) fn step_in(&mut self, outside: At<'a>, locals: &Variables) -> Decided<Option<At<'a>>> {
        let nests =
            matches!(outside.node.kind, NodeKind::SubProcess { .. } | NodeKind::MultiInstance(_) | NodeKind::Call(_));
        let runtime = self.runtime(outside.id.root);
        if nests && successors(Some(outside.id.n), |&scope| runtime.outer(scope)).nth(limits::SCOPES).is_some() {
            return Err(outside
                .fault(format!("calls and subprocesses are nested more than {} levels deep", limits::SCOPES))
                .into());
        }
        let at = self.place(outside, Phase::Active);
        self.take_payload(at)?;
        self.prepare(at, locals)?;
        let heard = self.notify(at, &at.node.listeners, Moment::Start);
        Ok((self.unless_thrown(at, heard)?.is_some() && self.survives_entry(at)?).then_some(at))
    }

    /// Gives a new token its variables and the events that it waits for.
    pub(super) fn prepare(&mut self, at: At<'a>, locals: &Variables) -> Decided<()> {
        self.set_all_in(at, locals)?;
        if !self.skip.outputs {
            self.map_inputs(at)?;
        }
        self.arm_all(at, &at.node.boundaries)?;
        self.arm_all(at, &at.node.event_starts)
    }

    /// Ends a token's visit and follows the flows whose conditions hold.
    pub fn leave(&mut self, at: At<'a>) -> Decided<()> {
        self.notice_changes()?;
        if !self.is_active(at.id) {
            return Ok(());
        }
        let flows = self.enabled_flows(at, usize::MAX)?;
        self.leave_by(at, &flows)
    }

    pub fn leave_by(&mut self, at: At<'a>, flows: &[&'a Flow]) -> Decided<()> {
        let outside = self.outside(at);
        let heard = self.notify(at, &at.node.listeners, Moment::End);
        if heard.is_err() {
            self.failed_at_end = Some(at.id);
        }
        if self.unless_thrown(at, heard)?.is_none() {
            return Ok(());
        }
        self.wind_up(at)?;
        self.agenda.extend(flows.iter().rev().map(|&flow| Move::Take(outside, flow)));
        self.agenda.extend(flows.is_empty().then_some(Move::End(outside)));
        Ok(())
    }

    /// Parks a token beside a node until a job moves it on.
    fn hold(&mut self, outside: At<'a>, work: Work) -> Decided<()> {
        let held = self.place(outside, Phase::InTransit);
        self.schedule(held, work)
    }

    pub(super) fn place(&mut self, outside: At<'a>, phase: Phase) -> At<'a> {
        let (root, n) = (outside.id.root, self.tx.next_number(outside.id.root));
        let token = Token { scope: outside.id.n, node: outside.node.id.clone(), phase };
        self.tx.emit(root, Event::TokenPlaced { n, token });
        outside.within(n)
    }

    pub(super) fn count_step(&mut self, at: At<'a>) -> Result<(), Error> {
        self.steps += 1;
        if self.steps > limits::STEPS {
            return Err(at.fault(format!("{} activities ran without reaching a wait state", limits::STEPS)));
        }
        if effort::spent().wrapping_sub(self.effort_before) > limits::EFFORT {
            return Err(at.fault(format!(
                "expressions, scripts and decisions took {} steps without reaching a wait state; \
                 look for an endless loop, or make an activity in it asynchronous",
                limits::EFFORT
            )));
        }
        effort::spend(EFFORT_PER_ACTIVITY).map_err(|error| at.fault(error))
    }

    pub fn open(&mut self, at: At<'a>, kind: WaitKind) -> Id {
        at.id.root.with(self.tx.open_wait(at.id.root, Some(at.id.n), at.node.id.clone(), kind))
    }

    /// Closes a wait because what it waited for has happened.
    pub fn fulfil(&mut self, wait: Id) {
        self.tx.close_wait(wait.root, wait.n, false);
    }

    pub fn runtime(&self, root: RootId) -> &Runtime {
        &self.tx.root(root).runtime
    }

    pub(super) fn token(&self, id: Id) -> Option<&Token> {
        self.runtime(id.root).tokens.get(&id.n)
    }

    /// The same node, in the scope around its token.
    pub(super) fn outside(&self, at: At<'a>) -> At<'a> {
        at.within(self.token(at.id).map_or(at.id.n, |token| token.scope))
    }

    /// False once something has interrupted the token.
    pub fn is_active(&self, id: Id) -> bool {
        self.token(id).is_some_and(|token| token.phase == Phase::Active)
    }
}

impl Tx<'_> {
    pub(crate) fn open_wait(&mut self, root: RootId, token: Option<u32>, node: Name, kind: WaitKind) -> u32 {
        let n = self.next_number(root);
        self.new_listeners.extend(matches!(kind, WaitKind::Signal(_)).then_some(root));
        self.emit(root, Event::WaitOpened { n, wait: Wait { token, node, created: self.now, kind } });
        n
    }

    /// Closes a wait, if it is still open, and the incidents that it caused.
    pub(crate) fn close_wait(&mut self, root: RootId, n: u32, canceled: bool) {
        let Some(wait) = self.root(root).runtime.waits.get(&n) else { return };
        let abandoned = wait.awaited().filter(|_| canceled).and_then(|awaited| awaited.request());
        if wait.is_exhausted() || wait.incident().is_some_and(|incident| incident.cause == n) {
            super::incidents::resolve(self, root.with(n));
        }
        if !self.root(root).runtime.waits.contains_key(&n) {
            return;
        }
        self.backlog.abandoned.extend(abandoned);
        self.emit(root, Event::WaitClosed { n, canceled });
    }

    /// An open wait that the caller's tenants may see, as the kind that `select` picks.
    pub(crate) fn wait<T: Clone>(&self, id: Id, what: &str, select: fn(&Wait) -> Option<&T>) -> Decided<(Wait, T)> {
        let wait = self.reach(id)?.and_then(|root| root.runtime.waits.get(&id.n));
        let found = wait.and_then(|wait| Some((wait.clone(), select(wait)?.clone())));
        found.ok_or_else(|| Error::not_found(what, id).into())
    }
}
