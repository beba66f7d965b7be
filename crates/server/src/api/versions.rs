//! The versions of approval definitions: their status, their source, and publishing and retiring them.

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use paraf_engine::catalog;
use paraf_engine::commands::{self, PublishVersion, ReadVersion, ReadVersions, RetireVersion};
use paraf_engine::model::approval::FORMAT_SCHEMA;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Nothing};
use super::definitions::Definition;
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{Time, each, mirror};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_versions))
        .routes(routes!(get_version))
        .routes(routes!(publish_version))
        .routes(routes!(retire_version))
        .routes(routes!(get_definition_source))
}

/// Needs no credentials, because editors fetch it themselves.
pub async fn format_schema() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/schema+json")], FORMAT_SCHEMA)
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ApprovalVersion {
    #[serde(flatten)]
    definition: Definition,
    status: VersionStatus,
    /// Whether a submission would take this version now.
    in_effect: bool,
    document_type: String,
    /// Empty where it governs every unit that no other definition does.
    units: Vec<String>,
    effective_from: Option<Time>,
    /// The first moment at which it no longer applies.
    effective_to: Option<Time>,
    authored: Deed,
    published: Option<Deed>,
    /// Set while its retirement waits for a second person.
    retirement_asked: Option<Deed>,
    retired: Option<Deed>,
    releases_units: bool,
}

#[derive(Serialize, ToSchema)]
struct Deed {
    /// Null for a program that embeds the engine.
    by: Option<String>,
    at: Time,
}

mirror!(#[serde(rename_all = "lowercase")] VersionStatus of catalog::Status { Draft, Published, Retired });

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// A definition's code.
    key: Option<String>,
    status: Option<VersionStatus>,
    /// Defaults to the caller's own.
    tenant: Option<String>,
}

/// List the versions of approval definitions with their status, by code and then newest first
#[utoipa::path(get, path = "/versions", tag = "definitions", params(Filter, Window),
    responses((status = OK, body = Page<ApprovalVersion>)))]
async fn list_versions(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<ApprovalVersion>>> {
    let read = ReadVersions {
        tenant: filter.tenant.map(Into::into),
        code: filter.key.map(Into::into),
        status: filter.status.map(Into::into),
        after: window.after()?,
        limit: Some(window.limit + 1),
    };
    Ok(window.page(call.execute(read).await?.into_iter().map(|version| (version.definition.id, version.into()))))
}

/// Read a version of an approval definition
#[utoipa::path(get, path = "/versions/{id}", tag = "definitions", params(("id" = String, Path)),
    responses((status = OK, body = ApprovalVersion)))]
async fn get_version(call: Call, Named(id): Named) -> Answer<Json<ApprovalVersion>> {
    Ok(Json(call.execute(ReadVersion { definition: id.parse()? }).await?.into()))
}

/// Publish a draft
#[utoipa::path(post, path = "/versions/{id}/publish", tag = "definitions", params(("id" = String, Path), Once),
    responses((status = OK, body = ApprovalVersion)))]
async fn publish_version(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    call.write(PublishVersion { definition: id.parse()? }, |version| Json(ApprovalVersion::from(version))).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Retirement {
    /// Lets the definition's units pass to the next definition up. Otherwise their documents are refused until
    /// another version or definition is in effect for them.
    #[serde(default)]
    release_units: bool,
}

/// Retire a version, or discard a draft. Where a second person is required, the first call only asks
#[utoipa::path(post, path = "/versions/{id}/retire", tag = "definitions", params(("id" = String, Path), Once),
    request_body = Retirement, responses((status = OK, body = ApprovalVersion)))]
async fn retire_version(call: Call, Named(id): Named, Body(body): Body<Retirement>) -> Answer {
    let retire = RetireVersion { definition: id.parse()?, release_units: body.release_units };
    call.write(retire, |version| Json(ApprovalVersion::from(version))).await
}

#[derive(Serialize, ToSchema)]
struct DefinitionSource {
    /// The definition's own file, then the DMN files that its rules name.
    files: Vec<SourceFile>,
}

#[derive(Serialize, ToSchema)]
struct SourceFile {
    name: String,
    text: String,
}

/// Read the files of a process, a decision or a version of an approval definition
#[utoipa::path(get, path = "/definitions/{id}/source", tag = "definitions", params(("id" = String, Path)),
    responses((status = OK, body = DefinitionSource)))]
async fn get_definition_source(call: Call, Named(id): Named) -> Answer<Json<DefinitionSource>> {
    let files = call.engine.sources(&call.caller, id.parse()?).await?;
    let files = files.into_iter().map(|(name, text)| SourceFile { name: name.into(), text });
    Ok(Json(DefinitionSource { files: files.collect() }))
}

impl From<commands::Version> for ApprovalVersion {
    fn from(commands::Version { definition, standing, in_effect }: commands::Version) -> Self {
        Self {
            definition: definition.into(),
            status: standing.status().into(),
            in_effect,
            document_type: standing.remit.document_type.into(),
            units: each(standing.remit.units),
            effective_from: standing.remit.effective_from.map(Time),
            effective_to: standing.remit.effective_to.map(Time),
            authored: standing.authored.into(),
            published: standing.published.map(Into::into),
            retirement_asked: standing.retirement_asked.map(|asked| asked.act.into()),
            retired: standing.retired.map(Into::into),
            releases_units: standing.releases_units,
        }
    }
}

impl From<catalog::Act> for Deed {
    fn from(act: catalog::Act) -> Self {
        Self { by: act.by.map(Into::into), at: Time(act.at) }
    }
}
