//! Who may decide a seat. Rules propose holders, holders may have stand-ins, and the checks filter both.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use paraf_expr::{Candidate, EvalError, Name, Rule, Time};
use paraf_model::Verdict;
use paraf_model::approval::{Approval, Policy, Quorum};

use super::separation::{Bar, personal_reasons};
use super::{Authority, Block, BlockCode, Document, Request, RuleFacts, Seat, SeatKind, StandIn, Step, Voter};
use crate::catalog::{Catalog, User, UserKind};
use crate::{Code, Decided, Id, Reason, Tx};

/// A seat's candidates as the directory stands now.
pub(crate) struct Panel<'a> {
    pub(super) catalog: &'a Catalog,
    document: &'a Document,
    pub(super) request: &'a Request,
    pub(super) step: &'a Step,
    pub(super) seat: &'a Seat,
    pub(super) approval: &'a Approval,
    policy: &'a Policy,
    pub(super) facts: RuleFacts<'a>,
    now: Time,
    zone: &'a TimeZone,
    /// By the step's rule, and its fallback.
    pub(super) proposed: Vec<Candidate>,
    pub(super) escalated: Vec<Candidate>,
    /// Those that the step is routed by. Whoever is appointed needs one of them.
    pub(super) roles: Vec<Candidate>,
    /// All of the proposed, the escalated and the appointed.
    pub candidates: Vec<Candidate>,
    /// By role, those at whom a walk up the manager chain has stopped.
    pub(super) managers: RefCell<BTreeMap<Name, BTreeSet<Name>>>,
    pub electorate: Vec<Voter>,
    bars: Vec<Bar<'a>>,
    /// How many approval tasks each actor holds, where the step asks.
    workloads: BTreeMap<Name, u32>,
    /// Why a rule could not be worked out. Nobody may decide then.
    failure: Option<String>,
}

/// In whose name somebody acts.
#[derive(Clone, Copy)]
pub(crate) enum Acting<'n> {
    /// In their own where they are a candidate, and otherwise for whoever they may.
    Unstated,
    For(&'n Name),
    /// For anybody at all.
    Somehow,
}

type Checked = Result<Authority, Vec<Reason>>;

impl<'a> Panel<'a> {
    pub fn of(tx: &'a Tx<'_>, task: Id) -> Decided<Self> {
        let (request, step, seat) = tx.seat(task)?;
        Self::convene(tx, task.root.with(request.n), step, seat)
    }

    pub fn convene(tx: &'a Tx<'_>, id: Id, step: &'a Step, seat: &'a Seat) -> Decided<Self> {
        let (document, request) = tx.request(id)?;
        let (approval, policy) = (tx.approval(request.submission.definition)?.1, tx.policy(request, &step.key)?);
        let mut facts = tx.rule_facts(id.root, request)?;
        facts.each = if let SeatKind::Value(value) = &seat.kind { Some(value) } else { None };
        let bars = bars(tx, approval, policy, &facts)?;
        let mut panel = Self {
            catalog: facts.catalog,
            document,
            request,
            step,
            seat,
            approval,
            policy,
            facts,
            now: tx.now,
            zone: tx.zone,
            proposed: Vec::new(),
            escalated: Vec::new(),
            roles: Vec::new(),
            candidates: Vec::new(),
            managers: RefCell::default(),
            electorate: seat.electorate.clone(),
            bars: Vec::new(),
            workloads: BTreeMap::new(),
            failure: None,
        };
        panel.failure = bars.and_then(|bars| panel.fill(bars)).err();
        if policy.direct || policy.workload_limit.is_some() {
            panel.workloads =
                tx.workloads(&panel.catalog.tenant, panel.actors().map(|user| user.id.clone()).collect())?;
        }
        Ok(panel)
    }

    fn fill(&mut self, bars: Vec<Bar<'a>>) -> Result<(), String> {
        let (seat, policy) = (self.seat, self.policy);
        self.bars = bars;
        if !matches!(seat.kind, SeatKind::Signer(_)) {
            self.proposed = self.propose(&policy.candidates)?;
            self.roles = self.proposed.iter().filter(|way| matches!(way, Candidate::Role(_))).cloned().collect();
            self.roles.extend(self.managers.borrow().keys().cloned().map(Candidate::Role));
            let chain = &policy.deadlines.at(self.request.submission.priority).escalations;
            let fired = chain.iter().take(self.step.clock.escalations as usize);
            for (_, rule) in fired.skip(seat.reassigned_after.unwrap_or(0) as usize) {
                self.escalated.extend(self.propose(rule)?);
            }
        }
        if seat.reassigned_after.is_some() {
            self.proposed.clear();
        }
        self.list_candidates();
        if let Some(fallback) = &policy.fallback {
            // Those whom the first rule proposed stay on the list, so that their refusals name the true reason.
            self.proposed.extend(self.fall_back(fallback)?);
            self.list_candidates();
        }
        if self.electorate.is_empty() {
            self.electorate = self.convene_electorate();
        }
        Ok(())
    }

    /// A vote that has begun with the fallback's candidates keeps them, or it could never be finished.
    fn fall_back(&self, fallback: &Rule) -> Result<Vec<Candidate>, String> {
        let (seat, voting) = (self.seat, self.quorum().is_some());
        let voted = voting && seat.standing().next().is_some();
        if seat.appointed.is_empty() && !voted && self.actors().next().is_none() {
            return self.propose(fallback);
        }
        let begun = voted || !seat.electorate.is_empty();
        let proposed = begun.then(|| self.propose(fallback).ok()).flatten().into_iter().flatten();
        Ok(proposed.filter(|way| seat.candidates.contains(way) && !self.candidates.contains(way)).collect())
    }

    fn propose(&self, rule: &Rule) -> Result<Vec<Candidate>, String> {
        let proposed = rule.candidates(self).map_err(|error| failed(rule.source(), &error))?;
        Ok(proposed.into_iter().filter(super::rules::can_approve).collect())
    }

    fn list_candidates(&mut self) {
        let appointed = self.seat.appointed.iter().cloned().map(Candidate::User);
        let all = self.proposed.iter().chain(&self.escalated).cloned().chain(appointed);
        self.candidates = all.collect::<BTreeSet<_>>().into_iter().collect();
    }

    /// An added signer's seat has none.
    pub fn quorum(&self) -> Option<&'a Quorum> {
        self.policy.quorum.as_ref().filter(|_| self.seat.kind == SeatKind::Main)
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Being too busy blocks nothing, because it passes by itself.
    pub fn block(&self) -> Option<Block> {
        let block = |code: BlockCode, message: &str| Some(code.block(message));
        let voted = self.quorum().is_some() && self.seat.standing().next().is_some();
        if let Some(failure) = &self.failure {
            block(BlockCode::RuleFailed, failure)
        } else if self.seat.kind == SeatKind::Service && self.step.clock.overdue.is_some() {
            block(BlockCode::ServiceTimeout, "the service has not answered in time")
        } else if !voted && self.actors().next().is_none() {
            block(BlockCode::NoEligibleApprover, "none of the step's candidates passes the checks")
        } else if self.tally().is_some_and(|tally| !tally.is_reachable()) {
            block(BlockCode::QuorumUnreachable, "too few who may still vote are left to reach the quorum")
        } else {
            None
        }
    }

    /// All whom the candidates stand for, each once.
    pub fn holders(&self) -> Vec<&User> {
        let members = self.candidates.iter().flat_map(|candidate| self.catalog.members(candidate));
        members.map(|user| (&user.id, user)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// All who pass the checks, busy or not. Somebody who does so in two ways comes twice.
    fn actors(&self) -> impl Iterator<Item = &User> {
        let members = self.candidates.iter().flat_map(|candidate| self.catalog.members_for(candidate, self.unit()));
        members.flat_map(|holder| self.actors_for(holder))
    }

    /// Those who may use a holder's authority: the holder, their delegates and their substitute.
    pub(super) fn actors_for<'p>(&'p self, holder: &'p User) -> impl Iterator<Item = &'p User> {
        [holder]
            .into_iter()
            .chain(self.stand_ins(holder))
            .filter(move |actor| self.check_for(actor, holder, None).is_ok())
    }

    /// Whether somebody could decide if they were here.
    pub(super) fn holds_authority(&self, holder: &User) -> bool {
        let mut reasons = self.kept_out(holder);
        self.authority(holder, &mut reasons).is_some() && reasons.is_empty()
    }

    /// Whether somebody, given the authority, could use it now: in person or through another.
    pub(super) fn is_at_hand(&self, holder: &User) -> bool {
        let is_free = |user: &User| user.absence(self.now, self.zone).is_none() && self.kept_out(user).is_empty();
        let has_stand_in =
            || self.stand_ins(holder).any(|other| is_free(other) && self.stand_in(other, holder, None).is_some());
        self.excluded_from_seat(holder).is_none()
            && (is_free(holder) || self.kept_out(holder).is_empty() && has_stand_in())
    }

    fn stand_ins<'p>(&'p self, holder: &'p User) -> impl Iterator<Item = &'p User> {
        let delegates = self.catalog.delegations_of(&holder.id, self.now).map(|delegation| &delegation.to);
        delegates.chain(holder.substitute()).filter_map(|id| self.catalog.user(id))
    }

    /// A claim lapses when its holder stops being eligible.
    pub fn holder(&self) -> Option<&'a Name> {
        let eligible =
            |id: &&Name| self.catalog.user(id).is_some_and(|user| self.check(user, Acting::Somehow, None).is_ok());
        self.seat.claimed_by.as_ref().filter(eligible)
    }

    /// Whom a task goes to where the step assigns directly: of those with room, whoever holds the fewest.
    pub fn direct_holder(&self) -> Option<Name> {
        let free =
            self.actors().filter(|user| self.policy.direct && !self.has_failed() && self.too_busy(user).is_none());
        let stands_in = |user: &User| self.check_for(user, user, None).is_err();
        let wanted = self
            .policy
            .direct
            .then(|| free.min_by_key(|user| (stands_in(user), self.workloads.get(&user.id), &user.id)));
        wanted.flatten().map(|user| user.id.clone())
    }

    /// All who may decide now.
    pub fn deciders(&self) -> BTreeSet<Name> {
        match (self.has_failed(), self.holder()) {
            (true, _) => BTreeSet::new(),
            (false, Some(holder)) => [holder.clone()].into(),
            (false, None) => {
                self.actors().filter(|user| self.too_busy(user).is_none()).map(|user| user.id.clone()).collect()
            }
        }
    }

    pub fn too_busy(&self, user: &User) -> Option<Reason> {
        let limit = self.policy.workload_limit.filter(|_| self.seat.claimed_by.as_ref() != Some(&user.id))?;
        let busy = self.workloads.get(&user.id).is_some_and(|&held| held >= limit);
        busy.then(|| Code::WorkloadLimit.reason(format!("{} already holds {limit} approval tasks or more", user.id)))
    }

    /// The authority by which somebody may act, or every reason why they may not. Workload and claims are left aside.
    pub fn check(&self, actor: &User, acting: Acting<'_>, verdict: Option<Verdict>) -> Checked {
        if let Acting::For(holder) = acting {
            let holder = self.catalog.user(holder).ok_or_else(|| vec![no_stand_in(&actor.id, holder)])?;
            return self.check_for(actor, holder, verdict);
        }
        let own = self.check_for(actor, actor, verdict);
        let is_candidate = |user: &User| {
            let mut reasons = Vec::new();
            self.authority(user, &mut reasons);
            reasons.iter().all(|reason| reason.code != Code::NotACandidate)
        };
        if own.is_ok() || matches!(acting, Acting::Unstated) && is_candidate(actor) {
            return own;
        }
        let given =
            self.catalog.delegations_to(&actor.id, self.now).filter_map(|given| self.catalog.user(&given.holder));
        let holders = given.chain(self.catalog.substituted_by(&actor.id));
        let holders = holders.filter(|holder| is_candidate(holder) && self.stand_in(actor, holder, verdict).is_some());
        let holders: BTreeMap<_, _> = holders.map(|holder| (&holder.id, holder)).collect();
        let (served, refused): (Vec<_>, Vec<_>) =
            holders.values().map(|holder| self.check_for(actor, holder, verdict)).partition(Result::is_ok);
        if served.len() > 1 && self.quorum().is_some() && verdict.is_some() && matches!(acting, Acting::Unstated) {
            let why = format!("{} stands in for several voters, and must say for whom", actor.id);
            return Err(vec![Code::InvalidRequest.reason(why)]);
        }
        served.into_iter().chain(refused).next().unwrap_or(own)
    }

    fn check_for(&self, actor: &User, holder: &User, verdict: Option<Verdict>) -> Checked {
        let (mut reasons, stands_in) = (Vec::new(), actor.id != holder.id);
        let stand_in = stands_in.then(|| self.stand_in(actor, holder, verdict)).flatten();
        // Where the actor does not stand in, nothing is said about the holder.
        if stands_in && stand_in.is_none() {
            return Err([no_stand_in(&actor.id, &holder.id)].into_iter().chain(self.kept_out(actor)).collect());
        }
        let authority = self.authority(holder, &mut reasons);
        if actor.absence(self.now, self.zone).is_some() {
            reasons.push(Code::NotACandidate.reason(format!("{} is absent", actor.id)));
        }
        reasons.extend(self.kept_out(actor));
        reasons.extend(stands_in.then(|| self.kept_out(holder)).into_iter().flatten());
        authority.filter(|_| reasons.is_empty()).map(|authority| Authority { stand_in, ..authority }).ok_or(reasons)
    }

    fn stand_in(&self, actor: &User, holder: &User, verdict: Option<Verdict>) -> Option<StandIn> {
        // Operators never reassign to themselves, and so not to somebody for whom they stand in either.
        let took_it = self.seat.reassigned_by.contains(&actor.id) && self.seat.appointed.contains(&holder.id);
        if took_it || actor.kind == UserKind::Service || self.seat.kind == SeatKind::Service {
            return None;
        }
        let substitute = holder.absence(self.now, self.zone).and_then(|absence| absence.substitute.as_ref());
        if self.approval.substitution && substitute == Some(&actor.id) {
            return Some(StandIn::Substitution);
        }
        let mut given = self.catalog.delegations_of(&holder.id, self.now);
        given
            .find(|given| given.to == actor.id && self.serves(given, verdict))
            .map(|given| StandIn::Delegation(given.id.clone()))
    }

    /// A program may answer for a document that it has submitted, as an ERP does for its own budget check.
    fn kept_out(&self, user: &User) -> Vec<Reason> {
        let is_program = self.seat.kind == SeatKind::Service && user.kind == UserKind::Service;
        let personal = personal_reasons(self.document, self.request, user);
        let personal = personal.filter(|reason| !is_program || reason.code == Code::UserInactive);
        personal.chain(self.bars.iter().filter_map(|bar| bar.reason(user))).collect()
    }

    /// With the separation rules as they come out for another requester.
    pub fn for_requester(mut self, tx: &Tx<'_>, requester: &'a Name) -> Decided<Self> {
        self.facts.requester = requester;
        self.failure = bars(tx, self.approval, self.policy, &self.facts)?.map(|bars| self.bars = bars).err();
        Ok(self)
    }

    /// Whether one of the definition's own rules keeps somebody out.
    pub fn bars(&self, user: &User) -> bool {
        self.has_failed() || self.bars.iter().any(|bar| bar.reason(user).is_some())
    }
}

/// The inner error says which rule failed.
fn bars<'a>(
    tx: &Tx<'_>,
    approval: &'a Approval,
    policy: &'a Policy,
    facts: &RuleFacts<'_>,
) -> Decided<Result<Vec<Bar<'a>>, String>> {
    let rules = approval.separation.iter().chain(&policy.separation).filter(|_| policy.service.is_none());
    let bars = rules.map(|rule| Ok(Bar::of(tx, rule, facts)?.map_err(|error| failed(&rule.code, &error))));
    Ok(bars.collect::<Decided<Vec<_>>>()?.into_iter().collect())
}

fn no_stand_in(actor: &Name, holder: &Name) -> Reason {
    Code::NotACandidate.reason(format!("{actor} does not stand in for {holder} here"))
}

fn failed(rule: &str, error: &EvalError) -> String {
    format!("{rule} failed: {error}")
}
