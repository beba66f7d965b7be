//! The names and labels with which a request is shown.

use axum::Json;
use paraf_engine::commands::ReadOutline;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Target};
use super::problem::{Answer, Reason};
use super::wire::each;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_request_outline))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RequestOutline {
    /// That of its definition.
    name: String,
    /// The document's one line about itself.
    summary: Option<String>,
    unit_name: Option<String>,
    /// All of the definition's approval and service steps. The request's `route` says which apply.
    steps: Vec<NamedStep>,
    /// The document's JSON Schema.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    schema: Option<Value>,
    /// A JSON pointer.
    amount_field: Option<String>,
    /// Whether the document has an earlier revision.
    revised: bool,
    /// Whether the caller submitted or created a revision.
    is_maker: bool,
    /// Empty where the caller may cancel it now.
    cancel_refusals: Vec<Reason>,
}

#[derive(Serialize, ToSchema)]
struct NamedStep {
    key: String,
    name: Option<String>,
    description: Option<String>,
}

/// Read what a request's definition calls its steps and fields
#[utoipa::path(get, path = "/requests/{id}/outline", tag = "requests", params(("id" = String, Path)),
    responses((status = OK, body = RequestOutline)))]
async fn get_request_outline(call: Call, Target(request): Target) -> Answer<Json<RequestOutline>> {
    let outline = call.execute(ReadOutline { request }).await?;
    let steps = outline.steps.into_iter().map(|step| NamedStep {
        key: step.key.into(),
        name: step.name.map(Into::into),
        description: step.description.map(Into::into),
    });
    Ok(Json(RequestOutline {
        name: outline.name.into(),
        summary: outline.summary.map(Into::into),
        unit_name: outline.unit_name.map(Into::into),
        steps: steps.collect(),
        schema: outline.schema,
        amount_field: outline.amount_field,
        revised: outline.revised,
        is_maker: outline.is_maker,
        cancel_refusals: each(outline.cancel_refusals),
    }))
}
