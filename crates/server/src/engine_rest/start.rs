//! Starting process instances.

use axum::Json;
use axum::http::{HeaderMap, header};
use paraf_engine::Name;
use paraf_engine::commands::StartProcess;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::error::{Answer, unsupported};
use super::extract::{Body, Named, Signed};
use super::instances::show_started;
use super::operations::Operations;
use super::variables::{Given, show_all};

pub(super) fn operations() -> Operations {
    Operations::default()
        .by_each_name("/process-definition", |operations, path| operations.post(&format!("{path}/start"), start))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Start {
    business_key: Option<Name>,
    variables: Given,
    with_variables_in_return: Option<bool>,
    start_instructions: Option<Vec<IgnoredAny>>,
}

async fn start(
    Signed(session): Signed,
    Named(definition): Named,
    headers: HeaderMap,
    Body(body): Body<Start>,
) -> Answer {
    if body.start_instructions.is_some_and(|instructions| !instructions.is_empty()) {
        return Err(unsupported("startInstructions").into());
    }
    let (business_key, return_variables) = (body.business_key, body.with_variables_in_return == Some(true));
    let start = StartProcess { definition, business_key, variables: body.variables.read()?, return_variables };
    let started = session.write(start).await?.reply;
    let mut reply = show_started(&started);
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    let href = format!("http://{host}/engine-rest/process-instance/{}", started.id);
    reply["links"] = json!([{ "method": "GET", "href": href, "rel": "self" }]);
    if let Some(variables) = &started.variables {
        reply["variables"] = show_all(variables, false);
    }
    Ok(Json(reply))
}
