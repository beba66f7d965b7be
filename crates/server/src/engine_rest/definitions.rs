//! Process definitions, and what decision definitions have in common with them.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::access::{Access, Right};
use paraf_engine::catalog::{Definition, DefinitionInfo, Family};
use paraf_engine::commands::{Control, ControlDefinition, DefinitionRef, LocateProcess, ReadCalledProcesses};
use paraf_engine::rows::{DefinitionRow, DeploymentRow, IncidentRow, ResourceNameRow};
use paraf_engine::{Condition, Deployable, Error, Name, Query, RootId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{Body, Named, Parameters, Signed};
use super::operations::Operations;
use super::query::{Asked, Item, Page, Resource, Sieve, Sort};
use super::{deployed_files, deployments, wire};
use crate::request::Session;

/// Processes or decisions.
pub(super) trait Kind: Resource<Row = DefinitionRow> {
    /// The field that has its file's text.
    const XML: &str;

    fn locate(session: &Session, named: DefinitionRef) -> impl Future<Output = Result<RootId, Error>> + Send;
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TimeToLive {
    history_time_to_live: Option<u32>,
}

pub(super) fn operations() -> Operations {
    common::<DefinitionRow>("/process-definition")
        .by_each_name("/process-definition", |operations, path| operations.delete(path, delete))
        .get("/process-definition/{id}/static-called-process-definitions", called)
}

pub(super) fn common<K: Kind>(base: &str) -> Operations {
    Operations::default().listed::<K>(base).by_each_name(base, |operations, path| {
        operations
            .get(path, one::<K>)
            .get(&format!("{path}/xml"), xml::<K>)
            .get(&format!("{path}/diagram"), diagram::<K>)
            .put(&format!("{path}/history-time-to-live"), set_time_to_live::<K>)
    })
}

async fn one<K: Kind>(Signed(session): Signed, Named(named): Named) -> Answer {
    let id = K::locate(&session, named).await?;
    Ok(Json(
        shown::<K>(&session, DefinitionRow::id().is(id)).await?.pop().ok_or_else(|| Error::not_found(K::NAME, id))?,
    ))
}

async fn xml<K: Kind>(Signed(session): Signed, Named(named): Named) -> Answer {
    let definition = find::<K>(&session, named).await?;
    Ok(Json(json!({ "id": definition.info.long_id(), K::XML: session.engine.source(&definition).await? })))
}

async fn diagram<K: Kind>(Signed(session): Signed, Named(named): Named) -> Answer<Response> {
    let info = &find::<K>(&session, named).await?.info;
    let files = file_names(&session, vec![info.deployment]).await?;
    match diagram_of(info, &files) {
        Some(name) => deployed_files::download(&session, info.deployment, name).await,
        None => Ok(StatusCode::NO_CONTENT.into_response()),
    }
}

async fn set_time_to_live<K: Kind>(
    Signed(session): Signed,
    Named(named): Named,
    Body(body): Body<TimeToLive>,
) -> Answer<StatusCode> {
    let definition = K::locate(&session, named).await?;
    session.write(ControlDefinition { definition, change: Control::HistoryDays(body.history_time_to_live) }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn delete(Signed(session): Signed, Named(named): Named, parameters: Parameters) -> Answer<StatusCode> {
    let what = match named {
        DefinitionRef::Id(id) => Deployable::Process(id),
        DefinitionRef::Key { key, tenant } => Deployable::Versions { key, tenant },
    };
    deployments::retire(&session, what, parameters).await
}

async fn called(Signed(session): Signed, Named(named): Named) -> Answer<Json<Vec<Value>>> {
    let (caller, mut all) = (find::<DefinitionRow>(&session, named).await?, Vec::new());
    for (id, calls) in session.engine.execute(&session.caller, ReadCalledProcesses(caller.info.id)).await? {
        let more = json!({ "calledFromActivityIds": calls, "callingProcessDefinitionId": caller.info.long_id() });
        let callee = shown::<DefinitionRow>(&session, DefinitionRow::id().is(id)).await?.pop();
        all.extend(callee.map(|callee| wire::merged(callee, more)));
    }
    Ok(Json(all))
}

async fn find<K: Kind>(session: &Session, named: DefinitionRef) -> Result<Arc<Definition>, Error> {
    let id = K::locate(session, named).await?;
    let found = session.engine.list(&session.caller, Query::of(DefinitionRow::id().is(id))).await?.pop();
    found.and_then(|(_, definition)| definition).ok_or_else(|| Error::not_found(K::NAME, id))
}

/// Those that meet the condition and that the caller may see.
pub(super) async fn shown<K: Kind>(
    session: &Session,
    condition: Condition<DefinitionRow>,
) -> Result<Vec<Value>, Error> {
    let rows = session.engine.list(&session.caller, Query::of(condition).and_some(K::base()).then_by_key()).await?;
    let items = K::items(&Page { session, asked: &Asked::default(), rows }).await?;
    Ok(items.into_iter().map(|item| item.shown).collect())
}

impl Kind for DefinitionRow {
    const XML: &str = "bpmn20Xml";

    async fn locate(session: &Session, named: DefinitionRef) -> Result<RootId, Error> {
        session.engine.execute(&session.caller, LocateProcess(named)).await
    }
}

impl Resource for DefinitionRow {
    type Row = Self;
    const NAME: &str = "process definition";

    fn base() -> Option<Condition<Self>> {
        Some(Self::family().is(Family::Process.name()))
    }

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.column("processDefinitionId", Self::id());
        sieve.field("startableBy", "startableBy");
        sieve.flag_field("active", "suspended", false);
        sieve.flag_field("suspended", "suspended", true);
        sieve.flag_field("startableInTasklist", "startableInTasklist", true);
        sieve.flag_field("notStartableInTasklist", "startableInTasklist", false);
        sieve.flag_field("startablePermissionCheck", "mayStart", true);
        sieve.via(
            |it| Self::id().found_in(IncidentRow::definition(), it),
            |sieve| {
                sieve.ids("incidentId", Condition::id_among);
                sieve.column("incidentType", IncidentRow::kind());
                sieve.column("incidentMessage", IncidentRow::message());
            },
        );
        common_filters(sieve, "includeProcessDefinitionsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let columns = [
            Sort::column("id", "id", Self::id()),
            Sort::column("key", "key", Self::key()),
            Sort::column("name", "name", Self::name()),
            Sort::column("version", "version", Self::version()),
            Sort::column("deploymentId", "deploymentId", Self::deployment()),
            Sort::column("tenantId", "tenantId", Self::tenant()),
            // Ids rise with time.
            Sort::column("deployTime", "deploymentId", Self::deployment()),
        ];
        columns.into_iter().chain(Sort::fields(&["category", "versionTag"])).collect()
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        let (session, mut items) = (page.session, with_settings(page, show_definition).await?);
        let files = file_names(session, page.rows.iter().map(|(row, _)| row.deployment).collect()).await?;
        let starter = page.asked.filters.get("startableBy").and_then(Value::as_str).map(Name::from);
        let read = move |access: &Access<'_>| {
            Ok((starter.as_ref().and_then(|id| access.home.user(id)).cloned(), access.bounds(Right::Start)))
        };
        let (starter, startable) = session.engine.with_access(&session.caller, read).await?;
        for item in &mut items {
            let Some(Definition { info, graph }) = page.rows[item.row].1.as_deref() else { continue };
            let is_offered = |user: &&paraf_engine::catalog::User| graph.starters.iter().any(|it| user.is_named_by(it));
            let may_start =
                startable.as_ref().is_ok_and(|all| all.as_ref().is_none_or(|some| some.processes.contains(&info.key)));
            item.shown["diagram"] = json!(diagram_of(info, &files));
            item.facts = json!({ "startableBy": starter.as_ref().filter(is_offered).map(|user| &user.id), "mayStart": may_start });
        }
        Ok(items)
    }
}

pub(super) fn common_filters(sieve: &mut Sieve<'_, DefinitionRow>, including: &str) {
    sieve.aliases(&[("deployedAt", "deployed")]);
    sieve.column("deploymentId", DefinitionRow::deployment());
    sieve.column("key", DefinitionRow::key());
    sieve.column("name", DefinitionRow::name());
    sieve.column("resourceName", DefinitionRow::resource());
    sieve.column("version", DefinitionRow::version());
    sieve.flag("latestVersion", Condition::is_latest);
    sieve.fields(&["category", "versionTag"]);
    sieve.flag_present("withoutVersionTag", "versionTag", false);
    sieve.tenant(DefinitionRow::tenant(), including);
    sieve.via(
        |it| DefinitionRow::deployment().found_in(DeploymentRow::id(), it),
        |sieve| sieve.column("deployed", DeploymentRow::deployed_at()),
    );
}

/// Items in which what operators have set overrides what the models say.
pub(super) async fn with_settings(
    page: &Page<'_, DefinitionRow>,
    show: fn(&DefinitionRow, Option<&Definition>) -> Value,
) -> Result<Vec<Item>, Error> {
    let all = page.session.engine.controls(page.rows.iter().filter_map(|(_, it)| it.clone()).collect()).await?;
    Ok(page.each(|row, definition| {
        let mut shown = show(row, definition);
        if let Some((definition, controls)) = definition.zip(all.get(&row.id)) {
            shown["historyTimeToLive"] = json!(definition.history_days(Some(controls)));
            shown.get_mut("suspended").into_iter().for_each(|suspended| *suspended = controls.suspended.into());
        }
        shown
    }))
}

/// As it was deployed. [`Resource::items`] adds its diagram and what operators have set.
pub(super) fn show_definition(row: &DefinitionRow, definition: Option<&Definition>) -> Value {
    let Some(Definition { info, graph }) = definition else { return Value::Null };
    json!({
        "id": info.long_id(), "key": row.key, "category": graph.category, "description": graph.description,
        "name": row.name, "version": row.version, "resource": row.resource, "deploymentId": row.deployment,
        "diagram": null, "suspended": false, "tenantId": wire::tenant(&row.tenant), "versionTag": graph.version_tag,
        "historyTimeToLive": graph.history_days, "startableInTasklist": graph.startable_in_tasklist,
    })
}

/// By deployment.
async fn file_names(session: &Session, deployments: Vec<RootId>) -> Result<HashMap<RootId, Vec<Name>>, Error> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for row in session.engine.store().select(Query::of(ResourceNameRow::deployment().among(deployments))).await? {
        names.entry(row.deployment).or_default().push(row.name);
    }
    Ok(names)
}

/// For `order.bpmn`, an image such as `order.KEY.png` or `order.png` that was deployed with it.
fn diagram_of<'f>(info: &DefinitionInfo, files: &'f HashMap<RootId, Vec<Name>>) -> Option<&'f Name> {
    let stem = ["bpmn20.xml", "bpmn", "dmn11.xml", "dmn"].iter().find_map(|it| info.resource.strip_suffix(it))?;
    let names =
        ["png", "jpg", "gif", "svg"].map(|kind| [format!("{stem}{}.{kind}", info.key), format!("{stem}{kind}")]);
    let files = files.get(&info.deployment)?;
    names.iter().flatten().find_map(|name| files.iter().find(|file| file.as_str() == name))
}
