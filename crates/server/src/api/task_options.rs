//! What the caller may do with an approval task, and by which authority.

use axum::Json;
use paraf_engine::approval::StandIn;
use paraf_engine::commands::{self, ReadOptions};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Queried, Target};
use super::directory::{Grant, Rate};
use super::problem::{Answer, Reason};
use super::wire::{Candidate, Money, Time, each, mirror};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_task_options))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Capacity {
    /// Whom the caller would act for.
    #[serde(rename = "for")]
    holder: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct OptionsOfTask {
    /// Null where it is no approval task that the caller may see.
    approval: Option<ApprovalOptions>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ApprovalOptions {
    request: String,
    revision: u64,
    step: String,
    open: bool,
    actions: Vec<ActionOption>,
    /// The keys of the steps that it can be sent back to.
    send_back_to: Vec<String>,
    /// Those whose authority the caller may use, themselves included.
    acts_for: Vec<String>,
    /// The open step's rule for candidates, as it is written.
    rule: Option<String>,
    authority: Option<ActingAuthority>,
}

#[derive(Serialize, ToSchema)]
struct ActionOption {
    action: TaskAction,
    /// Empty where the caller may take it now. The business system is asked only when they do.
    refusals: Vec<Reason>,
}

mirror!(#[serde(rename_all = "kebab-case")] TaskAction of commands::TaskAction {
    Approve, Reject, RequestChange, Abstain, Ask, SendBack, Escalate, AddSigner, Claim, Release, TakeBack, Answer
});

/// As the evidence of a decision would have it.
#[derive(Serialize, ToSchema)]
struct ActingAuthority {
    /// The caller, or whom they stand in for.
    holder: String,
    /// What made the holder a candidate.
    candidate: Candidate,
    grant: Option<Grant>,
    /// At which the amount is compared with the grant's limit.
    rate: Option<Rate>,
    /// Whether a person put the holder on the task, and no rule did.
    appointed: bool,
    /// Whether the caller stands in because the holder is absent.
    substitute: bool,
    delegation: Option<DelegationTerms>,
}

#[derive(Serialize, ToSchema)]
struct DelegationTerms {
    until: Time,
    limit: Option<Money>,
}

impl From<commands::TaskOptions> for ApprovalOptions {
    fn from(options: commands::TaskOptions) -> Self {
        let actions = options.actions.into_iter();
        let actions =
            actions.map(|(action, refusals)| ActionOption { action: action.into(), refusals: each(refusals) });
        let delegation = options.delegation;
        Self {
            request: options.request.to_string(),
            revision: options.revision,
            step: options.step.into(),
            open: options.open,
            actions: actions.collect(),
            send_back_to: each(options.send_back_to),
            acts_for: each(options.acts_for),
            rule: options.rule,
            authority: options.authority.map(|authority| ActingAuthority {
                holder: authority.holder.into(),
                candidate: authority.candidate.into(),
                grant: authority.grant.map(Into::into),
                rate: authority.rate.as_ref().map(Into::into),
                appointed: authority.appointed,
                substitute: authority.stand_in == Some(StandIn::Substitution),
                delegation: delegation
                    .map(|given| DelegationTerms { until: Time(given.until), limit: given.limit.map(Into::into) }),
            }),
        }
    }
}

/// What the caller may do with an approval task, open or closed, and why not
#[utoipa::path(get, path = "/tasks/{id}/options", tag = "tasks", params(("id" = String, Path), Capacity),
    responses((status = OK, body = OptionsOfTask)))]
async fn get_task_options(
    Queried(call, capacity): Queried<Capacity>,
    Target(task): Target,
) -> Answer<Json<OptionsOfTask>> {
    let options = call.execute(ReadOptions { task, on_behalf_of: capacity.holder.map(Into::into) }).await?;
    Ok(Json(OptionsOfTask { approval: options.map(Into::into) }))
}
