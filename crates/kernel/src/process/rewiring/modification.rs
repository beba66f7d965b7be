//! Starting and cancelling activities in an instance, as Camunda's process instance modification does.

use std::iter::once;

use paraf_expr::Name;
use paraf_model::{Flow, Graph, Moment, Node, NodeKind};
use serde::{Deserialize, Serialize};

use super::gates::refusal;
use super::reach::Sides;
use super::{around, host, interrupting_start, invalid, starts, usual_start};
use crate::process::{At, Ending, Phase, Run, Skip, Variables};
use crate::{Decided, Id};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Instruction {
    Start {
        place: Place,
        /// The token or instance in which every scope around the place is entered anew. Otherwise those that run are used.
        ancestor: Option<Id>,
        variables: Variables,
        locals: Variables,
    },
    /// Every token at a node. `only_earlier` spares those that instructions before this one have started.
    Cancel {
        node: Name,
        only_earlier: bool,
    },
    CancelToken(Id),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Place {
    Before(Name),
    /// On the node's only flow.
    After(Name),
    Flow(Name),
}

const BY_OPERATOR: &Ending = &Ending::Canceled { reason: None };

impl Place {
    /// The node that is reached first, and the flow that leads there if that is taken.
    fn find<'g>(&self, graph: &'g Graph) -> Decided<(&'g Node, Option<&'g Flow>)> {
        let flow = match self {
            Self::Before(id) => return Ok((node(graph, id)?, None)),
            Self::After(id) => match node(graph, id)?.outgoing[..] {
                [only] => &graph[only],
                _ => return Err(invalid(format!("to start after '{id}', it must have exactly one outgoing flow"))),
            },
            Self::Flow(id) => {
                let flow = graph.flows.iter().find(|flow| flow.id == *id);
                flow.ok_or_else(|| invalid(format!("'{}' has no sequence flow '{id}'", graph.key)))?
            }
        };
        Ok((&graph[flow.target], Some(flow)))
    }
}

impl Instruction {
    /// What history names as the start of an instance that these begin. An event that a scope waits for cannot be that.
    pub(crate) fn first_node<'g>(instructions: &[Self], graph: &'g Graph) -> Decided<&'g Node> {
        let starts_only = instructions.iter().all(|it| matches!(it, Self::Start { ancestor: None, .. }));
        if instructions.is_empty() || !starts_only {
            return Err(invalid("a new instance needs instructions that start something, and takes no others".into()));
        }
        let [Self::Start { place, .. }] = instructions else { return usual_start(graph) };
        let (node, _) = place.find(graph)?;
        if node.parent.is_some() && node.trigger().is_some() { usual_start(graph) } else { Ok(node) }
    }
}

impl<'a> Run<'_, 'a> {
    /// Sets an instance going that has just been created.
    pub fn begin_by(&mut self, instance: At<'a>, instructions: &[Instruction], skip: Skip) -> Decided<()> {
        // The job in front of a start event runs the process's listeners itself.
        let is_held = |id: &Name| starts(instance.graph()).any(|start| start.id == *id && start.async_before);
        if !instructions
            .iter()
            .any(|it| matches!(it, Instruction::Start { place: Place::Before(id), .. } if is_held(id)))
        {
            self.skipping(skip, |run| run.notify(instance, &instance.graph().listeners, Moment::Start))?;
        }
        self.modify(instance, instructions, skip)
    }

    /// The instance outlasts the instructions, and ends after the last if nothing runs in it then.
    pub fn modify(&mut self, instance: At<'a>, instructions: &[Instruction], skip: Skip) -> Decided<()> {
        self.tx.open_all_shelves(instance.id.root)?;
        let (gates, first_new) = (self.outstanding(instance)?, self.tx.root(instance.id.root).next);
        self.preserved = Some(instance.id);
        let mut canceled_last = false;
        if gates.is_empty() {
            for instruction in instructions {
                canceled_last = self.follow(instance, instruction, skip, first_new)?.unwrap_or(canceled_last);
                self.settle()?;
            }
        } else {
            canceled_last = self.replace_all(instance, instructions, skip, &gates)?;
        }
        self.preserved = None;
        if self.is_running(instance) && !self.is_busy(instance.id) {
            match canceled_last {
                // As in Camunda, it stays for as long as it has a subprocess that could be compensated.
                true if self.runtime(instance.id.root).tokens_in(instance.id.n).next().is_some() => {}
                true => self.skipping(skip, |run| run.cancel_from_outside(instance.id, None))?,
                false => self.end_path(instance.id)?,
            }
        }
        self.settle()
    }

    /// With an approval outstanding, all that runs must go before anything moves. Says whether nothing was started.
    fn replace_all(
        &mut self,
        instance: At<'a>,
        instructions: &[Instruction],
        skip: Skip,
        gates: &[Sides<'a>],
    ) -> Decided<bool> {
        let (begins, cancels): (Vec<_>, Vec<_>) =
            instructions.iter().partition(|instruction| matches!(instruction, Instruction::Start { .. }));
        cancels.into_iter().try_for_each(|cancel| self.follow(instance, cancel, skip, u32::MAX).map(drop))?;
        if self.is_busy(instance.id) || begins.len() > 1 {
            return Err(refusal(
                gates[0].node,
                "so a modification must cancel all that runs and start one activity at most",
            ));
        }
        let Some(start @ Instruction::Start { place, locals, .. }) = begins.first().copied() else { return Ok(true) };
        let (graph, (target, _)) = (instance.graph(), place.find(instance.graph())?);
        let is_beginning = graph.initial.is_some_and(|initial| graph[initial].id == target.id);
        if let Some(gate) = gates.iter().find(|gate| !is_beginning && !gate.admits(target)) {
            return Err(refusal(gate.node, &format!("'{}' does not lie on the way to it", target.id)));
        }
        let loses =
            |node: &Node| skip.outputs && !node.inputs.is_empty() || skip.listeners && !node.listeners.is_empty();
        if !locals.is_empty() || once(target).chain(around(graph, target)).any(loses) {
            return Err(refusal(
                gates[0].node,
                "local variables or skipped inputs and listeners could alter its document",
            ));
        }
        self.follow(instance, start, skip, u32::MAX)?;
        self.settle().map(|()| false)
    }

    /// Says whether it cancelled or started something. None where it found nothing to cancel.
    fn follow(&mut self, instance: At<'a>, what: &Instruction, skip: Skip, first_new: u32) -> Decided<Option<bool>> {
        if !self.is_running(instance) {
            return Err(invalid("an earlier instruction has ended the instance".into()));
        }
        let tokens = match what {
            Instruction::Start { place, ancestor, variables, locals } => {
                let started = self.skipping(skip, |run| run.start_at(instance, place, *ancestor, variables, locals));
                return started.map(|()| Some(false));
            }
            Instruction::Cancel { node: id, only_earlier } => {
                let mut tokens = self.tokens_at(instance.id, node(instance.graph(), id)?);
                tokens.retain(|&n| !only_earlier || n < first_new);
                tokens
            }
            Instruction::CancelToken(id) if *id == instance.id => {
                return self.skipping(skip, |run| run.clear(instance.id, BY_OPERATOR)).map(|()| Some(true));
            }
            Instruction::CancelToken(id) => vec![self.scope_in(instance, *id)?.id.n],
        };
        self.skipping(skip, |run| tokens.iter().try_for_each(|&n| run.cancel_outwards(instance.id.root.with(n))))?;
        Ok((!tokens.is_empty()).then_some(true))
    }

    /// Cancels a token, and each scope that this leaves empty, short of the instance.
    fn cancel_outwards(&mut self, token: Id) -> Decided<()> {
        if self.token(token).is_none() {
            return Ok(());
        }
        let (mut top, first) = (token, self.outside(self.at(token)?).id);
        while let Some(outer) = self.token(top).map(|inner| top.root.with(inner.scope))
            && self.token(outer).is_some()
            && !self.runtime(top.root).runs_in(outer.n, Some(top.n))
        {
            // In Camunda the completed items of a parallel loop linger at its activity. They are cancelled with that,
            // and keep the loop alive where only something inside it is cancelled.
            match self.completed_items(outer)? {
                0 => {}
                completed if top == first => self.count_out(self.at(outer)?, completed)?,
                _ => break,
            }
            top = outer;
        }
        if let Some(item) = self.token(top).filter(|item| item.phase == Phase::Item) {
            self.count_out(self.at(top.root.with(item.scope))?, 1)?;
        }
        self.cancel_branch(top, BY_OPERATOR)
    }

    fn start_at(
        &mut self,
        instance: At<'a>,
        place: &Place,
        ancestor: Option<Id>,
        variables: &Variables,
        locals: &Variables,
    ) -> Decided<()> {
        let (graph, (target, flow)) = (instance.graph(), place.find(instance.graph())?);
        let (mut scope, missing) = self.nearest_scope(instance, target, ancestor)?;
        self.make_room(scope, &missing, Some(target).filter(|_| flow.is_none()))?;
        if self.token(scope.id).is_some() && matches!(scope.node.kind, NodeKind::MultiInstance(_)) {
            scope = self.add_item(scope)?;
        }
        for &outer in &missing {
            let Some(entered) = self.step_in(scope.to(outer), &Variables::new())? else { return Ok(()) };
            scope = if matches!(outer.kind, NodeKind::MultiInstance(_)) { self.only_item(entered)? } else { entered };
        }
        self.set_all(scope, variables)?;
        // As in Camunda, what is local to a lone activity is its scope's.
        let is_alone = !self.is_busy(scope.id);
        if is_alone {
            self.set_all_in(scope, locals)?;
        }
        let (at, has_locals) = (scope.to(target), !is_alone && !locals.is_empty());
        if has_locals && (flow.is_some() || target.async_before) {
            return Err(invalid("beside other activities, local variables need one that is entered at once".into()));
        }
        match flow {
            Some(flow) => self.take(scope.to(&graph[flow.source]), flow),
            None if has_locals || at.is_process_start() && !target.async_before => {
                let none = Variables::new();
                self.step_in(at, if has_locals { locals } else { &none })?.map_or(Ok(()), |at| self.execute(at))
            }
            None => self.arrive(at),
        }
    }

    /// The running scope to start in, and the scopes between that and the target, outermost first.
    fn nearest_scope(
        &self,
        instance: At<'a>,
        target: &'a Node,
        ancestor: Option<Id>,
    ) -> Decided<(At<'a>, Vec<&'a Node>)> {
        let named = ancestor.map(|id| self.scope_in(instance, id)).transpose()?;
        let mut missing = Vec::new();
        for outer in around(instance.graph(), target) {
            let mut running = self.tokens_at(instance.id, outer);
            running.retain(|&n| self.is_active(instance.within(n).id) && named.is_none_or(|named| named.id.n == n));
            match running[..] {
                [] => missing.insert(0, outer),
                [only] => return Ok((instance.within(only).to(outer), missing)),
                _ => return Err(invalid(format!("'{}' runs several times; name the ancestor to start in", outer.id))),
            }
        }
        match named.filter(|named| named.id != instance.id) {
            Some(named) => Err(invalid(format!("'{}' does not lie inside '{}'", target.id, named.node.id))),
            None => Ok((instance, missing)),
        }
    }

    /// An interrupting event that is started by hand interrupts as if it had happened.
    fn make_room(&mut self, scope: At<'a>, missing: &[&'a Node], target: Option<&'a Node>) -> Decided<()> {
        let graph = scope.graph();
        match (missing, target) {
            ([], Some(event @ Node { kind: NodeKind::Boundary { interrupting: true, .. }, .. })) => {
                match host(graph, event).map(|host| self.tokens_at(scope.id, host)).unwrap_or_default()[..] {
                    [] => Ok(()),
                    [only] => self.cancel(scope.within(only).id, &Ending::Interrupted),
                    _ => Err(invalid(format!("the activity of '{}' runs several times", event.id))),
                }
            }
            ([], Some(subprocess)) if interrupting_start(graph, subprocess).is_some() => self.interrupt(scope.id),
            ([outer], Some(event)) if interrupting_start(graph, outer).is_some_and(|start| start.id == event.id) => {
                self.interrupt(scope.id)
            }
            _ => Ok(()),
        }
    }

    /// Those that show as the node's activity or transition instances.
    fn tokens_at(&self, scope: Id, node: &Node) -> Vec<u32> {
        let runtime = self.runtime(scope.root);
        let mut tokens = runtime.running_within(scope.n);
        tokens.retain(|n| {
            let token = &runtime.tokens[n];
            token.node == node.id && matches!(token.phase, Phase::Active | Phase::InTransit | Phase::Undoing { .. })
        });
        tokens
    }

    /// The instance itself, or one of its running tokens.
    fn scope_in(&self, instance: At<'a>, id: Id) -> Decided<At<'a>> {
        let is_inside =
            id.root == instance.id.root && self.runtime(id.root).running_within(instance.id.n).contains(&id.n);
        if is_inside || id == instance.id {
            return self.at(id);
        }
        Err(invalid(format!("the activity instance {id} does not run in the instance {}", instance.id)))
    }

    fn is_running(&self, instance: At<'a>) -> bool {
        self.runtime(instance.id.root).instances.contains_key(&instance.id.n)
    }
}

fn node<'g>(graph: &'g Graph, id: &str) -> Decided<&'g Node> {
    graph.node(id).ok_or_else(|| invalid(format!("'{}' has no activity '{id}'", graph.key)))
}
