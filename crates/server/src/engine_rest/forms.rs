//! The forms of start events and of tasks.

use axum::Json;
use axum::http::HeaderMap;
use axum::response::Response;
use paraf_engine::Name;
use paraf_engine::commands::{FindForm, FormOf, ReadFormVariables, StartProcess, SubmitStartForm, SubmitTaskForm};
use serde::Deserialize;
use serde_json::json;

use super::error::Answer;
use super::extract::{Body, Named, Parameters, Signed};
use super::instances::show_started;
use super::operations::Operations;
use super::tasks::{Completion, OnTask, completed};
use super::variables::{Given, show};
use super::{downloads, wire};
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .get("/task/{id}/form", async |OnTask(session, id)| form(session, FormOf::Task(id)).await)
        .get("/task/{id}/deployed-form", async |OnTask(session, id)| file(session, FormOf::Task(id)).await)
        .get("/task/{id}/form-variables", task_variables)
        .post("/task/{id}/submit-form", submit_task)
        .by_each_name("/process-definition", |operations, path| {
            operations
                .get(&format!("{path}/startForm"), start_form)
                .get(&format!("{path}/deployed-start-form"), start_file)
                .get(&format!("{path}/form-variables"), start_variables)
                .post(&format!("{path}/submit-form"), submit_start)
        })
}

async fn start_form(Signed(session): Signed, Named(definition): Named) -> Answer {
    form(session, FormOf::Start(definition)).await
}

async fn start_file(Signed(session): Signed, Named(definition): Named) -> Answer<Response> {
    file(session, FormOf::Start(definition)).await
}

async fn start_variables(Signed(session): Signed, Named(definition): Named, parameters: Parameters) -> Answer {
    variables(session, FormOf::Start(definition), parameters).await
}

async fn task_variables(OnTask(session, id): OnTask, parameters: Parameters) -> Answer {
    variables(session, FormOf::Task(id), parameters).await
}

async fn form(session: Session, of: FormOf) -> Answer {
    let form = session.engine.execute(&session.caller, FindForm(of)).await?;
    Ok(Json(json!({ "key": form.key, "camundaFormRef": form.reference, "contextPath": null })))
}

async fn file(session: Session, of: FormOf) -> Answer<Response> {
    let file = session.engine.deployed_form(&session.caller, of).await?;
    let is_json = file.name.ends_with(".form") || file.name.ends_with(".json");
    let media_type = if is_json { "application/json" } else { "application/xhtml+xml" };
    Ok(downloads::attachment(&file.name, Some(media_type), file.content.to_vec()))
}

async fn variables(session: Session, of: FormOf, mut parameters: Parameters) -> Answer {
    let (names, deserialize) = (parameters.take("variableNames"), parameters.flag("deserializeValues", true)?);
    let mut all = session.engine.execute(&session.caller, ReadFormVariables(of)).await?;
    all.retain(|(name, ..)| names.as_ref().is_none_or(|names| names.split(',').any(|wanted| name == wanted)));
    let shown = all
        .iter()
        .map(|(name, value, kind)| (name.as_str(), wire::merged(show(value, deserialize), json!({ "type": kind }))));
    Ok(Json(shown.collect()))
}

async fn submit_task(OnTask(session, task): OnTask, Body(body): Body<Completion>) -> Answer<Response> {
    Ok(completed(session.write(SubmitTaskForm(body.of(task)?)).await?.reply))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Submission {
    business_key: Option<Name>,
    variables: Given,
}

async fn submit_start(
    Signed(session): Signed,
    Named(definition): Named,
    headers: HeaderMap,
    Body(Submission { business_key, variables }): Body<Submission>,
) -> Answer {
    let start = StartProcess { definition, business_key, variables: variables.read()?, return_variables: false };
    let started = session.write(SubmitStartForm(start)).await?.reply;
    let links = super::wire::self_link(&headers, &format!("process-instance/{}", started.id));
    Ok(Json(wire::merged(show_started(&started), json!({ "links": links }))))
}
