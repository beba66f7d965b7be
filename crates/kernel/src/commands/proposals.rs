//! Proposing changes that raise authority, and confirming or rejecting them.

use std::collections::BTreeSet;

use paraf_expr::Name;
use serde::Serialize;

use crate::access::{Access, Permission};
use crate::audit::AuditEvent;
use crate::catalog::{Entry, Proposal, Replacement, UserKind};
use crate::{Code, Command, Decided, Error, Tx, limits};

/// By an administrator who is a person, and not the proposer.
#[derive(Clone, Debug, Serialize)]
pub struct ConfirmProposal {
    pub id: Name,
}

/// By an administrator or the proposer.
#[derive(Clone, Debug, Serialize)]
pub struct RejectProposal {
    pub id: Name,
}

impl Command for ConfirmProposal {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Administer)?;
        let (catalog, confirmer, proposal) = (tx.access.home, tx.access.signed_in()?, tx.proposal(&self.id)?);
        if confirmer.kind != UserKind::Person || confirmer.id == proposal.proposer {
            return Err(Code::NotPermitted
                .because("a proposal is confirmed by a person other than its proposer")
                .into());
        }
        if let Some(stale) = proposal.replacements.iter().find(|it| catalog.current(&it.after) != it.before) {
            let cause = format!("{} has changed since this was proposed; propose it again", stale.after.key());
            return Err(Code::IllegalTransition.because(cause).into());
        }
        let entries: Vec<_> = proposal.replacements.iter().map(|it| it.after.clone()).collect();
        tx.check_directory(&entries, Vec::new())?;
        let proposer = proposal.proposer.clone();
        tx.close_proposal(proposal, AuditEvent::ProposalConfirmed { proposal: self.id.clone(), proposer })?;
        tx.enact(entries)
    }
}

impl Command for RejectProposal {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let proposal = tx.proposal(&self.id)?;
        if tx.access.participant().is_none_or(|caller| caller.id != proposal.proposer) {
            tx.access.require(Permission::Administer)?;
        }
        tx.close_proposal(proposal, AuditEvent::ProposalRejected { proposal: self.id.clone() })
    }
}

impl<'a> Tx<'a> {
    /// Gives the proposal's id. It takes the place of the caller's earlier ones whose entries it all has.
    pub(super) fn propose(&mut self, replacements: Vec<Replacement>) -> Decided<Name> {
        let (catalog, proposer) = (self.access.home, self.access.signed_in()?.id.clone());
        let earlier = catalog.proposals.get(&proposer).map_or(&[][..], |open| open);
        if let Some(same) = earlier.iter().find(|open| open.replacements == replacements) {
            return Ok(same.id.clone());
        }
        let keys: BTreeSet<_> = replacements.iter().map(|it| it.after.key()).collect();
        let (superseded, kept): (Vec<_>, Vec<_>) =
            earlier.iter().partition(|open| open.replacements.iter().all(|it| keys.contains(&it.after.key())));
        if kept.len() >= limits::PROPOSALS {
            return Err(Code::TooLarge
                .because(format!("one user may have {} open proposals", limits::PROPOSALS))
                .into());
        }
        let id = Name::from(self.new_id().to_string());
        let of_directory = replacements.iter().map(|it| &it.after).filter(|entry| entry.is_of_directory());
        let event = AuditEvent::ProposalMade {
            proposal: id.clone(),
            keys: keys.into_iter().collect(),
            entries: of_directory.map(Entry::audited).collect(),
            supersedes: superseded.iter().map(|open| open.id.clone()).collect(),
        };
        let made = Proposal { id: id.clone(), proposer: proposer.clone(), proposed_at: self.now, replacements };
        self.put(catalog, Entry::Proposals { proposer, open: kept.into_iter().cloned().chain([made]).collect() })?;
        self.audit(catalog.root, None, event);
        Ok(id)
    }

    fn proposal(&self, id: &str) -> Result<&'a Proposal, Error> {
        let found = self.access.home.open_proposals().find(|open| open.id == id && self.access.sees_proposal(open));
        found.ok_or_else(|| Error::not_found("open proposal", id))
    }

    fn close_proposal(&mut self, closed: &Proposal, event: AuditEvent) -> Decided<()> {
        let catalog = self.access.home;
        let open = catalog.proposals[&closed.proposer].iter().filter(|open| open.id != closed.id).cloned().collect();
        self.put(catalog, Entry::Proposals { proposer: closed.proposer.clone(), open })?;
        self.audit(catalog.root, None, event);
        Ok(())
    }
}

impl Access<'_> {
    pub fn sees_proposal(&self, proposal: &Proposal) -> bool {
        self.may(Permission::Audit) || self.participant().is_some_and(|user| user.id == proposal.proposer)
    }
}
