//! Previewing the route of a document.

use axum::Json;
use paraf_engine::approval;
use paraf_engine::commands::{self, PreviewRoute, Previewed};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call};
use super::definitions::Definition;
use super::problem::{Answer, Problem, Reason};
use super::versions::VersionStatus;
use super::wire::{Money, Time, each, mirror};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(preview_route))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Sample {
    /// The code of a definition, for its version in effect.
    definition: Option<String>,
    /// In place of `definition`, the id of any version, such as a draft.
    version: Option<String>,
    #[schema(value_type = BTreeMap<String, Value>)]
    #[serde(deserialize_with = "super::document::unambiguous")]
    document: Value,
    /// Defaults to the caller.
    requester: Option<String>,
    created_by: Option<String>,
    #[serde(default)]
    editors: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Preview {
    definition: Definition,
    status: VersionStatus,
    requester: String,
    unit: Option<String>,
    amount: Option<Money>,
    priority: &'static str,
    /// The steps that the request meets if all goes well, in that order, and then the others.
    steps: Vec<PreviewStep>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PreviewStep {
    key: String,
    name: Option<String>,
    kind: PreviewKind,
    /// The parallel step that it lies in.
    within: Option<String>,
    course: Course,
    guard: Option<PreviewGuard>,
    candidate_rule: Option<String>,
    /// Like the other times, as if the step opened now.
    remind_at: Option<Time>,
    due_at: Option<Time>,
    escalations: Vec<PreviewEscalation>,
    seats: Vec<PreviewSeat>,
}

mirror!(#[serde(rename_all = "camelCase")] PreviewKind of approval::StepKind { Approval, Parallel, Service });
mirror!(#[serde(rename_all = "camelCase")] Course of approval::Course { Applies, OverCap, PassedOver, Detour });

#[derive(Serialize, ToSchema)]
struct PreviewGuard {
    rule: String,
    holds: bool,
    read: Vec<PreviewReading>,
}

#[derive(Serialize, ToSchema)]
struct PreviewReading {
    expression: String,
    value: Value,
}

#[derive(Serialize, ToSchema)]
struct PreviewEscalation {
    at: Option<Time>,
    /// The rule for the candidates that it adds.
    to: String,
}

#[derive(Serialize, ToSchema)]
struct PreviewSeat {
    /// The value that it stands for, in a step with `forEach`.
    each: Option<String>,
    deciders: Vec<PreviewDecider>,
    /// Those who are proposed and may not decide.
    refused: Vec<PreviewRefusal>,
    /// False where people are left out, because there are over 100 or the caller may not read the directory.
    complete: bool,
    quorum: Option<PreviewQuorum>,
    block: Option<PreviewBlock>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PreviewDecider {
    user: String,
    on_behalf_of: Option<String>,
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    grant: Option<paraf_engine::catalog::Grant>,
}

#[derive(Serialize, ToSchema)]
struct PreviewRefusal {
    user: String,
    reasons: Vec<Reason>,
}

/// In votes, or in weights where the quorum has them.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PreviewQuorum {
    needed: String,
    available: String,
    one_rejection_rejects: bool,
}

#[derive(Serialize, ToSchema)]
struct PreviewBlock {
    code: String,
    message: String,
}

/// Explain the route that a document would take, and store nothing
#[utoipa::path(post, path = "/previews", tag = "definitions", request_body = Sample,
    responses((status = OK, body = Preview)))]
async fn preview_route(call: Call, Body(body): Body<Sample>) -> Answer<Json<Preview>> {
    let definition = match (body.definition, body.version) {
        (Some(code), None) => Previewed::InEffect(code.into()),
        (None, Some(id)) => Previewed::Version(id.parse()?),
        _ => return Err(Problem::invalid("give either `definition`, a code, or `version`, the id of a version")),
    };
    let (requester, created_by) = (body.requester.map(Into::into), body.created_by.map(Into::into));
    let preview =
        PreviewRoute { definition, document: body.document, requester, created_by, editors: each(body.editors) };
    let commands::Preview { definition, status, requester, unit, amount, priority, steps } =
        call.execute(preview).await?;
    Ok(Json(Preview {
        definition: definition.into(),
        status: status.into(),
        requester: requester.into(),
        unit: unit.map(Into::into),
        amount: amount.map(Into::into),
        priority: priority.name(),
        steps: each(steps),
    }))
}

impl From<approval::StepForecast> for PreviewStep {
    fn from(step: approval::StepForecast) -> Self {
        let reading =
            |read: approval::Reading| PreviewReading { expression: read.expression.into(), value: read.value };
        let escalation = |next: approval::Escalation| PreviewEscalation { at: next.at.map(Time), to: next.to.into() };
        Self {
            key: step.key.into(),
            name: step.name.map(Into::into),
            kind: step.kind.into(),
            within: step.within.map(Into::into),
            course: step.course.into(),
            guard: step.guard.map(|guard| PreviewGuard {
                rule: guard.rule.into(),
                holds: guard.holds,
                read: guard.read.into_iter().map(reading).collect(),
            }),
            candidate_rule: step.candidate_rule.map(Into::into),
            remind_at: step.remind_at.map(Time),
            due_at: step.due_at.map(Time),
            escalations: step.escalations.into_iter().map(escalation).collect(),
            seats: each(step.seats),
        }
    }
}

impl From<approval::SeatForecast> for PreviewSeat {
    fn from(seat: approval::SeatForecast) -> Self {
        let decider = |approval::Decider { user, on_behalf_of, grant }| PreviewDecider {
            user: user.into(),
            on_behalf_of: on_behalf_of.map(Into::into),
            grant,
        };
        let refusal =
            |approval::Refused { user, reasons }| PreviewRefusal { user: user.into(), reasons: each(reasons) };
        Self {
            each: seat.each.map(Into::into),
            deciders: seat.deciders.into_iter().map(decider).collect(),
            refused: seat.refused.into_iter().map(refusal).collect(),
            complete: seat.complete,
            quorum: seat.quorum.map(|quorum| PreviewQuorum {
                needed: quorum.needed.to_string(),
                available: quorum.available.to_string(),
                one_rejection_rejects: quorum.one_rejection_rejects,
            }),
            block: seat.block.map(|block| PreviewBlock { code: block.code.to_string(), message: block.message }),
        }
    }
}
