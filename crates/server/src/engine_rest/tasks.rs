//! Working on plain user tasks. The kernel refuses all of it for an approval task, but a claim for oneself.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use paraf_engine::commands::{
    BpmnError, ChangeTask, ClaimTask, CompleteTask, CreateTask, DeleteTask, ReleaseTask, Repeatable, TaskChange,
    TaskFields, ThrowFromTask, Thrown,
};
use paraf_engine::expr::Candidate;
use paraf_engine::process::{DelegationState, IdentityLink, Variables};
use paraf_engine::rows::{CandidateRow, TaskRow};
use paraf_engine::{Code, Condition, Engine, Error, Id, Name, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Answer, Failure, unsupported};
use super::extract::{At, Body, Parameters, Signed};
use super::operations::Operations;
use super::query::{self, Asked, Resource};
use super::variables::{Given, show_all};
use super::wire;
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .post("/task/create", create)
        .put("/task/{id}", update)
        .delete("/task/{id}", delete)
        .post("/task/{id}/claim", claim)
        .post("/task/{id}/unclaim", unclaim)
        .post("/task/{id}/assignee", assign)
        .post("/task/{id}/delegate", delegate)
        .post("/task/{id}/resolve", resolve)
        .post("/task/{id}/complete", complete)
        .post("/task/{id}/bpmnError", throw_error)
        .post("/task/{id}/bpmnEscalation", escalate)
        .get("/task/{id}/identity-links", identity_links)
        .post("/task/{id}/identity-links", link)
        .post("/task/{id}/identity-links/delete", unlink)
}

/// A signed-in request, and the task that its path names.
pub(super) struct OnTask(pub Session, pub Id);

#[derive(Deserialize)]
struct TaskPath {
    id: String,
}

impl FromRequestParts<Engine> for OnTask {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let Signed(session) = Signed::from_request_parts(parts, engine).await?;
        let path = At::<TaskPath>::from_request_parts(parts, engine).await?.0;
        let task = engine.task_id(&session.caller, &path.id).await?;
        Ok(Self(session, task))
    }
}

pub(super) async fn done(session: &Session, command: impl Repeatable) -> Answer<StatusCode> {
    session.write(command).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn change(OnTask(session, task): OnTask, change: TaskChange) -> Answer<StatusCode> {
    done(&session, ChangeTask { task, change }).await
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    id: Option<Name>,
    name: Option<Name>,
    description: Option<Name>,
    assignee: Option<Name>,
    owner: Option<Name>,
    delegation_state: Option<DelegationState>,
    priority: Option<i32>,
    due: Option<String>,
    follow_up: Option<String>,
    parent_task_id: Option<Name>,
    case_instance_id: Option<Name>,
    tenant_id: Option<Name>,
}

impl Fields {
    async fn read(self, session: &Session) -> Result<TaskFields, Error> {
        if self.case_instance_id.is_some() {
            return Err(unsupported("CMMN, and so caseInstanceId,"));
        }
        if let Some(parent) = &self.parent_task_id {
            let id = session.engine.task_id(&session.caller, parent).await;
            let found = async { query::find::<TaskRow>(session, &Asked::default(), &id?.to_string()).await };
            found.await.map_err(|error| match error.code {
                Code::NotFound => Code::InvalidRequest.because(format!("there is no parent task '{parent}'")),
                _ => error,
            })?;
        }
        let date = |text: Option<String>| text.as_deref().map(wire::parse_date).transpose();
        Ok(TaskFields {
            name: self.name,
            description: self.description,
            assignee: somebody(self.assignee),
            owner: somebody(self.owner),
            delegation: self.delegation_state,
            priority: self.priority.unwrap_or_default().into(),
            due: date(self.due)?,
            follow_up: date(self.follow_up)?,
            parent: self.parent_task_id,
        })
    }
}

/// Some clients write nobody as empty text.
fn somebody(id: Option<Name>) -> Option<Name> {
    id.filter(|id| !id.is_empty())
}

async fn create(Signed(session): Signed, Body(mut body): Body<Fields>) -> Answer<StatusCode> {
    let (chosen_id, tenant) = (body.id.take(), body.tenant_id.take());
    done(&session, CreateTask { chosen_id, tenant, fields: body.read(&session).await? }).await
}

async fn update(on: OnTask, Body(body): Body<Fields>) -> Answer<StatusCode> {
    let fields = body.read(&on.0).await?;
    change(on, TaskChange::Replace(Box::new(fields))).await
}

/// As in Camunda, a task that is not there counts as deleted.
async fn delete(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    let delete =
        async { session.write(DeleteTask { task: session.engine.task_id(&session.caller, &id).await? }).await };
    match delete.await {
        Err(error) if error.code != Code::NotFound => Err(error.into()),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Party {
    user_id: Option<Name>,
    group_id: Option<Name>,
    r#type: Option<Name>,
}

impl Party {
    fn user(self) -> Result<Name, Error> {
        self.user_id.ok_or_else(|| Code::InvalidRequest.because("this needs a userId"))
    }

    fn link(self) -> Result<IdentityLink, Error> {
        let party = match (self.user_id, self.group_id) {
            (Some(user), None) => Candidate::User(user),
            (None, Some(group)) => Candidate::Group(group),
            _ => return Err(Code::InvalidRequest.because("an identity link has either a userId or a groupId")),
        };
        Ok(IdentityLink { kind: self.r#type.unwrap_or_default(), party })
    }
}

async fn claim(OnTask(session, task): OnTask, Body(body): Body<Party>) -> Answer<StatusCode> {
    done(&session, ClaimTask { task, user: Some(body.user()?) }).await
}

async fn unclaim(OnTask(session, task): OnTask) -> Answer<StatusCode> {
    done(&session, ReleaseTask { task }).await
}

async fn assign(on: OnTask, Body(body): Body<Party>) -> Answer<StatusCode> {
    change(on, TaskChange::Assign(somebody(body.user_id))).await
}

async fn delegate(on: OnTask, Body(body): Body<Party>) -> Answer<StatusCode> {
    change(on, TaskChange::Delegate(body.user()?)).await
}

async fn link(on: OnTask, Body(body): Body<Party>) -> Answer<StatusCode> {
    change(on, TaskChange::Link(body.link()?)).await
}

async fn unlink(on: OnTask, Body(body): Body<Party>) -> Answer<StatusCode> {
    change(on, TaskChange::Unlink(body.link()?)).await
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Completion {
    variables: Given,
    with_variables_in_return: Option<bool>,
}

impl Completion {
    pub fn of(self, task: Id) -> Result<CompleteTask, Error> {
        let return_variables = self.with_variables_in_return == Some(true);
        Ok(CompleteTask { task, variables: self.variables.read()?, return_variables })
    }
}

pub(super) fn completed(variables: Option<Variables>) -> Response {
    variables.map_or(StatusCode::NO_CONTENT.into_response(), |all| Json(show_all(&all, false)).into_response())
}

async fn complete(OnTask(session, task): OnTask, Body(body): Body<Completion>) -> Answer<Response> {
    Ok(completed(session.write(body.of(task)?).await?.reply))
}

async fn resolve(on: OnTask, Body(body): Body<Completion>) -> Answer<StatusCode> {
    change(on, TaskChange::Resolve(body.variables.read()?)).await
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Trouble {
    error_code: Option<Name>,
    error_message: Option<Name>,
    escalation_code: Option<Name>,
    variables: Given,
}

async fn throw_error(OnTask(session, task): OnTask, Body(body): Body<Trouble>) -> Answer<StatusCode> {
    let thrown = Thrown::Error(BpmnError { code: body.error_code.unwrap_or_default(), message: body.error_message });
    done(&session, ThrowFromTask { task, thrown, variables: body.variables.read()? }).await
}

async fn escalate(OnTask(session, task): OnTask, Body(body): Body<Trouble>) -> Answer<StatusCode> {
    let code =
        body.escalation_code.ok_or_else(|| Code::InvalidRequest.because("an escalation needs an escalationCode"))?;
    done(&session, ThrowFromTask { task, thrown: Thrown::Escalation { code }, variables: body.variables.read()? }).await
}

async fn identity_links(OnTask(session, id): OnTask, mut parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let found = session.engine.list(&session.caller, Query::<TaskRow>::of(Condition::id_is(id))).await?.pop();
    let task = found.ok_or_else(|| Error::not_found(TaskRow::NAME, id))?.0;
    let rows = session.engine.store().select(Query::<CandidateRow>::of(Condition::id_is(id))).await;
    let mut candidates: Vec<_> = rows.map_err(Error::from)?.iter().filter_map(CandidateRow::offered_to).collect();
    candidates.sort();
    let (details, wanted) = (task.read_details()?, parameters.take("type"));
    let of_kind = |kind: &'static str| move |party| IdentityLink { kind: kind.into(), party };
    let links = (candidates.into_iter().map(of_kind(IdentityLink::CANDIDATE)))
        .chain(details.links)
        .chain(task.assignee.map(Candidate::User).map(of_kind(IdentityLink::ASSIGNEE)))
        .chain(details.owner.map(Candidate::User).map(of_kind(IdentityLink::OWNER)));
    let show = |IdentityLink { kind, party }| match party {
        Candidate::User(user) => json!({ "userId": user, "groupId": null, "type": kind }),
        Candidate::Group(group) | Candidate::Role(group) => json!({ "userId": null, "groupId": group, "type": kind }),
    };
    Ok(Json(links.filter(|link| wanted.as_ref().is_none_or(|wanted| link.kind == **wanted)).map(show).collect()))
}
