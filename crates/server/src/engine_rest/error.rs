//! Errors as Camunda's clients expect them: its statuses, and a body with `type`, `message` and `code`.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::model::{Diagnostic, Severity};
use paraf_engine::{Code, Error};
use serde_json::{Value, json};

use crate::request::{in_brief, with_advice};

pub(super) type Answer<T = Json<Value>> = Result<T, Failure>;

pub(crate) struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

/// For a part of a request that Paraf would have to ignore, and so give a wrong result.
pub(super) fn unsupported(what: &str) -> Error {
    Code::InvalidRequest.because(format!("Paraf does not support {what} here"))
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Error { code, mut message, diagnostics, .. } = in_brief(self.0);
        let (status, kind) = match code {
            Code::Unauthenticated => (StatusCode::UNAUTHORIZED, "AuthenticationException"),
            Code::TooManyAttempts => (StatusCode::TOO_MANY_REQUESTS, "AuthenticationException"),
            Code::NotPermitted | Code::Governed => (StatusCode::FORBIDDEN, "AuthorizationException"),
            Code::NotFound => (StatusCode::NOT_FOUND, "InvalidRequestException"),
            Code::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "InvalidRequestException"),
            Code::InvalidDefinition => (StatusCode::BAD_REQUEST, "ParseException"),
            Code::NoSubscriber | Code::AmbiguousMessage | Code::LeaseNotHeld => {
                (StatusCode::BAD_REQUEST, "RestException")
            }
            Code::Suspended => (StatusCode::INTERNAL_SERVER_ERROR, "SuspendedEntityInteractionException"),
            Code::TaskClaimed => (StatusCode::INTERNAL_SERVER_ERROR, "TaskAlreadyClaimedException"),
            Code::ExecutionFailed | Code::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "ProcessEngineException"),
            Code::NotImplemented => (StatusCode::NOT_IMPLEMENTED, "RestException"),
            Code::Unavailable | Code::CommitUnknown => (StatusCode::SERVICE_UNAVAILABLE, "ProcessEngineException"),
            _ => (StatusCode::BAD_REQUEST, "InvalidRequestException"),
        };
        if code == Code::InvalidDefinition {
            // Camunda Modeler knows a faulty model by these words.
            message = format!("ENGINE-09005 Could not parse BPMN process. Errors:\n{message}");
        }
        // Camunda's own `code` is a number, so Paraf's goes beside it.
        let mut body = json!({ "type": kind, "message": message, "code": null, "parafCode": code });
        if !diagnostics.is_empty() {
            body["details"] = details(&diagnostics);
        }
        with_advice((status, Json(body)).into_response())
    }
}

/// The problems of each file.
fn details(diagnostics: &[Diagnostic]) -> Value {
    let problems = |of_file: &[Diagnostic], severity| -> Vec<Value> {
        // Camunda's server spells the list with a Cyrillic first letter, and its description with a Latin one.
        let problem = |Diagnostic { message, line, column, element, .. }: &Diagnostic| {
            json!({
                "message": message, "line": line, "column": column, "mainElementId": element,
                "\u{435}lementIds": element.as_slice(), "elementIds": element.as_slice(),
            })
        };
        of_file.iter().filter(|diagnostic| diagnostic.severity == severity).map(problem).collect()
    };
    let report = |of_file: &[Diagnostic]| {
        let report =
            json!({ "errors": problems(of_file, Severity::Error), "warnings": problems(of_file, Severity::Warning) });
        (of_file[0].file.clone(), report)
    };
    diagnostics.chunk_by(|a, b| a.file == b.file).map(report).collect()
}
