//! Deployments and process definitions.

use axum::Json;
use axum::extract::Multipart;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::StatusCode;
use paraf_engine::catalog::{Definition, Family};
use paraf_engine::commands::Deploy;
use paraf_engine::model::Format;
use paraf_engine::rows::{DefinitionRow, DeploymentRow};
use paraf_engine::{Condition, Error, File, Name, Query};
use serde_json::{Map, Value, json};

use super::error::{Answer, unsupported};
use super::extract::{At, Parameters, Signed, flag};
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};
use super::wire;
use crate::request::unreadable;

pub(super) fn operations() -> Operations {
    Operations::default()
        .listed::<DeploymentRow>("/deployment")
        .post("/deployment/create", create)
        .get("/deployment/{id}", one)
        .delete("/deployment/{id}", delete)
        .listed::<DefinitionRow>("/process-definition")
}

pub(super) async fn create(Signed(session): Signed, form: Result<Multipart, MultipartRejection>) -> Answer {
    let form = form.map_err(|rejection| unreadable(rejection.status(), rejection.body_text()))?;
    let (deploy, files) = read_form(form).await?;
    let deployed =
        session.engine.deploy(&session.caller, session.idempotency_key.as_deref(), deploy, files).await?.reply;

    let of_deployment = Query::of(DefinitionRow::deployment().is(deployed.deployment.id));
    let definitions = session.engine.list(&session.caller, of_deployment.then_by_key()).await?;
    let of_family = |family, show: fn(&DefinitionRow, Option<&Definition>) -> Value| {
        let found = definitions.iter().filter_map(|(row, definition)| Some((row, definition.as_deref()?)));
        let found = found.filter(|(_, definition)| definition.info.family == family);
        let by_id: Map<_, _> =
            found.map(|(row, definition)| (definition.info.long_id(), show(row, Some(definition)))).collect();
        json!(Some(by_id).filter(|by_id| !by_id.is_empty()))
    };
    let mut reply = show_deployment(&deployed.deployment.into(), None);
    reply["deployedProcessDefinitions"] = of_family(Family::Process, show_definition);
    reply["deployedDecisionDefinitions"] = of_family(Family::Decision, super::decisions::show_decision);
    for kind in ["deployedCaseDefinitions", "deployedDecisionRequirementsDefinitions"] {
        reply[kind] = Value::Null;
    }
    Ok(Json(reply))
}

async fn read_form(mut form: Multipart) -> Result<(Deploy, Vec<File>), Error> {
    let broken = |error: MultipartError| unreadable(error.status(), error.body_text());
    let (mut deploy, mut files) = (Deploy::default(), Vec::new());
    while let Some(field) = form.next_field().await.map_err(broken)? {
        let part = field.name().unwrap_or_default().to_owned();
        let setting = match part.as_str() {
            "deployment-name" => &mut deploy.name,
            "deployment-source" => &mut deploy.source,
            "tenant-id" => &mut deploy.tenant,
            "enable-duplicate-filtering" | "deploy-changed-only" | "deployment-activation-time" => {
                let value = field.text().await.map_err(broken)?;
                if !value.is_empty() && flag(&part, &value) != Ok(false) {
                    return Err(unsupported(&part));
                }
                continue;
            }
            _ => {
                let name = field.file_name().unwrap_or(&part).to_owned();
                files.push(file(&name, &field.bytes().await.map_err(broken)?)?);
                continue;
            }
        };
        *setting = Some(Name::from(field.text().await.map_err(broken)?)).filter(|text| !text.is_empty());
    }
    Ok((deploy, files))
}

/// Camunda runs BPMN, DMN and CMMN, and stores every other file. So JSON and YAML are not approvals here.
fn file(name: &str, content: &[u8]) -> Result<File, Error> {
    let lower = name.to_ascii_lowercase();
    if [".cmmn", ".cmmn10.xml", ".cmmn11.xml"].iter().any(|ending| lower.ends_with(ending)) {
        return Err(unsupported(&format!("CMMN files such as '{name}'")));
    }
    Ok(File { format: Format::of(name).filter(|format| *format != Format::Approval), ..File::new(name, content) })
}

pub(super) async fn one(Signed(session): Signed, At(id): At) -> Answer {
    let found = session
        .engine
        .list(&session.caller, Query::of(DeploymentRow::id().is(id.parse::<paraf_engine::RootId>()?)))
        .await?
        .pop();
    Ok(Json(show_deployment(&found.ok_or_else(|| Error::not_found(DeploymentRow::NAME, id))?.0, None)))
}

pub(super) async fn delete(Signed(session): Signed, At(id): At, mut parameters: Parameters) -> Answer<StatusCode> {
    session.engine.delete_deployment(&session.caller, id.parse()?, parameters.flag("cascade", false)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for DeploymentRow {
    type Row = Self;
    const NAME: &str = "deployment";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.column("id", Self::id());
        sieve.column("name", Self::name());
        sieve.column("source", Self::source());
        sieve.tenant(Self::tenant(), "includeDeploymentsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![
            Sort::column("name", "name", Self::name()),
            Sort::column("deploymentTime", "deploymentTime", Self::deployed_at()),
        ]
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_deployment))
    }
}

pub(super) fn show_deployment(row: &DeploymentRow, _: Option<&Definition>) -> Value {
    json!({
        "id": row.id, "name": row.name, "source": row.source, "deploymentTime": wire::date(row.deployed_at),
        "tenantId": wire::tenant(&row.tenant), "links": [],
    })
}

impl Resource for DefinitionRow {
    type Row = Self;
    const NAME: &str = "process definition";

    fn base() -> Option<Condition<Self>> {
        Some(Self::family().is(Family::Process.name()))
    }

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.column("processDefinitionId", Self::id());
        sieve.column("deploymentId", Self::deployment());
        sieve.column("key", Self::key());
        sieve.column("name", Self::name());
        sieve.column("resourceName", Self::resource());
        sieve.column("version", Self::version());
        sieve.tenant(Self::tenant(), "includeProcessDefinitionsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![
            Sort::column("id", "id", Self::id()),
            Sort::column("key", "key", Self::key()),
            Sort::column("name", "name", Self::name()),
            Sort::column("version", "version", Self::version()),
        ]
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_definition))
    }
}

pub(super) fn show_definition(row: &DefinitionRow, definition: Option<&Definition>) -> Value {
    let Some(Definition { info, graph }) = definition else { return Value::Null };
    json!({
        "id": info.long_id(), "key": row.key, "category": graph.category, "description": graph.description,
        "name": row.name, "version": row.version, "resource": row.resource, "deploymentId": row.deployment,
        "diagram": null, "suspended": false, "tenantId": wire::tenant(&row.tenant), "versionTag": graph.version_tag,
        "historyTimeToLive": graph.history_days, "startableInTasklist": graph.startable_in_tasklist,
    })
}
