//! Running process instances and their executions.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use paraf_engine::catalog::{Definition, DefinitionInfo};
use paraf_engine::commands::{CancelInstance, DefinitionRef, InstanceView, Signal, StartProcess};
use paraf_engine::process::Skip;
use paraf_engine::rows::InstanceRow;
use paraf_engine::store::Order;
use paraf_engine::{Condition, Id, Name};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::error::{Answer, unsupported};
use super::extract::{At, Body, Parameters, Signed};
use super::lists::{Filter, Filtered, Resource, Window, by, containing};
use super::variables::{Given, show_all};
use super::wire;
use crate::request::Session;

pub(super) struct Running;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Start {
    business_key: Option<Name>,
    variables: Given,
    with_variables_in_return: Option<bool>,
    start_instructions: Option<Vec<IgnoredAny>>,
}

pub(super) async fn start_by_id(
    Signed(session): Signed,
    At(id): At,
    headers: HeaderMap,
    Body(body): Body<Start>,
) -> Answer {
    start(&session, DefinitionRef::Id(wire::definition_id(&id)?), &headers, body).await
}

pub(super) async fn start_by_key(
    Signed(session): Signed,
    At(key): At<Name>,
    headers: HeaderMap,
    Body(body): Body<Start>,
) -> Answer {
    start(&session, DefinitionRef::Key { key, tenant: None }, &headers, body).await
}

pub(super) async fn start_in_tenant(
    Signed(session): Signed,
    At((key, tenant)): At<(Name, Name)>,
    headers: HeaderMap,
    Body(body): Body<Start>,
) -> Answer {
    start(&session, DefinitionRef::Key { key, tenant: Some(tenant) }, &headers, body).await
}

async fn start(session: &Session, definition: DefinitionRef, headers: &HeaderMap, body: Start) -> Answer {
    if body.start_instructions.is_some_and(|instructions| !instructions.is_empty()) {
        return Err(unsupported("startInstructions").into());
    }
    let (business_key, return_variables) = (body.business_key, body.with_variables_in_return == Some(true));
    let start = StartProcess { definition, business_key, variables: body.variables.read()?, return_variables };
    let started = session.write(start).await?.reply;
    let mut reply = show_started(&started);
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    let href = format!("http://{host}/engine-rest/process-instance/{}", started.id);
    reply["links"] = json!([{ "method": "GET", "href": href, "rel": "self" }]);
    if let Some(variables) = &started.variables {
        reply["variables"] = show_all(variables, false);
    }
    Ok(Json(reply))
}

pub(super) fn show_started(view: &InstanceView) -> Value {
    show(view.id, &view.definition, view.business_key.as_ref(), &view.tenant, view.ended)
}

fn show(id: Id, definition: &DefinitionInfo, business_key: Option<&Name>, tenant: &str, ended: bool) -> Value {
    json!({
        "id": id, "definitionId": definition.long_id(), "definitionKey": definition.key, "businessKey": business_key,
        "caseInstanceId": null, "ended": ended, "suspended": false, "tenantId": wire::tenant(tenant), "links": [],
    })
}

pub(super) async fn cancel(Signed(session): Signed, At(id): At, mut parameters: Parameters) -> Answer<StatusCode> {
    let must_exist = parameters.flag("failIfNotExists", true)?;
    let skip = Skip {
        listeners: parameters.flag("skipCustomListeners", false)?,
        outputs: parameters.flag("skipIoMappings", false)?,
    };
    let cancel = async { session.write(CancelInstance { instance: id.parse()?, reason: None, skip }).await };
    match cancel.await {
        Err(error) if must_exist || error.code != paraf_engine::Code::NotFound => Err(error.into()),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}

pub(super) async fn executions(Signed(session): Signed, mut parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let (window, node) = (Window::of(&mut parameters)?, parameters.take("activityId"));
    let tokens = session.engine.tokens(&session.caller, containing(&parameters)?).await?;
    let wanted = tokens.iter().filter(|token| node.as_ref().is_none_or(|node| token.item.node == node));
    Ok(window.cut(wanted.map(|token| show_execution(token.id, token.instance.id(), &token.instance.tenant))))
}

pub(super) fn show_execution(id: Id, instance: Id, tenant: &str) -> Value {
    json!({ "id": id, "processInstanceId": instance, "ended": false, "tenantId": wire::tenant(tenant) })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Trigger {
    variables: Given,
}

pub(super) async fn signal(Signed(session): Signed, At(id): At, Body(body): Body<Trigger>) -> Answer<StatusCode> {
    session.write(Signal { execution: id.parse()?, variables: body.variables.read()? }).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for Running {
    type Row = InstanceRow;
    const NAME: &str = "running process instance";

    fn base() -> Option<Condition<InstanceRow>> {
        Some(InstanceRow::ended_at().is_null())
    }

    fn filter(filter: &Filter<'_>) -> Option<Filtered<InstanceRow>> {
        filter.of_instance()
    }

    fn order(name: &str, descending: bool) -> Option<Order<InstanceRow>> {
        match name {
            "instanceId" => by(InstanceRow::root(), descending),
            "businessKey" => by(InstanceRow::business_key(), descending),
            _ => None,
        }
    }

    fn show(row: &InstanceRow, definition: Option<&Definition>) -> Value {
        json!(definition.map(|definition| show(
            row.id(),
            &definition.info,
            row.business_key.as_ref(),
            &row.tenant,
            false
        )))
    }
}
