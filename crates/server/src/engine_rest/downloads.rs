//! Files on the wire: as multipart forms in, and as attachments out.

use std::collections::HashMap;

use axum::extract::{FromRequest, Multipart, Request};
use axum::http::HeaderValue;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use paraf_engine::expr::File;
use paraf_engine::{Code, Engine, Error, Value};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::error::Failure;
use crate::request::form::{Form, broken};

const ANY_BYTES: HeaderValue = HeaderValue::from_static("application/octet-stream");

/// The parts of a multipart form, by name. One without a file name is named as the part is.
pub(super) struct Uploaded(pub HashMap<String, File>);

impl FromRequest<Engine> for Uploaded {
    type Rejection = Failure;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self, Failure> {
        let (mut form, mut parts) = (Form::open(Multipart::from_request(request, engine).await)?, HashMap::new());
        while let Some(field) = form.next_part().await? {
            let part = field.name().unwrap_or_default().to_owned();
            let (name, kind) = (field.file_name().unwrap_or(&part).to_owned(), field.content_type());
            let encoding = kind.and_then(|kind| Some(kind.split_once("charset=")?.1.to_owned()));
            let media_type = kind.and_then(|kind| kind.split(';').next()).unwrap_or("application/octet-stream");
            let media_type = Some(media_type.to_owned());
            parts.insert(
                part,
                File { name, media_type, encoding, content: field.bytes().await.map_err(broken)?.into() },
            );
        }
        Ok(Self(parts))
    }
}

impl Uploaded {
    /// An empty part counts as absent.
    pub fn text(&mut self, name: &str) -> Result<Option<String>, Error> {
        let text = self.0.remove(name).filter(|part| !part.content.is_empty()).map(|it| String::from_utf8(it.content));
        text.transpose().map_err(|_| Code::InvalidRequest.because(format!("the part {name} must be UTF-8 text")))
    }
}

/// The content of a File or Bytes variable.
pub(super) fn variable(name: &str, value: &Value) -> Result<Response, Error> {
    match value.plain() {
        Value::File(file) => {
            let charset = file.encoding.as_ref().map(|name| format!("; charset={name}")).unwrap_or_default();
            let media_type = file.media_type.as_ref().map(|kind| format!("{kind}{charset}"));
            Ok(attachment(&file.name, media_type.as_deref(), file.content.clone()))
        }
        Value::Bytes(bytes) => Ok(attachment(name, None, bytes.to_vec())),
        other => Err(Code::InvalidRequest
            .because(format!("the variable '{name}' is of type {}, not File or Bytes", other.type_name()))),
    }
}

/// Always an attachment, so that a browser does not run an uploaded page under the server's origin.
pub(super) fn attachment(name: &str, media_type: Option<&str>, content: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    let handling = [(CONTENT_DISPOSITION, disposition.as_str()), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    let media_type = media_type.and_then(|kind| kind.parse().ok()).unwrap_or(ANY_BYTES);
    ([(CONTENT_TYPE, media_type)], handling, content).into_response()
}
