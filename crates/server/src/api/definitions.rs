//! Deploying files, and listing the definitions that they bring.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::catalog::{self, DefinitionInfo};
use paraf_engine::commands::{Deploy, Deployed};
use paraf_engine::rows::DefinitionRow;
use paraf_engine::{Code, Error, File, Query, RootId};
use serde::{Deserialize, Serialize};
use utoipa::openapi::{Array, KnownFormat, ObjectBuilder, SchemaFormat, Type};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, respond};
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::{Answer, Diagnostic, Problem};
use super::wire::{self, Time, each, mirror};
use crate::request::form::{Form, Offered, broken};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(deploy)).routes(routes!(list_definitions))
}

#[derive(Default, ToSchema)]
struct DeploymentForm {
    #[schema(schema_with = files, required)]
    file: Vec<File>,
    name: Option<String>,
    /// Defaults to the caller's own.
    tenant: Option<String>,
    /// `true` keeps approval definitions from applying until they are published.
    #[schema(value_type = Option<bool>)]
    draft: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Deployment {
    id: String,
    name: Option<String>,
    tenant: Option<String>,
    deployed_at: Time,
    definitions: Vec<Definition>,
    /// The ids of those that wait to be published.
    drafts: Vec<String>,
    warnings: Vec<Diagnostic>,
}

#[derive(Serialize, ToSchema)]
pub struct Definition {
    id: String,
    family: Family,
    /// A process's or decision's id, or an approval definition's code.
    key: String,
    version: u32,
    name: Option<String>,
    tenant: Option<String>,
    deployment: String,
    file: String,
    /// The SHA-256 of the file or, where its rules name tables, of that hash and those of their files.
    checksum: String,
}

mirror!(#[serde(rename_all = "lowercase")] Family of catalog::Family { Process, Approval, Decision });

/// Deploy BPMN and DMN files and approval definitions, all or none
#[utoipa::path(post, path = "/deployments", tag = "definitions", params(Once),
    request_body(content = DeploymentForm, content_type = "multipart/form-data"),
    responses((status = CREATED, body = Deployment)))]
async fn deploy(call: Call, parts: Offered) -> Answer {
    let DeploymentForm { file, name, tenant, draft } = DeploymentForm::read(Form::open(parts)?).await?;
    let draft =
        draft.map_or(Ok(false), |text| text.parse()).map_err(|_| Problem::invalid("`draft` is true or false"))?;
    let deploy = Deploy { name: name.map(Into::into), tenant: tenant.map(Into::into), draft, ..Deploy::default() };
    let replied = call.engine.deploy(&call.caller, call.idempotency_key.as_deref(), deploy, file).await?;
    Ok(respond(replied, |deployed| (StatusCode::CREATED, Json(Deployment::from(deployed)))))
}

impl DeploymentForm {
    async fn read(mut parts: Form) -> Answer<Self> {
        let mut form = Self::default();
        while let Some(part) = parts.next_part().await? {
            if let Some(name) = part.file_name().map(str::to_owned) {
                form.file.push(model_file(&name, &part.bytes().await.map_err(broken)?)?);
                continue;
            }
            let field = match part.name().unwrap_or_default() {
                "name" if form.name.is_none() => &mut form.name,
                "tenant" if form.tenant.is_none() => &mut form.tenant,
                "draft" if form.draft.is_none() => &mut form.draft,
                other => {
                    let expected =
                        "files with their names (`-F file=@NAME`) and at most one `name`, `tenant` and `draft`";
                    return Err(Problem::invalid(format!("the field '{other}' is not expected; send {expected}")));
                }
            };
            *field = Some(part.text().await.map_err(broken)?);
        }
        Ok(form)
    }
}

fn model_file(name: &str, content: &[u8]) -> Answer<File> {
    if name.ends_with(".form") {
        return super::forms::camunda_form(name, content).map(|_| File::new(name, content)).map_err(Into::into);
    }
    let endings = ".bpmn or .bpmn20.xml for a process, .form for a form, .dmn or .dmn11.xml for decisions, or .yaml, .yml or .json for an approval definition";
    let unknown = || Code::InvalidDefinition.because(format!("the name of the file '{name}' must end in {endings}"));
    Ok(Some(File::new(name, content)).filter(|file| file.format.is_some()).ok_or_else(unknown)?)
}

pub(super) fn files() -> Array {
    let binary = SchemaFormat::KnownFormat(KnownFormat::Binary);
    Array::new(ObjectBuilder::new().schema_type(Type::String).format(Some(binary)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    family: Option<Family>,
    key: Option<String>,
}

/// List every version of the definitions, newest first
#[utoipa::path(get, path = "/definitions", tag = "definitions", params(Filter, Window),
    responses((status = OK, body = Page<Definition>)))]
async fn list_definitions(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Definition>>> {
    let query = Query::all()
        .and_some(filter.family.map(|family| DefinitionRow::family().is(catalog::Family::from(family).name())))
        .and_some(filter.key.map(|key| DefinitionRow::key().is(key)))
        .and_some(window.after::<RootId>()?.map(|id| DefinitionRow::id().below(id)));
    let rows = call.engine.list(&call.caller, query.then_by_key_descending().take(window.wanted())).await?;
    Ok(window.page(rows.into_iter().map(|(row, _)| (row.id, DefinitionInfo::from(row).into()))))
}

/// One that the caller may see.
pub(super) async fn find(call: &Call, id: &str) -> Answer<Arc<catalog::Definition>> {
    let query = Query::of(DefinitionRow::id().is(id.parse::<RootId>()?));
    let found = match call.engine.list(&call.caller, query).await?.pop() {
        Some((row, _)) => call.engine.known_definition(row.id).await?,
        None => None,
    };
    Ok(found.ok_or_else(|| Error::not_found("definition", id))?)
}

impl From<Deployed> for Deployment {
    fn from(Deployed { deployment, definitions, drafts, warnings }: Deployed) -> Self {
        Self {
            id: deployment.id.to_string(),
            name: deployment.name.map(Into::into),
            tenant: wire::tenant(&deployment.tenant),
            deployed_at: Time(deployment.at),
            definitions: each(definitions),
            drafts: drafts.iter().map(ToString::to_string).collect(),
            warnings: each(warnings),
        }
    }
}

impl From<DefinitionInfo> for Definition {
    fn from(info: DefinitionInfo) -> Self {
        Self {
            id: info.id.to_string(),
            family: info.family.into(),
            key: info.key.into(),
            version: info.version,
            name: info.name.map(Into::into),
            tenant: wire::tenant(&info.tenant),
            deployment: info.deployment.to_string(),
            file: info.resource.into(),
            checksum: info.checksum.to_string(),
        }
    }
}
