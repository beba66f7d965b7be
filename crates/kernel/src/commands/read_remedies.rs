//! What an operator could do about a request now, by the checks of the corrections themselves.

use std::collections::BTreeSet;

use paraf_expr::Name;

use super::joint_corrections::check;
use crate::approval::{Remedy, State};
use crate::{Command, Decided, Error, Id, Stop, Tx};

pub struct ReadRemedies {
    pub request: Id,
}

#[derive(Default)]
pub struct Remedies {
    /// Why the caller may correct nothing. All else is then empty.
    pub refusal: Option<Error>,
    pub execute_by_hand: bool,
    /// Whether the business system is asked for the document, so that none need be presented.
    pub has_source: bool,
    pub retry: bool,
    pub reconcile: bool,
    pub move_to_version: bool,
    /// The keys of steps, with their names.
    pub reopen: Vec<(Name, Option<Name>)>,
    /// What was said for the correction that waits for a second operator.
    pub proposed_because: Option<String>,
}

impl Command for ReadRemedies {
    type Reply = Remedies;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Remedies> {
        let id = self.request;
        tx.require_sight_of(id)?;
        if let Some(refusal) = refusal(tx.may_correct(id))? {
            return Ok(Remedies { refusal: Some(refusal), ..Remedies::default() });
        }
        let request = tx.request(id)?.1;
        let (graph, approval) = tx.approval(request.submission.definition)?;
        let may_propose =
            |remedy| -> Decided<bool> { Ok(request.proposal.is_none() && refusal(check(tx, id, &remedy))?.is_none()) };
        let (mut seen, mut reopen) = (BTreeSet::new(), Vec::new());
        for key in request.steps.iter().map(|step| &step.key) {
            if seen.insert(key) && may_propose(Remedy::Reopen(key.clone()))? {
                let node = graph.nodes.iter().find(|node| node.id == *key);
                reopen.push((key.clone(), node.and_then(|node| node.name.clone())));
            }
        }
        let current = tx.access.home.version_in_effect(&request.submission.definition_code, tx.now);
        Ok(Remedies {
            refusal: None,
            execute_by_hand: refusal(tx.require_executable(id))?.is_none(),
            has_source: approval.business_system.source.is_some(),
            retry: request.is_held_back(),
            reconcile: request.state == State::Unknown && request.proposal.is_none(),
            move_to_version: current.map_or(Ok(false), |it| may_propose(Remedy::MoveToVersion(it.definition)))?,
            reopen,
            proposed_because: tx.text_of(id.root, request.proposal.as_ref().map(|proposal| proposal.comment))?,
        })
    }
}

/// A fact that the check still needs is no refusal.
fn refusal<T>(checked: Decided<T>) -> Decided<Option<Error>> {
    match checked {
        Ok(_) => Ok(None),
        Err(Stop::Fail(error)) => Ok(Some(error)),
        Err(stop) => Err(stop),
    }
}
