//! Who may decide a step. The candidate rule proposes, and the checks here filter.

use std::collections::BTreeSet;

use paraf_expr::{Candidate, Name, Rule};
use paraf_model::approval::Policy;
use serde::{Deserialize, Serialize};

use super::{Block, BlockCode, Document, Request, RuleFacts};
use crate::catalog::{Catalog, Grant, Rate, User, UserKind};
use crate::{Code, Decided, Error, Id, Reason, Tx};

/// A step's candidates as the directory stands now.
pub(crate) struct Panel<'a> {
    pub catalog: &'a Catalog,
    document: &'a Document,
    request: &'a Request,
    facts: RuleFacts<'a>,
    pub candidates: Vec<Candidate>,
    pub block: Option<Block>,
}

/// On what grounds somebody may decide.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Authority {
    /// What made them a candidate.
    pub candidate: Candidate,
    pub grant: Option<Grant>,
    /// The rate at which the amount was compared with the grant's limit.
    pub rate: Option<Rate>,
}

impl<'a> Panel<'a> {
    pub fn convene(tx: &'a Tx<'_>, request: Id, step: &str) -> Decided<Self> {
        let (document, found) = tx.request(request)?;
        let (submission, catalog) = (&found.submission, tx.catalog(&tx.root(request.root).tenant)?);
        let node = tx.definition(submission.definition)?.node(step)?;
        let policy = node.policy().ok_or_else(|| Error::not_found("approval step", step))?;
        let datum = tx.content(request.root, submission)?.datum;
        let facts =
            RuleFacts::new(catalog, datum, &submission.requester, submission.amount.as_ref(), found.submitted_at);
        let facts = facts.with_recorded(&submission.rates);
        let mut panel = Self { catalog, document, request: found, facts, candidates: Vec::new(), block: None };
        panel.block = panel.fill(policy).err();
        Ok(panel)
    }

    fn fill(&mut self, policy: &Policy) -> Result<(), Block> {
        let propose = |rule: &Rule, facts: &RuleFacts<'_>| {
            let failed =
                |error| Block { code: BlockCode::RuleFailed, message: format!("{} failed: {error}", rule.source()) };
            Ok(rule.candidates(facts).map_err(failed)?.into_iter().filter(super::rules::can_approve).collect())
        };
        self.candidates = propose(&policy.candidates, &self.facts)?;
        if let Some(fallback) = policy.fallback.as_ref().filter(|_| self.eligible().next().is_none()) {
            // Those whom the first rule proposed stay on the list, so that their refusals name the true reason.
            let fallback: Vec<_> = propose(fallback, &self.facts)?;
            self.candidates = self.candidates.drain(..).chain(fallback).collect::<BTreeSet<_>>().into_iter().collect();
        }
        if policy.quorum.is_some() {
            let message = "the step needs a quorum, which this version cannot count".to_owned();
            return Err(Block { code: BlockCode::QuorumNotSupported, message });
        }
        if self.eligible().next().is_none() {
            let message = format!("nobody whom {} proposes may decide", policy.candidates.source());
            return Err(Block { code: BlockCode::NoEligibleApprover, message });
        }
        Ok(())
    }

    /// Somebody who is a candidate in two ways comes twice.
    fn eligible(&self) -> impl Iterator<Item = &User> {
        let proposed = self.candidates.iter().flat_map(|candidate| self.catalog.members(candidate));
        proposed.filter(|user| self.check(user).is_ok())
    }

    /// A claim lapses when its holder stops being eligible.
    pub fn holder<'n>(&self, assignee: Option<&'n Name>) -> Option<&'n Name> {
        assignee.filter(|id| self.catalog.user(id).is_some_and(|user| self.check(user).is_ok()))
    }

    /// All who may decide now.
    pub fn deciders(&self, assignee: Option<&Name>) -> BTreeSet<Name> {
        match (&self.block, self.holder(assignee)) {
            (Some(_), _) => BTreeSet::new(),
            (None, Some(holder)) => [holder.clone()].into(),
            (None, None) => self.eligible().map(|user| user.id.clone()).collect(),
        }
    }

    /// The user's authority, or every reason why they may not decide.
    pub fn check(&self, user: &User) -> Result<Authority, Vec<Reason>> {
        let (id, mut reasons) = (&user.id, Vec::new());
        let authority = self.authority(user, &mut reasons);
        let mut refuse = |applies: bool, code: Code, why: &str| {
            reasons.extend(applies.then(|| code.reason(format!("{id} {why}"))));
        };
        refuse(!user.active, Code::UserInactive, "is not active");
        refuse(self.document.is_maker(id), Code::MakerCannotApprove, "created or submitted this document");
        refuse(self.document.is_editor(id), Code::EditorCannotApprove, "edited this document");
        let decided = self.request.standing().any(|(_, decision)| decision.by == *id);
        refuse(decided, Code::AlreadyDecided, "has already decided on this request");
        authority.filter(|_| reasons.is_empty()).ok_or(reasons)
    }

    fn authority(&self, user: &User, reasons: &mut Vec<Reason>) -> Option<Authority> {
        let (id, submission) = (&user.id, &self.request.submission);
        if user.kind == UserKind::Service {
            reasons.push(Code::NotACandidate.reason(format!("{id} is a service account, and only people decide")));
            return None;
        }
        if let Some(candidate) = self.candidates.iter().find(|candidate| user.is_named_by(candidate)) {
            return Some(Authority { candidate: candidate.clone(), grant: None, rate: None });
        }
        let grants: Vec<_> = user.grants_among(&self.candidates).collect();
        if grants.is_empty() {
            reasons.push(Code::NotACandidate.reason(format!("{id} is not a candidate for this step")));
            return None;
        }
        let in_scope: Vec<_> =
            grants.iter().copied().filter(|grant| self.catalog.covers(grant, submission.unit.as_deref())).collect();
        if in_scope.is_empty() {
            reasons.push(Code::OutOfScope.reason(format!("the role of {id} does not cover the document's unit")));
        }
        let sufficient =
            if in_scope.is_empty() { &grants } else { &in_scope }.iter().find_map(|grant| self.within(grant));
        if sufficient.is_none() {
            reasons.push(
                Code::OverAuthorityLimit.reason(format!("the limit of {id} does not cover the document's amount")),
            );
        }
        sufficient.filter(|_| !in_scope.is_empty())
    }

    /// A limit covers nothing where the document has no amount, or there is no rate.
    fn within(&self, grant: &Grant) -> Option<Authority> {
        let granted = |rate: Option<&Rate>| Authority {
            candidate: Candidate::Role(grant.role.clone()),
            grant: Some(grant.clone()),
            rate: rate.cloned(),
        };
        let Some(limit) = &grant.limit else { return Some(granted(None)) };
        let amount = self.request.submission.amount.as_ref()?;
        if amount.currency == limit.currency {
            return (amount.amount <= limit.amount).then(|| granted(None));
        }
        let rate = self.facts.rate(&limit.currency)?;
        rate.is_within(amount, limit).ok()?.then(|| granted(Some(&rate)))
    }
}
