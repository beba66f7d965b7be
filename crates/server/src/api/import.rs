//! Changing the directory: merging a document, and importing files.

use axum::Json;
use axum::extract::{FromRequestParts, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use paraf_engine::commands::{self, ImportDirectory, ImportMode, MergeDirectory};
use paraf_engine::import::Reading;
use paraf_engine::model::{Source, yaml};
use paraf_engine::{Code, Engine, Error, File, Permission, catalog};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, query, respond};
use super::directory::Directory;
use super::openapi::Once;
use super::problem::{Answer, Problem};
use super::wire::each;
use crate::request::form::{Form, Offered, broken};
use crate::request::{self, Session};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(merge_directory)).routes(routes!(import_directory))
}

/// A signed-in request with the mode in its query.
struct Importing(Call, ImportMode);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct Mode {
    /// Reply with what would change, and change nothing.
    dry_run: Option<bool>,
    /// Deactivate the people who are not listed.
    sync: Option<bool>,
    /// How many a sync may deactivate. By default a tenth of the active people, or one.
    max_leavers: Option<usize>,
}

#[derive(Default, ToSchema)]
struct ImportForm {
    #[schema(schema_with = super::definitions::files, required)]
    file: Vec<File>,
    /// `point` or `comma`: the decimal mark of CSV files.
    decimal: Option<String>,
    /// Headings of columns to pass over, one to a part.
    #[schema(required = false)]
    ignore: Vec<String>,
    /// The calendar that takes the holidays of `.ics` files. By default, each file's name.
    calendar: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Merged {
    /// How many entries are new or different.
    changed: usize,
    changes: Vec<Change>,
    /// What waits for a second administrator.
    proposed: Vec<Change>,
    proposal: Option<String>,
    /// The people whom a sync has deactivated.
    leavers: Vec<String>,
    /// Those whom a sync lists, and who stay inactive for lack of `active: true`.
    still_inactive: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Change {
    #[schema(examples("user/ann"))]
    entry: String,
    new: bool,
    fields: Vec<FieldChange>,
}

#[derive(Serialize, ToSchema)]
struct FieldChange {
    field: String,
    before: Value,
    after: Value,
}

/// Merge users, units, calendars, rates and settings into the directory, all or none
#[utoipa::path(patch, path = "/directory", tag = "directory", params(Mode, Once),
    request_body(content((Directory = "application/json"), (Directory = "application/yaml"))),
    responses((status = OK, body = Merged)))]
async fn merge_directory(Importing(call, mode): Importing, request: Request) -> Answer {
    let media_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let media_type = media_type.unwrap_or_default().to_ascii_lowercase();
    let directory = if media_type.contains("yaml") {
        from_yaml(request).await?
    } else {
        let Body(directory) = request::json(request).await.map_err(|mut error| {
            if error.code == Code::InvalidRequest && !media_type.contains("json") {
                error.message += "; if it is YAML, send `Content-Type: application/yaml`";
            }
            error
        })?;
        directory
    };
    call.write(ImportDirectory { directory, mode }, Merged::shown).await
}

/// Import CSV, YAML, JSON and iCalendar files into the directory, all or none
#[utoipa::path(post, path = "/directory/import", tag = "directory", params(Mode, Once),
    request_body(content = ImportForm, content_type = "multipart/form-data"),
    responses((status = OK, body = Merged)))]
async fn import_directory(Importing(call, mode): Importing, parts: Offered) -> Answer {
    let ImportForm { file, decimal, ignore, calendar } = ImportForm::read(Form::open(parts)?).await?;
    let decimal = decimal.map(|mark| mark.parse()).transpose().map_err(Problem::invalid)?;
    let reading = Reading { decimal, ignored: ignore, calendar: calendar.map(Into::into) };
    let key = call.idempotency_key.as_deref();
    Ok(respond(call.engine.import_directory(&call.caller, key, file, reading, mode).await?, Merged::shown))
}

async fn from_yaml(request: Request) -> Result<MergeDirectory, Error> {
    let bytes = request::bytes(request).await?;
    let read = tokio::task::spawn_blocking(move || yaml::read(&Source::decode("directory", &bytes)?)).await;
    read.map_err(|crash| Code::Internal.because(crash.to_string()))?.map_err(|fault| {
        let error = Code::InvalidDirectory.because(fault.to_string());
        Error { diagnostics: vec![fault], ..error }
    })
}

impl FromRequestParts<Engine> for Importing {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        let call = Call(Session::open(parts, engine).await?);
        // The command checks this too. Reading is only spared for those who may not import.
        engine.authorize(&call.caller, Permission::Administer).await?;
        let Mode { dry_run, sync, max_leavers } = query(parts.uri.query().unwrap_or_default())?;
        Ok(Self(call, ImportMode { dry_run: dry_run == Some(true), sync: sync == Some(true), max_leavers }))
    }
}

impl ImportForm {
    async fn read(mut parts: Form) -> Answer<Self> {
        let expected =
            "send files with their names (`-F file=@NAME`), and optionally `decimal`, `ignore` and `calendar`";
        let mut form = Self::default();
        while let Some(part) = parts.next_part().await? {
            match (part.file_name().map(str::to_owned), part.name().unwrap_or_default()) {
                (Some(name), _) => form.file.push(File::new(&name, &part.bytes().await.map_err(broken)?[..])),
                (_, "decimal") => form.decimal = Some(part.text().await.map_err(broken)?),
                (_, "calendar") => form.calendar = Some(part.text().await.map_err(broken)?),
                (_, "ignore") => form.ignore.push(part.text().await.map_err(broken)?),
                (_, other) => return Err(Problem::invalid(format!("the field '{other}' is not expected; {expected}"))),
            }
        }
        if form.file.is_empty() { Err(Problem::invalid(expected)) } else { Ok(form) }
    }
}

impl Merged {
    pub fn shown(merged: commands::Merged) -> Json<Self> {
        Json(Self {
            changed: merged.changes.len(),
            changes: each(merged.changes),
            proposed: each(merged.proposed),
            proposal: merged.proposal.map(Into::into),
            leavers: each(merged.leavers),
            still_inactive: each(merged.still_inactive),
        })
    }
}

impl From<catalog::Difference> for Change {
    fn from(catalog::Difference { entry, is_new, fields }: catalog::Difference) -> Self {
        let value = |json: String| json.parse().expect("the kernel wrote it as JSON");
        let field = |it: catalog::FieldDifference| FieldChange {
            field: it.field,
            before: value(it.before),
            after: value(it.after),
        };
        Self { entry, new: is_new, fields: fields.into_iter().map(field).collect() }
    }
}
