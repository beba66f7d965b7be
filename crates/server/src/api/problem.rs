//! Failures as RFC 9457 problem details.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use paraf_engine::{Code, Error, model};
use serde::Serialize;
use utoipa::ToSchema;

use crate::request::{in_brief, with_advice};

pub const MEDIA_TYPE: &str = "application/problem+json";

pub type Answer<T = Response> = Result<T, Problem>;

#[derive(Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`: `code` tells problems apart.
    r#type: &'static str,
    title: &'static str,
    #[serde(serialize_with = "as_number")]
    #[schema(value_type = u16)]
    status: StatusCode,
    code: ErrorCode,
    /// For people. Its wording may change.
    detail: String,
    /// Every reason that applies. The first has the problem's own code.
    reasons: Vec<Reason>,
    /// The faults of a refused file.
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize, ToSchema)]
pub struct Reason {
    code: ErrorCode,
    message: String,
    /// For `SEPARATION_OF_DUTIES`, the code of the definition's own rule.
    rule: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Diagnostic {
    severity: Severity,
    file: String,
    line: u32,
    column: u32,
    /// The id of the BPMN element or the key of the approval step.
    element: Option<String>,
    message: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

macro_rules! codes {
    ($($status:ident: $($code:ident)+;)+) => {
        #[derive(Clone, Copy, Serialize, ToSchema)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        enum ErrorCode {
            $($($code,)+)+
            MethodNotAllowed,
        }

        fn on_the_wire(code: Code) -> (StatusCode, ErrorCode) {
            match code {
                $($(Code::$code => (StatusCode::$status, ErrorCode::$code),)+)+
            }
        }
    };
}

codes! {
    BAD_REQUEST: InvalidRequest;
    UNAUTHORIZED: Unauthenticated;
    TOO_MANY_REQUESTS: TooManyAttempts;
    FORBIDDEN: NotPermitted NotACandidate UserInactive OutOfScope OverAuthorityLimit MakerCannotApprove
        EditorCannotApprove AlreadyDecided SeparationOfDuties WorkloadLimit;
    NOT_FOUND: NotFound;
    FORBIDDEN: SecondPersonRequired;
    CONFLICT: NoVersionInEffect;
    UNPROCESSABLE_ENTITY: WrongDefinition;
    CONFLICT: AlreadyExists RevisionConflict StaleRevision IllegalTransition TaskNotOpen TaskClaimed StepBlocked
        Governed NoSubscriber AmbiguousMessage LeaseNotHeld;
    CONFLICT: LegalHold StillInUse;
    GONE: Erased CursorExpired;
    CONFLICT: FingerprintChanged Vetoed NotExecutable ApprovalExpired StaleAttempt Suspended;
    BAD_GATEWAY: TargetUnreachable;
    PAYLOAD_TOO_LARGE: TooLarge;
    UNPROCESSABLE_ENTITY: InvalidDefinition InvalidDirectory InvalidDocument ReasonRequired NoRate ExecutionFailed
        IdempotencyKeyReused InvalidDelegation;
    INTERNAL_SERVER_ERROR: Internal;
    NOT_IMPLEMENTED: NotImplemented;
    SERVICE_UNAVAILABLE: Unavailable CommitUnknown NotSealed;
}

impl Problem {
    pub fn invalid(detail: impl Into<String>) -> Self {
        Code::InvalidRequest.because(detail).into()
    }

    pub fn method_not_allowed(detail: String) -> Self {
        Self::new((StatusCode::METHOD_NOT_ALLOWED, ErrorCode::MethodNotAllowed), detail)
    }

    fn new((status, code): (StatusCode, ErrorCode), detail: String) -> Self {
        let (title, reasons) =
            (status.canonical_reason().unwrap_or_default(), vec![Reason { code, message: detail.clone(), rule: None }]);
        Self { r#type: "about:blank", title, status, code, detail, reasons, diagnostics: Vec::new() }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let error = in_brief(error);
        let mut problem = Self::new(on_the_wire(error.code), error.message);
        if !error.reasons.is_empty() {
            problem.reasons = error.reasons.into_iter().map(Reason::from).collect();
        }
        problem.diagnostics = error.diagnostics.into_iter().map(Diagnostic::from).collect();
        problem
    }
}

impl From<paraf_engine::Reason> for Reason {
    fn from(reason: paraf_engine::Reason) -> Self {
        Self { code: on_the_wire(reason.code).1, message: reason.message, rule: reason.rule.map(Into::into) }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        with_advice((self.status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response())
    }
}

impl From<model::Diagnostic> for Diagnostic {
    fn from(model::Diagnostic { severity, file, line, column, element, message, .. }: model::Diagnostic) -> Self {
        let severity = match severity {
            model::Severity::Error => Severity::Error,
            model::Severity::Warning => Severity::Warning,
        };
        Self { severity, file, line, column, element, message }
    }
}

fn as_number<S: serde::Serializer>(status: &StatusCode, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u16(status.as_u16())
}
