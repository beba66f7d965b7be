//! The content of File and Bytes variables.

use axum::http::HeaderValue;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use paraf_engine::commands::{ReadVariables, Selection};
use paraf_engine::{Code, Error, Name, Value};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::error::Answer;
use super::extract::{At, Signed};

const ANY_BYTES: HeaderValue = HeaderValue::from_static("application/octet-stream");

pub(super) async fn variable(Signed(session): Signed, At((id, name)): At<(String, Name)>) -> Answer<Response> {
    let selection = Selection { names: Some([name.clone()].into()), only_local: false };
    let variables = session.engine.execute(&session.caller, ReadVariables { scope: id.parse()?, selection }).await?;
    content(&name, variables.get(&name))
}

pub(super) fn content(name: &Name, value: Option<&Value>) -> Answer<Response> {
    let (media_type, file_name, content) = match value.map(Value::plain) {
        Some(Value::File(file)) => {
            let charset = file.encoding.as_ref().map(|name| format!("; charset={name}")).unwrap_or_default();
            let media_type = file.media_type.as_ref().and_then(|kind| format!("{kind}{charset}").parse().ok());
            (media_type, file.name.as_str(), file.content.clone())
        }
        Some(Value::Bytes(bytes)) => (None, name.as_str(), bytes.to_vec()),
        Some(other) => {
            let message = format!("the variable '{name}' is of type {}, not File or Bytes", other.type_name());
            return Err(Code::InvalidRequest.because(message).into());
        }
        None => return Err(Error::not_found("variable", name).into()),
    };
    // Always an attachment, so that a browser does not run an uploaded page under the server's origin.
    let attachment = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(file_name, NON_ALPHANUMERIC));
    let handling = [(CONTENT_DISPOSITION, attachment.as_str()), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok(([(CONTENT_TYPE, media_type.unwrap_or(ANY_BYTES))], handling, content).into_response())
}
