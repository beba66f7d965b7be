//! Messages, signals and conditions, and the subscriptions that wait for them.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::access::DEFAULT_TENANT;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{Correlation, EvaluateConditions, SendMessage, SendSignal};
use paraf_engine::rows::SubscriptionRow;
use paraf_engine::{Code, Condition, Error, Name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Answer, unsupported};
use super::executions::show_execution;
use super::extract::{Body, Signed};
use super::instances::show_started;
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};
use super::variables::Given;
use super::wire;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message {
    message_name: Option<Name>,
    business_key: Option<Name>,
    tenant_id: Option<Name>,
    without_tenant_id: Option<bool>,
    process_instance_id: Option<String>,
    correlation_keys: Given,
    local_correlation_keys: Given,
    process_variables: Given,
    process_variables_local: Given,
    process_variables_to_triggered_scope: Given,
    all: Option<bool>,
    result_enabled: Option<bool>,
    variables_in_result_enabled: Option<bool>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .post("/message", send)
        .post("/signal", signal)
        .post("/condition", evaluate_conditions)
        .listed::<SubscriptionRow>("/event-subscription")
}

pub(super) async fn send(Signed(session): Signed, Body(body): Body<Message>) -> Answer<Response> {
    let lacking = [
        (!body.local_correlation_keys.is_empty(), "localCorrelationKeys"),
        (!body.process_variables_to_triggered_scope.is_empty(), "processVariablesToTriggeredScope"),
        (body.variables_in_result_enabled == Some(true), "variablesInResultEnabled"),
    ];
    if let Some((_, field)) = lacking.iter().find(|(used, _)| *used) {
        return Err(unsupported(field).into());
    }
    let nobody = |id| Code::NoSubscriber.because(format!("there is no process instance '{id}'"));
    let message = SendMessage {
        name: body.message_name.ok_or_else(|| Code::InvalidRequest.because("a message needs a messageName"))?,
        tenant: addressed(body.tenant_id, body.without_tenant_id),
        business_key: body.business_key,
        instance: body.process_instance_id.map(|id| id.parse().map_err(|_| nobody(id))).transpose()?,
        correlation_keys: body.correlation_keys.read()?,
        variables: body.process_variables.read()?,
        local_variables: body.process_variables_local.read()?,
        all: body.all == Some(true),
    };
    let reached = session.write(message).await?.reply;
    Ok(match body.result_enabled {
        Some(true) => Json(reached.iter().map(show).collect::<Vec<_>>()).into_response(),
        _ => StatusCode::NO_CONTENT.into_response(),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Broadcast {
    name: Option<Name>,
    business_key: Option<Name>,
    variables: Given,
    tenant_id: Option<Name>,
    without_tenant_id: Option<bool>,
    execution_id: Option<Name>,
    process_definition_id: Option<Name>,
}

fn addressed(tenant: Option<Name>, without_tenant: Option<bool>) -> Option<Name> {
    tenant.or((without_tenant == Some(true)).then(|| DEFAULT_TENANT.into()))
}

pub(super) async fn signal(Signed(session): Signed, Body(body): Body<Broadcast>) -> Answer<StatusCode> {
    if body.execution_id.is_some() {
        return Err(unsupported("executionId").into());
    }
    let tenant = addressed(body.tenant_id, body.without_tenant_id);
    session
        .write(SendSignal { name: body.name.unwrap_or_default(), tenant, variables: body.variables.read()? })
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn evaluate_conditions(
    Signed(session): Signed,
    Body(body): Body<Broadcast>,
) -> Answer<Json<Vec<Value>>> {
    if body.process_definition_id.is_some() {
        return Err(unsupported("processDefinitionId").into());
    }
    let (tenant, business_key) = (addressed(body.tenant_id, body.without_tenant_id), body.business_key);
    let started = session.write(EvaluateConditions { tenant, business_key, variables: body.variables.read()? }).await?;
    Ok(Json(started.reply.iter().map(show_started).collect()))
}

fn show(correlation: &Correlation) -> Value {
    match correlation {
        Correlation::Delivered { instance, execution, tenant } => {
            json!({ "resultType": "Execution", "execution": show_execution(*execution, *instance, tenant), "processInstance": null })
        }
        Correlation::Started(instance) => {
            json!({ "resultType": "ProcessDefinition", "execution": null, "processInstance": show_started(instance) })
        }
    }
}

impl Resource for SubscriptionRow {
    type Row = Self;
    const NAME: &str = "event subscription";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.ids("eventSubscriptionId", Condition::id_among);
        sieve.column("eventName", Self::name());
        sieve.column("eventType", Self::kind());
        sieve.wait("includeEventSubscriptionsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        vec![Sort::column("created", "createdDate", Self::created_at()), Sort::field("tenantId", "tenantId")]
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_subscription))
    }
}

pub(super) fn show_subscription(row: &SubscriptionRow, _: Option<&Definition>) -> Value {
    json!({
        "id": row.id(), "eventType": row.kind, "eventName": Some(&row.name).filter(|name| !name.is_empty()),
        "executionId": row.execution_id(),
        "processInstanceId": row.instance_id(), "activityId": row.node, "createdDate": wire::date(row.created_at),
        "tenantId": wire::tenant(&row.tenant),
    })
}
