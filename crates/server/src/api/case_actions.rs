//! What people do on a case. Each replies with the case.

use axum::Json;
use paraf_engine::Id;
use paraf_engine::case::Status;
use paraf_engine::commands::{ActOnCase, CancelCaseTask, CaseAct};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::case_view::{Case, CaseSeverity, Link};
use super::files::NewFile;
use super::openapi::Once;
use super::problem::Answer;
use super::request_view::Remark;
use super::wire::{Candidate, DocumentPriority, Time};

/// Declares a route with a body of its own, which has the given text, and the action that the body stands for.
macro_rules! actions {
    ($(
        $(#[doc = $doc:literal])+
        $route:ident($path:literal, $body:ident { $text:ident $(, $(#[$meta:meta])* $field:ident: $type:ty)* }) => $act:expr;
    )+) => {
        pub fn routes() -> Routes {
            Routes::new()$(.routes(routes!($route)))+.routes(routes!(cancel_case_task))
        }

        $(
            #[derive(Deserialize, ToSchema)]
            #[serde(rename_all = "camelCase", deny_unknown_fields)]
            struct $body {
                $text: Option<String>,
                $($(#[$meta])* $field: $type),*
            }

            $(#[doc = $doc])+
            #[utoipa::path(post, path = $path, tag = "cases", params(("id" = String, Path), Once),
                request_body = $body, responses((status = OK, body = Case)))]
            async fn $route(call: Call, Target(case): Target, Body(body): Body<$body>) -> Answer {
                let $body { $text, $($field),* } = body;
                act(call, case, $act, $text).await
            }
        )+
    };
}

actions! {
    /// Comment on a case
    comment_on_case("/cases/{id}/comment", CaseComment { comment }) => CaseAct::Comment;

    /// Attach a file to a case
    attach_to_case("/cases/{id}/attach", CaseAttachment { comment, file: NewFile }) => CaseAct::Attach(file.read()?);

    /// Link a case to a document, a request, a process instance or another case
    link_case("/cases/{id}/link", CaseLinking { comment, to: Link }) => CaseAct::Link(to.read()?);

    /// Change a case's owner or group. What is left out stays, and null clears
    assign_case("/cases/{id}/assign", CaseAssignment {
        comment,
        #[serde(default, deserialize_with = "given")] owner: Option<Option<String>>,
        #[serde(default, deserialize_with = "given")] group: Option<Option<String>>
    }) => CaseAct::Assign { owner: owner.map(|it| it.map(Into::into)), group: group.map(|it| it.map(Into::into)) };

    /// Change a case's severity or priority
    classify_case("/cases/{id}/classify", CaseClassification {
        comment, severity: Option<CaseSeverity>, priority: Option<DocumentPriority>
    }) => CaseAct::Classify { severity: severity.map(Into::into), priority: priority.map(Into::into) };

    /// Start work on a case, or take it up again after waiting
    start_case("/cases/{id}/start", CaseStart { comment }) => CaseAct::Become(Status::InProgress);

    /// Say that a case waits for somebody else. Its deadline stays
    wait_on_case("/cases/{id}/wait", CaseWait { comment }) => CaseAct::Become(Status::Waiting);

    /// Record a case's root cause
    give_root_cause("/cases/{id}/root-cause", CaseRootCause { root_cause }) => CaseAct::GiveRootCause;

    /// Resolve a case that has no open task
    resolve_case("/cases/{id}/resolve", CaseResolution { resolution }) => CaseAct::Become(Status::Resolved);

    /// Close a resolved case
    close_case("/cases/{id}/close", CaseClosing { comment }) => CaseAct::Become(Status::Closed);

    /// Reopen a resolved or closed case, with a new deadline
    reopen_case("/cases/{id}/reopen", CaseReopening { reason }) => CaseAct::Become(Status::Reopened);

    /// Move a case's deadline, and its escalations with it
    reschedule_case("/cases/{id}/reschedule", CaseDeadline { reason, due_at: Time }) => CaseAct::Reschedule(due_at.0);

    /// Escalate a case to somebody, or else fire its next escalation now
    escalate_case("/cases/{id}/escalate", CaseEscalation { comment, to: Option<Candidate> }) => CaseAct::Escalate(to.map(Into::into));

    /// Add a task, which goes to the inbox of its assignee or its group
    add_case_task("/cases/{id}/tasks", NewCaseTask {
        title, assignee: Option<String>, group: Option<String>, due_at: Option<Time>
    }) => CaseAct::AddTask { assignee: assignee.map(Into::into), group: group.map(Into::into), due: due_at.map(|time| time.0) };
}

async fn act(call: Call, case: Id, act: CaseAct, text: Option<String>) -> Answer {
    call.write(ActOnCase { case, act, text }, |view| Json(Case::from(view))).await
}

/// Tells null from a key that is left out.
fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// Cancel a case's task
#[utoipa::path(post, path = "/tasks/{id}/cancel", tag = "cases", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = Case)))]
async fn cancel_case_task(call: Call, Target(task): Target, Body(body): Body<Remark>) -> Answer {
    call.write(CancelCaseTask { task, reason: body.reason }, |view| Json(Case::from(view))).await
}
