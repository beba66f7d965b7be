//! Starting process instances.

use axum::Json;
use axum::http::HeaderMap;
use paraf_engine::Name;
use paraf_engine::commands::{StartProcess, StartProcessAt};
use serde::Deserialize;

use super::error::Answer;
use super::extract::{Body, Named, Signed};
use super::instances::show_started;
use super::modification::{Skips, Step};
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
    start_instructions: Option<Vec<Step>>,
    #[serde(flatten)]
    skips: Skips,
}

async fn start(
    Signed(session): Signed,
    Named(definition): Named,
    headers: HeaderMap,
    Body(body): Body<Start>,
) -> Answer {
    let (business_key, return_variables) = (body.business_key, body.with_variables_in_return == Some(true));
    let start = StartProcess { definition, business_key, variables: body.variables.read()?, return_variables };
    let started = match body.start_instructions.filter(|steps| !steps.is_empty()) {
        None => session.write(start).await?.reply,
        steps => {
            let (instructions, skip) = (Step::read_all(steps)?, body.skips.into());
            session.write(StartProcessAt { start, instructions, skip }).await?.reply
        }
    };
    let mut reply = show_started(&started);
    let links = super::wire::self_link(&headers, &format!("process-instance/{}", started.id));
    reply["links"] = links;
    if let Some(variables) = &started.variables {
        reply["variables"] = show_all(variables, false);
    }
    Ok(Json(reply))
}
