//! Plain user tasks. Approval tasks are not listed here, and the kernel refuses to complete them.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{BpmnError, ClaimTask, CompleteTask, ReadInbox, ReleaseTask, ThrowFromTask, Thrown};
use paraf_engine::expr::Candidate;
use paraf_engine::rows::{CandidateRow, TaskRow};
use paraf_engine::{Code, Condition, Error, Name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Parameters, Signed};
use super::operations::Operations;
use super::query::{self, Item, Page, Resource, Sieve, Sort};
use super::variables::{Given, show_all};
use super::wire;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Claim {
    user_id: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Completion {
    variables: Given,
    with_variables_in_return: Option<bool>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<TaskRow>("/task")
        .get("/task/{id}", query::one::<TaskRow>)
        .get("/task/{id}/identity-links", identity_links)
        .post("/task/{id}/claim", claim)
        .post("/task/{id}/unclaim", unclaim)
        .post("/task/{id}/complete", complete)
        .post("/task/{id}/bpmnError", throw_error)
        .post("/task/{id}/bpmnEscalation", escalate)
}

pub(super) async fn claim(Signed(session): Signed, At(id): At, Body(claim): Body<Claim>) -> Answer<StatusCode> {
    let user = claim.user_id.ok_or_else(|| Code::InvalidRequest.because("a claim needs a userId"))?;
    session.write(ClaimTask { task: id.parse()?, user: Some(user) }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn unclaim(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.write(ReleaseTask { task: id.parse()? }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn complete(Signed(session): Signed, At(id): At, Body(body): Body<Completion>) -> Answer<Response> {
    let return_variables = body.with_variables_in_return == Some(true);
    let complete = CompleteTask { task: id.parse()?, variables: body.variables.read()?, return_variables };
    Ok(match session.write(complete).await?.reply {
        Some(variables) => Json(show_all(&variables, false)).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Trouble {
    error_code: Option<Name>,
    error_message: Option<Name>,
    escalation_code: Option<Name>,
    variables: Given,
}

pub(super) async fn throw_error(Signed(session): Signed, At(id): At, Body(body): Body<Trouble>) -> Answer<StatusCode> {
    let thrown = Thrown::Error(BpmnError { code: body.error_code.unwrap_or_default(), message: body.error_message });
    session.write(ThrowFromTask { task: id.parse()?, thrown, variables: body.variables.read()? }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn escalate(Signed(session): Signed, At(id): At, Body(body): Body<Trouble>) -> Answer<StatusCode> {
    let code =
        body.escalation_code.ok_or_else(|| Code::InvalidRequest.because("an escalation needs an escalationCode"))?;
    session
        .write(ThrowFromTask {
            task: id.parse()?,
            thrown: Thrown::Escalation { code },
            variables: body.variables.read()?,
        })
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn identity_links(
    Signed(session): Signed,
    At(id): At,
    mut parameters: Parameters,
) -> Answer<Json<Vec<Value>>> {
    let found =
        session.engine.execute(&session.caller, ReadInbox { tasks: vec![id.parse()?], actionable: false }).await?.pop();
    let task = found.filter(|view| !view.task.governed).ok_or_else(|| Error::not_found(TaskRow::NAME, id))?.task;
    let candidates = task.candidates.iter().map(|candidate| match candidate {
        Candidate::User(user) => ("candidate", Some(user), None),
        Candidate::Group(group) | Candidate::Role(group) => ("candidate", None, Some(group)),
    });
    let links = candidates.chain(task.assignee.iter().map(|user| ("assignee", Some(user), None)));
    let wanted = parameters.take("type");
    let links = links.filter(|(kind, ..)| wanted.as_ref().is_none_or(|wanted| wanted == kind));
    Ok(Json(links.map(|(kind, user, group)| json!({ "userId": user, "groupId": group, "type": kind })).collect()))
}

impl Resource for TaskRow {
    type Row = Self;
    const NAME: &str = "open task";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.ids("taskId", Condition::id_among);
        sieve.column("taskDefinitionKey", Self::node());
        sieve.column("name", Self::name());
        sieve.column("assignee", Self::assignee());
        sieve.flag("assigned", || Self::assignee().is_set());
        sieve.flag("unassigned", || Self::assignee().is_null());
        sieve.custom("candidateGroup", false, |groups| {
            let keys = groups.into_iter().map(|group| CandidateRow::key_of(&Candidate::Group(group.into())));
            Ok(Condition::id_found_in(CandidateRow::candidate().among(keys)).and(Self::assignee().is_null()))
        });
        sieve.variables("processVariables", query::Holder::Instance);
        sieve.wait("");
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![
            Sort::column("created", "created", Self::created_at()),
            Sort::column("dueDate", "due", Self::due_at()),
            Sort::column("priority", "priority", Self::priority()),
            Sort::column("name", "name", Self::name()),
            Sort::column("assignee", "assignee", Self::assignee()),
        ]
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_task))
    }
}

pub(super) fn show_task(row: &TaskRow, definition: Option<&Definition>) -> Value {
    json!({
        "id": row.id(), "name": row.name, "assignee": row.assignee, "owner": null,
        "created": wire::date(row.created_at), "lastUpdated": null, "due": row.due_at.map(wire::date),
        "followUp": row.follow_up_at.map(wire::date), "delegationState": null, "description": row.description,
        "executionId": row.execution_id(), "parentTaskId": null, "priority": row.priority,
        "processDefinitionId": definition.map(|definition| definition.info.long_id()),
        "processInstanceId": row.instance_id(), "taskDefinitionKey": row.node, "caseExecutionId": null,
        "caseInstanceId": null, "caseDefinitionId": null, "suspended": false, "formKey": row.form_key,
        "camundaFormRef": null, "tenantId": wire::tenant(&row.tenant), "taskState": "Created",
    })
}
