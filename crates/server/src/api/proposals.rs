//! Changes to the directory and to credentials that wait for a second administrator.

use axum::Json;
use paraf_engine::access::Access;
use paraf_engine::catalog;
use paraf_engine::commands::{ConfirmProposal, RejectProposal};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Nothing};
use super::import::Change;
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{Time, each};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_proposals)).routes(routes!(confirm_proposal)).routes(routes!(reject_proposal))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Proposal {
    id: String,
    proposer: String,
    proposed_at: Time,
    changes: Vec<Change>,
}

/// List the open proposals that the caller made or may audit, oldest first
#[utoipa::path(get, path = "/proposals", tag = "directory", params(Window),
    responses((status = OK, body = Page<Proposal>)))]
async fn list_proposals(Listing(call, window, _): Listing) -> Answer<Json<Page<Proposal>>> {
    let after: String = window.after()?.unwrap_or_default();
    let read = move |access: &Access<'_>| {
        let mut open: Vec<_> =
            access.home.open_proposals().filter(|it| *it.id > *after && access.sees_proposal(it)).collect();
        open.sort_by_key(|proposal| &proposal.id);
        Ok(window.page(open.into_iter().map(|proposal| (&proposal.id, Proposal::from(proposal)))))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}

/// Put somebody else's proposal into effect
#[utoipa::path(post, path = "/proposals/{id}/confirm", tag = "directory", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn confirm_proposal(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    call.perform(ConfirmProposal { id: id.into() }).await
}

/// Reject a proposal, or withdraw one's own
#[utoipa::path(post, path = "/proposals/{id}/reject", tag = "directory", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn reject_proposal(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    call.perform(RejectProposal { id: id.into() }).await
}

impl From<&catalog::Proposal> for Proposal {
    fn from(proposal: &catalog::Proposal) -> Self {
        Self {
            id: proposal.id.to_string(),
            proposer: proposal.proposer.to_string(),
            proposed_at: Time(proposal.proposed_at),
            changes: each(proposal.replacements.iter().map(catalog::Replacement::difference)),
        }
    }
}
