//! Comments on tasks and instances, and the attachments of tasks.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use paraf_engine::commands::{
    AddRemark, DeleteRemarks, EditComment, NewRemark, ReadRemarks, ReadTaskFile, RemarkContent, RemarkView, Remarks,
    TaskFileLabel, Upload,
};
use paraf_engine::{Code, Engine, Error, Id, Name};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::downloads::{self, Uploaded};
use super::error::{Answer, Failure};
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::tasks::done;
use super::wire;
use crate::request::Session;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');

pub(super) fn operations() -> Operations {
    let comments = |operations: Operations, path: &str| {
        operations.get(path, list).put(path, edit).delete(path, delete).delete(&format!("{path}/{{commentId}}"), delete)
    };
    ["/task/{id}/comment", "/process-instance/{id}/comment"]
        .into_iter()
        .fold(Operations::default(), comments)
        .post("/task/{id}/comment/create", comment)
        .get("/task/{id}/comment/{commentId}", one)
        .get("/task/{id}/attachment", list)
        .post("/task/{id}/attachment/create", attach)
        .get("/task/{id}/attachment/{attachmentId}", one)
        .delete("/task/{id}/attachment/{attachmentId}", delete)
        .get("/task/{id}/attachment/{attachmentId}/data", download)
}

/// What a path names.
struct Place {
    session: Session,
    among: Remarks,
    subject: Id,
    /// The task's id as the client knows it. None for an instance.
    task: Option<String>,
    remark: Option<Id>,
}

impl FromRequestParts<Engine> for Place {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let Signed(session) = Signed::from_request_parts(parts, engine).await?;
        let At(path) = At::<BTreeMap<String, String>>::from_request_parts(parts, engine).await?;
        let segments: Vec<_> = parts.uri.path().split('/').collect();
        let task = (segments.get(1) == Some(&"task")).then(|| path["id"].clone());
        let subject = match &task {
            Some(id) => engine.task_id(&session.caller, id).await?,
            None => path["id"].parse()?,
        };
        let among = match (&task, segments.get(3)) {
            (None, _) => Remarks::InstanceComments(subject),
            (_, Some(&"attachment")) => Remarks::Attachments(subject),
            _ => Remarks::TaskComments(subject),
        };
        let remark = path.get("commentId").or(path.get("attachmentId")).map(|id| id.parse()).transpose()?;
        Ok(Self { session, among, subject, task, remark })
    }
}

impl Place {
    async fn read(&self) -> Result<Vec<RemarkView>, Error> {
        self.session.engine.execute(&self.session.caller, ReadRemarks(self.among)).await
    }

    async fn add(&self, headers: &HeaderMap, folder: &str, remark: NewRemark) -> Answer {
        let added = self.session.write(AddRemark { task: self.subject, remark }).await?.reply;
        let task = utf8_percent_encode(self.task.as_deref().unwrap_or_default(), IN_PATH);
        let links = wire::self_link(headers, &format!("task/{task}/{folder}/{}", added.id));
        Ok(Json(wire::merged(self.show(&added), json!({ "links": links }))))
    }

    fn show(&self, view: &RemarkView) -> Value {
        let own = match &view.said {
            RemarkContent::Comment { text, instance } => json!({
                "userId": view.by, "time": wire::date(view.at), "message": text, "processInstanceId": instance,
            }),
            RemarkContent::Attachment(label) => json!({
                "name": label.name, "description": label.description, "type": label.kind, "url": label.url,
                "createTime": wire::date(view.at),
            }),
        };
        let common = json!({
            "id": view.id, "taskId": self.task.clone().unwrap_or_else(|| view.task.to_string()), "links": [],
            "removalTime": null, "rootProcessInstanceId": view.root_instance,
        });
        wire::merged(common, own)
    }
}

async fn list(place: Place) -> Answer {
    Ok(Json(place.read().await?.iter().map(|view| place.show(view)).collect()))
}

async fn one(place: Place) -> Answer {
    let found = place.read().await?.into_iter().find(|view| Some(view.id) == place.remark);
    Ok(Json(place.show(&found.ok_or_else(|| Code::NotFound.because("the task has no such comment or attachment"))?)))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Comment {
    id: Option<String>,
    message: Option<String>,
    process_instance_id: Option<Id>,
}

async fn comment(place: Place, headers: HeaderMap, Body(body): Body<Comment>) -> Answer {
    let remark = NewRemark::Comment { text: body.message.unwrap_or_default(), instance: body.process_instance_id };
    place.add(&headers, "comment", remark).await
}

async fn edit(place: Place, Body(body): Body<Comment>) -> Answer<StatusCode> {
    let id = body.id.ok_or_else(|| Code::InvalidRequest.because("give the comment's id"))?.parse()?;
    done(&place.session, EditComment { among: place.among, id, text: body.message.unwrap_or_default() }).await
}

async fn delete(place: Place) -> Answer<StatusCode> {
    done(&place.session, DeleteRemarks { among: place.among, only: place.remark }).await
}

async fn attach(place: Place, headers: HeaderMap, mut parts: Uploaded) -> Answer {
    let label = TaskFileLabel {
        name: parts.text("attachment-name")?.map(Name::from),
        description: parts.text("attachment-description")?,
        kind: parts.text("attachment-type")?.map(Name::from),
        url: parts.text("url")?,
    };
    let content = parts.0.remove("content").map(|part| Upload::of(part.content.into()));
    place.add(&headers, "attachment", NewRemark::Attachment { label, content }).await
}

async fn download(Place { session, subject, .. }: Place, At((_, id)): At<(String, String)>) -> Answer<Response> {
    let (label, content) =
        session.engine.execute(&session.caller, ReadTaskFile { task: subject, id: id.parse()? }).await?;
    Ok(downloads::attachment(label.name.as_deref().unwrap_or("attachment"), None, content))
}
