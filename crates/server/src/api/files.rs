//! A request's attachments and evidence.

use axum::Json;
use axum::extract::{FromRequestParts, Path};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use paraf_engine::chain::Digest;
use paraf_engine::commands::{Attachment, Label, ListFiles, ReadFile};
use paraf_engine::{Engine, Id};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Target};
use super::problem::{Answer, Problem};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_files)).routes(routes!(get_file))
}

/// Give `content` for Paraf to store the file, or `sha256` for one that is kept elsewhere.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewFile {
    name: String,
    media_type: Option<String>,
    /// In Base64.
    content: Option<String>,
    /// In hexadecimal. Beside `content`, it is checked.
    sha256: Option<String>,
    url: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileLabel {
    sha256: String,
    name: String,
    media_type: Option<String>,
    url: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct RequestFile {
    #[serde(flatten)]
    label: FileLabel,
    /// Whether Paraf has its content.
    stored: bool,
    /// Whether it was added afterwards, by an operator or with a decision, so that no approval covers it.
    evidence: bool,
}

impl NewFile {
    pub fn read(self) -> Answer<Attachment> {
        let Self { name, media_type, content, sha256, url } = self;
        let fault = |what: &str| Problem::invalid(format!("the attachment '{name:.255}' {what}"));
        let sha256 = sha256
            .map(|hex| digest(hex).ok_or_else(|| fault("needs 64 hexadecimal digits in `sha256`")))
            .transpose()?;
        let content =
            content.map(|text| BASE64_STANDARD.decode(text).map_err(|_| fault("is not Base64"))).transpose()?;
        let label =
            Label { name: name.as_str().into(), media_type: media_type.map(Into::into), url: url.map(Into::into) };
        let file = match content {
            Some(content) => Attachment::stored(label, content.into()),
            None => Attachment::elsewhere(label, sha256.ok_or_else(|| fault("needs `content` or `sha256`"))?),
        };
        if sha256.is_some_and(|given| given != file.sha256()) {
            Err(fault("does not have that `sha256`"))
        } else {
            Ok(file)
        }
    }
}

impl From<(Digest, Label)> for FileLabel {
    fn from((sha256, Label { name, media_type, url }): (Digest, Label)) -> Self {
        Self {
            sha256: sha256.to_string(),
            name: name.into(),
            media_type: media_type.map(Into::into),
            url: url.map(Into::into),
        }
    }
}

pub fn digest(hex: String) -> Option<Digest> {
    serde_json::from_value(hex.into()).ok()
}

/// List a request's attachments and evidence
#[utoipa::path(get, path = "/requests/{id}/files", tag = "requests", params(("id" = String, Path)),
    responses((status = OK, body = Vec<RequestFile>)))]
async fn list_files(call: Call, Target(request): Target) -> Answer<Json<Vec<RequestFile>>> {
    let files = call.execute(ListFiles { request }).await?.into_iter();
    let files = files.map(|file| RequestFile {
        label: (file.sha256, file.label).into(),
        stored: file.stored,
        evidence: file.evidence,
    });
    Ok(Json(files.collect()))
}

/// Download a stored file
#[utoipa::path(get, path = "/requests/{id}/files/{sha256}", tag = "requests",
    params(("id" = String, Path), ("sha256" = String, Path)),
    responses((status = OK, body = Vec<u8>, content_type = "application/octet-stream")))]
async fn get_file(call: Call, FileAt(request, sha256): FileAt) -> Answer {
    Ok(download(call.execute(ReadFile { request, sha256 }).await?))
}

/// The `{id}` and `{sha256}` of a path.
pub struct FileAt(pub Id, pub Digest);

impl FromRequestParts<Engine> for FileAt {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        let path = Path::<(String, String)>::from_request_parts(parts, engine).await;
        let Path((id, sha256)) = path.map_err(|rejection| Problem::invalid(rejection.body_text()))?;
        Ok(Self(id.parse()?, digest(sha256).ok_or_else(|| Problem::invalid("that is no SHA-256"))?))
    }
}

/// Whatever it says it is, no browser may run it as one of this site's pages.
pub fn download(content: Vec<u8>) -> Response {
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, content).into_response()
}
