//! Works out a forecast by convening each step's panel, as the request would when it got there.

use std::collections::BTreeSet;

use paraf_expr::Name;
use paraf_model::approval::{Policy, Rejection};
use paraf_model::{Node, NodeKind, Verdict};
use rust_decimal::Decimal;

use super::forecast::*;
use super::{Acting, Decision, Panel, Seat, SeatKind, Step, route};
use crate::catalog::User;
use crate::{Decided, Id, Tx};

/// Of those who may decide a seat, and again of those who may not.
const MOST_PEOPLE: usize = 100;

impl Tx<'_> {
    /// Only for a rehearsal: it takes those without whom a step cannot be approved to have approved it, since that
    /// keeps them out of the steps after it.
    pub(crate) fn forecast(&mut self, id: Id, discreet: bool) -> Decided<Vec<StepForecast>> {
        let request = self.request(id)?.1;
        let graph = self.approval(request.submission.definition)?.0;
        let way = route::way(graph, |key| request.passes_over(key));
        let aside = graph.nodes.iter().filter(|node| way.iter().all(|on_way| on_way.id != node.id));
        let mut steps = Vec::new();
        for (place, node) in way.iter().copied().chain(aside).enumerate() {
            let request = self.request(id)?.1;
            let kind = match node.policy() {
                Some(Policy { service: Some(_), .. }) => StepKind::Service,
                Some(_) => StepKind::Approval,
                None if matches!(node.kind, NodeKind::ParallelGateway) => StepKind::Parallel,
                None => continue,
            };
            let course = match (request.passes_over(&node.id), request.reviews.contains(&node.id)) {
                (true, _) => Course::PassedOver,
                _ if place >= way.len() => Course::Detour,
                (false, true) => Course::OverCap,
                (false, false) => Course::Applies,
            };
            let within = node.parent.map(|parallel| graph[parallel].id.clone());
            let is_asked = within.as_ref().is_none_or(|parallel| !request.submission.passed_over.contains(parallel));
            let facts = self.rule_facts(id.root, request)?;
            let guard = node.guard.as_ref().filter(|_| is_asked).map(|guard| {
                let read = guard.readings(&facts).into_iter();
                let read = read.map(|(expression, value)| Reading { expression, value: value.to_json() }).collect();
                GuardForecast {
                    rule: guard.source().into(),
                    holds: !request.submission.passed_over.contains(&node.id),
                    read,
                }
            });
            let mut step = StepForecast {
                key: node.id.clone(),
                name: node.name.clone(),
                kind,
                within,
                course,
                guard,
                candidate_rule: node.policy().map(|policy| policy.candidates.source().into()),
                remind_at: None,
                due_at: None,
                escalations: Vec::new(),
                seats: Vec::new(),
            };
            if node.policy().is_some() && course != Course::PassedOver {
                self.foresee_seats(id, node, &mut step, discreet)?;
            }
            steps.push(step);
        }
        Ok(steps)
    }

    fn foresee_seats(&mut self, id: Id, node: &Node, step: &mut StepForecast, discreet: bool) -> Decided<()> {
        for kind in self.request(id)?.1.seat_kinds(node) {
            let mut seat = Seat::new(self.next_number(id.root), kind);
            let opened = Step::new(node.id.clone(), self.now, seat.clone());
            let watch = self.watch(id.root, self.request(id)?.1, &opened)?;
            (step.remind_at, step.due_at) = (watch.sla.remind.and_then(|after| watch.when(after)), watch.due());
            let escalations = watch.sla.escalations.iter();
            step.escalations =
                escalations.map(|(after, to)| Escalation { at: watch.when(*after), to: to.source().into() }).collect();

            let panel = Panel::convene(self, id, &opened, &seat)?;
            step.seats.push(panel.forecast(discreet));
            let needed = if step.course == Course::Detour { Vec::new() } else { panel.indispensable() };
            let approval =
                |by| Decision { by, on_behalf_of: None, verdict: Verdict::Approve, at: self.now, stands: true };
            seat.decisions = needed.into_iter().filter(|_| step.kind == StepKind::Approval).map(approval).collect();
            self.suppose(id, Step::new(node.id.clone(), self.now, seat));
        }
        Ok(())
    }
}

impl Panel<'_> {
    /// `discreet` leaves out all that would show somebody's limit, even by their absence from one preview to the next.
    fn forecast(&self, discreet: bool) -> SeatForecast {
        let (may_decide, holders) = (self.deciders(), self.holders());
        let users = may_decide.iter().filter_map(|id| self.catalog.user(id));
        let authorities = users.filter_map(|user| Some((user, self.check(user, Acting::Somehow, None).ok()?)));
        let is_bounded =
            |id: &Name| self.catalog.user(id).is_some_and(|user| user.roles.iter().any(|grant| grant.limit.is_some()));
        let mut deciders = Vec::new();
        for (user, authority) in authorities {
            let on_behalf_of = Some(authority.holder.clone()).filter(|holder| *holder != user.id);
            if !(discreet && (on_behalf_of.is_some() || authority.grant.is_some() && is_bounded(&authority.holder))) {
                deciders.push(Decider {
                    user: user.id.clone(),
                    on_behalf_of,
                    grant: authority.grant.filter(|_| !discreet),
                });
            }
        }
        let reasons =
            |user: &User| self.check(user, Acting::Unstated, None).err().unwrap_or(Vec::from_iter(self.too_busy(user)));
        let others = holders.into_iter().filter(|user| !discreet && !may_decide.contains(&user.id));
        let mut refused: Vec<_> =
            others.map(|user| Refused { user: user.id.clone(), reasons: reasons(user) }).collect();
        let complete = !discreet && deciders.len().max(refused.len()) <= MOST_PEOPLE;
        deciders.truncate(MOST_PEOPLE);
        refused.truncate(MOST_PEOPLE);
        let quorum = self.quorum().zip(self.tally()).map(|(quorum, tally)| QuorumForecast {
            needed: tally.needed,
            available: tally.outstanding,
            one_rejection_rejects: quorum.reject == Rejection::Any,
        });
        let each = if let SeatKind::Value(value) = &self.seat.kind { Some(value.clone()) } else { None };
        SeatForecast { each, deciders, refused, complete, quorum, block: self.block() }
    }

    /// Those in whose name the seat must be approved, because there is no one to spare.
    fn indispensable(&self) -> Vec<Name> {
        let able = self.holders().into_iter().filter(|holder| self.actors_for(holder).next().is_some());
        let able: BTreeSet<_> = able.map(|holder| holder.id.clone()).collect();
        let weight = |id: &Name| {
            self.electorate.iter().find(|voter| voter.user == *id).map_or(Decimal::ONE, |voter| voter.weight)
        };
        let spare =
            self.tally().map_or(Decimal::from(able.len()) - Decimal::ONE, |tally| tally.outstanding - tally.needed);
        able.into_iter().filter(|id| spare < weight(id)).collect()
    }
}
