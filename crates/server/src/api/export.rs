//! Evidence for auditors.

use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::IntoResponse;
use paraf_engine::Engine;
use paraf_engine::export::{Export, Subject};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::query;
use super::problem::{Answer, Problem};
use crate::request::Session;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export_evidence))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Wanted {
    document_id: Option<String>,
    /// Needed where several types have a document of that id.
    document_type: Option<String>,
    /// The id of a case.
    case: Option<String>,
    /// With the units below it. Without it, the whole tenant.
    unit: Option<String>,
    /// The period's first day, or a time.
    from: Option<String>,
    /// Its last day, or a time before which it ends.
    to: Option<String>,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Zip(Vec<u8>);

/// Export the evidence for a document, a case, or a unit and a period, as a bundle that verifies offline
#[utoipa::path(get, path = "/audit/export", tag = "requests", params(Wanted),
    responses((status = OK, body = Zip, content_type = "application/zip")))]
async fn export_evidence(State(engine): State<Engine>, parts: Parts) -> Answer<Zip> {
    let session = Session::open(&parts, &engine).await?;
    let subject = match query(parts.uri.query().unwrap_or_default())? {
        Wanted { document_id: Some(id), document_type: kind, case: None, unit: None, from: None, to: None } => {
            Subject::Document { id: id.into(), kind: kind.map(Into::into) }
        }
        Wanted { document_id: None, document_type: None, case: None, unit, from: Some(from), to: Some(to) } => {
            Subject::Period { unit: unit.map(Into::into), from, to }
        }
        Wanted { document_id: None, document_type: None, case: Some(id), unit: None, from: None, to: None } => {
            Subject::Case(id.parse()?)
        }
        _ => return Err(Problem::invalid("give documentId, or case, or from and to with a unit if you wish")),
    };
    Ok(Zip(engine.export(&session.caller, Export { tenant: None, subject }).await?.zip))
}

impl IntoResponse for Zip {
    fn into_response(self) -> axum::response::Response {
        let headers =
            [(CONTENT_TYPE, "application/zip"), (CONTENT_DISPOSITION, "attachment; filename=\"evidence.zip\"")];
        (headers, self.0).into_response()
    }
}
