//! The files of a deployment, which Camunda calls its resources.

use axum::Json;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use paraf_engine::rows::{ResourceNameRow, ResourceRow};
use paraf_engine::{Error, Id, Name, Query, RootId};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::deployments;
use super::error::Answer;
use super::extract::{At, Signed};
use super::operations::Operations;
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .get("/deployment/{id}/resources", list)
        .get("/deployment/{id}/resources/{resourceId}", one)
        .get("/deployment/{id}/resources/{resourceId}/data", data)
}

async fn list(Signed(session): Signed, At(id): At) -> Answer {
    let all = names(&session, deployments::find(&session, &id).await?.id).await?;
    Ok(Json(all.iter().map(|(id, name)| show(*id, name)).collect()))
}

async fn one(Signed(session): Signed, At((deployment, id)): At<(String, String)>) -> Answer {
    let all = names(&session, deployments::find(&session, &deployment).await?.id).await?;
    let name = name_of(&all, &id)?;
    Ok(Json(show(id.parse()?, &name)))
}

async fn data(Signed(session): Signed, At((deployment, id)): At<(String, String)>) -> Answer<Response> {
    let deployment = deployments::find(&session, &deployment).await?.id;
    download(&session, deployment, &name_of(&names(&session, deployment).await?, &id)?).await
}

fn show(id: Id, name: &str) -> Value {
    json!({ "id": id, "name": name, "deploymentId": id.root })
}

/// Of a deployment that the caller has been shown. A deployment never changes, so a file's place can be its id.
pub(super) async fn names(session: &Session, deployment: RootId) -> Result<Vec<(Id, Name)>, Error> {
    let query = Query::of(ResourceNameRow::deployment().is(deployment)).then_by_key();
    let rows = session.engine.store().select(query).await?;
    Ok((1..).zip(rows).map(|(place, row)| (deployment.with(place), row.name)).collect())
}

pub(super) fn name_of(all: &[(Id, Name)], id: &str) -> Result<Name, Error> {
    let found = all.iter().find(|(own, _)| id.parse().ok() == Some(*own));
    found.map(|(_, name)| name.clone()).ok_or_else(|| Error::not_found("resource", id))
}

pub(super) async fn content(session: &Session, deployment: RootId, name: &str) -> Result<Vec<u8>, Error> {
    let query = Query::of(ResourceRow::deployment().is(deployment)).and(ResourceRow::name().is(name));
    Ok(session.engine.store().select(query).await?.pop().ok_or_else(|| Error::not_found("resource", name))?.content)
}

/// Always an attachment, so that a browser does not run an uploaded page under the server's origin.
pub(super) async fn download(session: &Session, deployment: RootId, name: &str) -> Answer<Response> {
    let file_name = name.rsplit('/').next().unwrap_or(name);
    let attachment = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(file_name, NON_ALPHANUMERIC));
    let headers =
        [(CONTENT_TYPE, media_type(name)), (CONTENT_DISPOSITION, &attachment), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, content(session, deployment, name).await?).into_response())
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "bpmn" | "dmn" | "xml" => "application/xml",
        "json" => "application/json",
        "html" => "text/html",
        "gif" => "image/gif",
        "jpg" | "jpeg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "txt" | "js" | "groovy" => "text/plain",
        _ => "application/octet-stream",
    }
}
