//! Deployments.

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use paraf_engine::catalog::{Definition, Family};
use paraf_engine::commands::{Deploy, Duplicates};
use paraf_engine::model::Format;
use paraf_engine::rows::{DefinitionRow, DeploymentRow};
use paraf_engine::{Code, Deployable, Error, File, Name, Permission, Query, RootId};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::decisions::Decision;
use super::error::{Answer, unsupported};
use super::extract::{At, Body, Parameters, Signed, flag};
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};
use super::{definitions, deployed_files, wire};
use crate::request::Session;
use crate::request::form::{Form, Offered, broken};

/// The parts of a form that are not files.
const SETTINGS: [&str; 6] = [
    "deployment-name",
    "deployment-source",
    "tenant-id",
    "deployment-activation-time",
    "deploy-changed-only",
    "enable-duplicate-filtering",
];

/// Without ids or names it takes all the files.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Redeploy {
    resource_ids: Option<Vec<String>>,
    resource_names: Option<Vec<Name>>,
    source: Option<Name>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .listed::<DeploymentRow>("/deployment")
        .post("/deployment/create", create)
        .get("/deployment/{id}", one)
        .delete("/deployment/{id}", delete)
        .post("/deployment/{id}/redeploy", redeploy)
}

async fn create(Signed(session): Signed, headers: HeaderMap, form: Offered) -> Answer {
    let (settings, files) = read_form(Form::open(form)?).await?;
    deploy(&session, &headers, settings, files).await
}

async fn redeploy(
    Signed(session): Signed,
    At(id): At,
    headers: HeaderMap,
    Body(body): Body<Option<Redeploy>>,
) -> Answer {
    session.engine.authorize(&session.caller, Permission::Administer).await?;
    let (earlier, body) = (find(&session, &id).await?, body.unwrap_or_default());
    let approvals = DefinitionRow::deployment().is(earlier.id).and(DefinitionRow::family().is(Family::Approval.name()));
    if session.engine.count(&session.caller, Query::of(approvals)).await? > 0 {
        return Err(Code::Governed.because("approval definitions are deployed through /api/v1").into());
    }
    let all = deployed_files::names(&session, earlier.id).await?;
    let mut names = body.resource_names.unwrap_or_default();
    for id in body.resource_ids.iter().flatten() {
        names.push(deployed_files::name_of(&all, id)?);
    }
    if names.is_empty() {
        names.extend(all.into_iter().map(|(_, name)| name));
    }
    names.sort();
    names.dedup();
    let mut files = Vec::new();
    for name in names {
        files.push(file(&name, &deployed_files::content(&session, earlier.id, &name).await?)?);
    }
    let settings =
        Deploy { tenant: Some(earlier.tenant), name: earlier.name, source: body.source, ..Deploy::default() };
    deploy(&session, &headers, settings, files).await
}

async fn deploy(session: &Session, headers: &HeaderMap, settings: Deploy, files: Vec<File>) -> Answer {
    let key = session.idempotency_key.as_deref();
    let deployed = session.engine.deploy(&session.caller, key, settings, files).await?.reply;
    let ids = || DefinitionRow::id().among(deployed.definitions.iter().map(|info| info.id));
    let by_id = |all: Vec<Value>| {
        let by_id: Map<_, _> = all.into_iter().filter_map(|it| Some((it["id"].as_str()?.to_owned(), it))).collect();
        Some(by_id).filter(|by_id| !by_id.is_empty())
    };
    let links = super::wire::self_link(headers, &format!("deployment/{}", deployed.deployment.id));
    let more = json!({
        "deployedProcessDefinitions": by_id(definitions::shown::<DefinitionRow>(session, ids()).await?),
        "deployedDecisionDefinitions": by_id(definitions::shown::<Decision>(session, ids()).await?),
        "deployedCaseDefinitions": null, "deployedDecisionRequirementsDefinitions": null,
        "links": links,
    });
    Ok(Json(wire::merged(show_deployment(&deployed.deployment.into(), None), more)))
}

async fn read_form(mut form: Form) -> Result<(Deploy, Vec<File>), Error> {
    let (mut deploy, mut files) = (Deploy::default(), Vec::new());
    while let Some(field) = form.next_part().await? {
        let part = field.name().unwrap_or_default().to_owned();
        if !SETTINGS.contains(&part.as_str()) {
            let name = field.file_name().unwrap_or(&part).to_owned();
            files.push(file(&name, &field.bytes().await.map_err(broken)?)?);
            continue;
        }
        let text = field.text().await.map_err(broken)?;
        match part.as_str() {
            _ if text.is_empty() => {}
            "deployment-name" => deploy.name = Some(text.into()),
            "deployment-source" => deploy.source = Some(text.into()),
            "tenant-id" => deploy.tenant = Some(text.into()),
            "deployment-activation-time" => deploy.activation = Some(wire::parse_date(text.trim())?),
            _ if !flag(&part, &text)? || deploy.duplicates == Duplicates::Skip => {}
            "deploy-changed-only" => deploy.duplicates = Duplicates::Skip,
            _ => deploy.duplicates = Duplicates::SkipUnlessAnyChanged,
        }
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

pub(super) async fn find(session: &Session, id: &str) -> Result<DeploymentRow, Error> {
    let missing = || Error::not_found(DeploymentRow::NAME, id);
    let query = Query::of(DeploymentRow::id().is(id.parse::<RootId>().map_err(|_| missing())?));
    Ok(session.engine.list(&session.caller, query).await?.pop().ok_or_else(missing)?.0)
}

async fn one(Signed(session): Signed, At(id): At) -> Answer {
    Ok(Json(show_deployment(&find(&session, &id).await?, None)))
}

async fn delete(Signed(session): Signed, At(id): At, parameters: Parameters) -> Answer<StatusCode> {
    retire(&session, Deployable::Deployment(id.parse()?), parameters).await
}

/// Instances are erased and not ended, so no listener or mapping runs, whatever the request says of them.
pub(super) async fn retire(session: &Session, what: Deployable, mut parameters: Parameters) -> Answer<StatusCode> {
    let (key, cascade) = (session.idempotency_key.as_deref(), parameters.flag("cascade", false)?);
    session.engine.delete_deployed(&session.caller, key, what, cascade).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for DeploymentRow {
    type Row = Self;
    const NAME: &str = "deployment";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.aliases(&[("after", "deployedAfter"), ("before", "deployedBefore")]);
        sieve.column("deployed", Self::deployed_at());
        sieve.column("id", Self::id());
        sieve.column("name", Self::name());
        sieve.column("source", Self::source());
        sieve.flag("withoutSource", || Self::source().is_null());
        sieve.tenant(Self::tenant(), "includeDeploymentsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![
            Sort::column("id", "id", Self::id()),
            Sort::column("tenantId", "tenantId", Self::tenant()),
            Sort::column("name", "name", Self::name()),
            Sort::column("deploymentTime", "deploymentTime", Self::deployed_at()),
        ]
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_deployment))
    }
}

fn show_deployment(row: &DeploymentRow, _: Option<&Definition>) -> Value {
    json!({
        "id": row.id, "name": row.name, "source": row.source, "deploymentTime": wire::date(row.deployed_at),
        "tenantId": wire::tenant(&row.tenant), "links": [],
    })
}
