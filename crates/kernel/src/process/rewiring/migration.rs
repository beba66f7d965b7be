//! Moving a running instance to another definition. Its tokens and waits keep their ids and their state.

use std::collections::BTreeMap;

use paraf_expr::Name;
use paraf_model::{Moment, Node, NodeIx, NodeKind, Timeout};

use super::{Mapped, around, interrupting_start, invalid, usual_start};
use crate::process::{At, Event, Incident, Job, Phase, Run, Skip, Token, Variables, Wait, WaitKind, Work};
use crate::{Decided, Id, Stop};

/// The scopes that only the target has, by the scope that each was entered in and its node.
type Added = BTreeMap<(u32, Name), u32>;

impl<'a> Run<'_, 'a> {
    /// No token moves on, so a suspended instance can be migrated too.
    pub fn migrate(&mut self, instance: At<'a>, plan: &Mapped<'a>, skip: Skip) -> Decided<At<'a>> {
        let (Id { root, n }, disturbed) = (instance.id, self.tx.backlog.disturbed);
        self.tx.open_all_shelves(root)?;
        self.require_same_gates(instance, plan)?;
        let ways_out = self.ways_out(root)?;
        self.skipping(skip, |run| run.leave_unmapped(instance.id, plan))?;
        self.tx.move_business_key(instance.id, plan.target)?;
        let graph = &plan.target.graph;
        let start = graph.node(&instance.node.id).filter(|node| node.parent.is_none() || node.trigger().is_none());
        let migrated = At { node: start.map_or_else(|| usual_start(graph), Ok)?, definition: plan.target, ..instance };
        let (definition, start_node) = (plan.target.info.id, migrated.node.id.clone());
        self.tx.emit(root, Event::InstanceMigrated { n, definition, start_node });
        self.skipping(skip, |run| {
            run.move_tokens(n, migrated, plan, &mut Added::new())?;
            run.move_waits(migrated, None, plan)
        })?;
        self.require_none_sooner(root, &ways_out)?;
        self.changed.clear();
        self.stirred.clear();
        self.tx.backlog.disturbed = disturbed;
        Ok(migrated)
    }

    /// Ends the subprocesses that the target lacks, from the inside out, while their own model still applies.
    fn leave_unmapped(&mut self, scope: Id, plan: &Mapped<'a>) -> Decided<()> {
        for n in self.runtime(scope.root).running_in(scope.n).map(|(n, _)| n).collect::<Vec<_>>() {
            let at = self.at(scope.root.with(n))?;
            self.leave_unmapped(at.id, plan)?;
            if destination(&self.runtime(scope.root).tokens[&n], plan).is_some() {
                continue;
            }
            if !matches!(at.node.kind, NodeKind::SubProcess { .. }) || !self.is_busy(at.id) {
                return Err(misfit(at, "the plan has no instruction for it"));
            }
            self.notify(at, &at.node.listeners, Moment::End)?;
            self.map_outputs(at)?;
        }
        Ok(())
    }

    /// Takes the tokens that are directly in `from` into the scope `into`, which has been migrated.
    fn move_tokens(&mut self, from: u32, into: At<'a>, plan: &Mapped<'a>, added: &mut Added) -> Decided<()> {
        let root = into.id.root;
        let tokens: Vec<_> = self.runtime(root).tokens_in(from).map(|(n, token)| (n, token.clone())).collect();
        for (n, token) in tokens {
            let (was, is_kept) = (plan.source.node(&token.node)?, matches!(token.phase, Phase::Kept { .. }));
            let Some(node) = destination(&token, plan) else {
                if is_kept {
                    return Err(misfit(into.to(was), "it can still be compensated, and the target lacks it"));
                }
                self.move_tokens(n, into, plan, added)?;
                let undoable = |(_, wait): (u32, &Wait)| matches!(wait.kind, WaitKind::Compensation { .. });
                if self.runtime(root).waits_of(n).any(undoable) {
                    return Err(misfit(into.to(was), "what it holds can still be compensated, so it must be mapped"));
                }
                self.remove(root.with(n), true);
                continue;
            };
            // What only holds things stays beside its activity.
            let is_placed = matches!(token.phase, Phase::Active | Phase::InTransit);
            let scope = if is_placed { self.enter_added(into, node, added)? } else { into };
            self.tx.emit(
                root,
                Event::TokenMoved { n, token: Token { scope: scope.id.n, node: node.id.clone(), ..token } },
            );
            self.move_tokens(n, into.within(n).to(node), plan, added)?;
            self.move_waits(into.within(n).to(node), Some(was), plan)?;
        }
        Ok(())
    }

    /// Gives the scope directly around a node. Each subprocess between that and `scope` is entered once.
    fn enter_added(&mut self, mut scope: At<'a>, node: &'a Node, added: &mut Added) -> Decided<At<'a>> {
        let outer = match self.token(scope.id).map(|token| token.phase) {
            None => None,
            Some(Phase::Item | Phase::Handling { .. }) => return Ok(scope),
            Some(_) => Some(&scope.node.id),
        };
        let between: Vec<_> = around(scope.graph(), node).take_while(|it| Some(&it.id) != outer).collect();
        for subprocess in between.into_iter().rev() {
            let key = (scope.id.n, subprocess.id.clone());
            if !added.contains_key(&key) {
                let at = self.place(scope.to(subprocess), Phase::Active);
                self.prepare(at, &Variables::new())?;
                self.notify(at, &subprocess.listeners, Moment::Start)?;
                added.insert(key.clone(), at.id.n);
            }
            scope = scope.within(added[&key]).to(subprocess);
        }
        Ok(scope)
    }

    /// `was` is the owner's node in the source, and None for an instance.
    fn move_waits(&mut self, owner: At<'a>, was: Option<&'a Node>, plan: &Mapped<'a>) -> Decided<()> {
        let (root, is_active) = (owner.id.root, was.is_none() || self.is_active(owner.id));
        let events = |definition, node| if is_active { awaited_by(definition, node) } else { Vec::new() };
        let (old, new) = (events(plan.source, was), events(plan.target, was.map(|_| owner.node)));
        let successor = |event: &str| plan.target_of(event).filter(|to| new.iter().any(|it| it.id == to.id));
        // An event that is mapped and has no wait has happened, and is not armed again.
        let mut unarmed = new.clone();
        unarmed.retain(|it| !old.iter().any(|event| successor(&event.id).is_some_and(|to| to.id == it.id)));
        if self.is_interrupted(owner) {
            unarmed.clear();
        }
        let mut timeouts: Vec<_> = timeouts_of(owner.node).iter().filter(|_| is_active && was.is_some()).collect();
        timeouts.retain(|it| !was.map_or(&[][..], timeouts_of).iter().any(|old| old.id == it.id));

        for n in self.runtime(root).waits_of(owner.id.n).map(|(n, _)| n).collect::<Vec<_>>() {
            // An incident has gone with its cause.
            let Some(wait) = self.runtime(root).waits.get(&n).cloned() else { continue };
            let updates = plan.pairing(&wait.node).is_some_and(|pairing| pairing.update_trigger);
            let node = match (&wait.kind, wait.job().map(|job| &job.work)) {
                (_, Some(Work::Timeout(_, id))) => {
                    let timeout = timeouts_of(owner.node).iter().find(|it| it.id == *id);
                    timeouts.extend(timeout.filter(|_| updates));
                    timeout.filter(|_| !updates).map(|_| owner.node)
                }
                (WaitKind::Message(_) | WaitKind::Signal(_) | WaitKind::Condition, _) | (_, Some(Work::Timer(_))) => {
                    // A condition has no state, and must be younger than the scopes that it watches.
                    let (event, anew) = (successor(&wait.node), updates || wait.kind == WaitKind::Condition);
                    unarmed.extend(event.filter(|_| anew));
                    event.filter(|_| !anew)
                }
                (WaitKind::Incident(_), _) | (_, Some(Work::Deliver { .. })) => {
                    Some(successor(&wait.node).unwrap_or(owner.node))
                }
                (WaitKind::Compensation { kept }, _) => {
                    let node =
                        mapped_or_same(&wait.node, plan).filter(|it| kept.is_some() || it.compensation.is_some());
                    let lost = || invalid(format!("'{}' can still be compensated, but not in the target", wait.node));
                    Some(node.ok_or_else(lost)?)
                }
                _ if was.is_some_and(|was| was.id == wait.node) => Some(owner.node),
                _ => mapped_or_same(&wait.node, plan),
            };
            match node {
                Some(node) => self.rebind(owner.to(node), n, wait)?,
                None => self.tx.close_wait(root, n, true),
            }
        }
        for timeout in timeouts {
            let schedule = self.timer(owner, timeout.kind, &timeout.time)?;
            self.schedule(owner, Work::Timeout(schedule, timeout.id.clone()))?;
        }
        unarmed.into_iter().try_for_each(|event| self.arm(owner.to(event)))
    }

    fn rebind(&mut self, at: At<'a>, n: u32, wait: Wait) -> Decided<()> {
        let (root, graph, node) = (at.id.root, at.graph(), at.node);
        self.tx.emit(root, Event::WaitRebound { n, token: at.id.n, node: node.id.clone() });
        let kind = match wait.kind {
            WaitKind::Incident(incident) if incident.failed_node != node.id => {
                WaitKind::Incident(Box::new(Incident { failed_node: node.id.clone(), ..*incident }))
            }
            WaitKind::Job(job) => match (&job.work, &node.outgoing[..]) {
                (Work::After { flow: Some(id) }, _) if graph.flow_from(node, id).is_some() => return Ok(()),
                (Work::After { .. }, [] | [_]) => {
                    let work = Work::After { flow: node.outgoing.first().map(|&only| graph[only].id.clone()) };
                    WaitKind::Job(Box::new(Job { work, ..*job }))
                }
                (Work::After { .. }, _) => return Err(misfit(at, "it has several flows, but not the one being taken")),
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        self.tx.emit(root, Event::WaitChanged { n, kind });
        Ok(())
    }

    /// Such a scope waits for nothing more.
    fn is_interrupted(&self, scope: At<'a>) -> bool {
        let mut inside = self.runtime(scope.id.root).running_in(scope.id.n);
        inside.any(|(_, it)| {
            scope.graph().node(&it.node).is_some_and(|it| interrupting_start(scope.graph(), it).is_some())
        })
    }
}

fn destination<'a>(token: &Token, plan: &Mapped<'a>) -> Option<&'a Node> {
    match token.phase {
        Phase::Active | Phase::InTransit => plan.target_of(&token.node),
        _ => mapped_or_same(&token.node, plan),
    }
}

/// For what has completed or only holds things, which a plan need not name.
fn mapped_or_same<'a>(id: &str, plan: &Mapped<'a>) -> Option<&'a Node> {
    plan.target_of(id).or_else(|| plan.target.graph.node(id))
}

/// The events that a token at the node waits for, or without one an instance.
fn awaited_by<'a>(definition: &'a crate::catalog::Definition, node: Option<&'a Node>) -> Vec<&'a Node> {
    let graph = &definition.graph;
    let nodes = |events: &'a [NodeIx]| events.iter().map(|&event| &graph[event]);
    let Some(node) = node else { return nodes(&graph.event_starts).collect() };
    let own = match node.kind {
        NodeKind::Catch(_) => vec![node],
        NodeKind::EventGateway => node.outgoing.iter().map(|&flow| &graph[graph[flow].target]).collect(),
        _ => Vec::new(),
    };
    nodes(&node.boundaries).chain(nodes(&node.event_starts)).chain(own).collect()
}

fn timeouts_of(node: &Node) -> &[Timeout] {
    if let NodeKind::UserTask(task) = &node.kind { &task.timeouts } else { &[] }
}

fn misfit(at: At<'_>, cause: &str) -> Stop {
    invalid(format!("'{}' in {} cannot be migrated: {cause}", at.node.id, at.id.root))
}
