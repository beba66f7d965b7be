//! Messages, signals and conditions, and the subscriptions that wait for them.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::access::DEFAULT_TENANT;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{Correlation, EvaluateConditions, SendMessage, SendSignal};
use paraf_engine::process::WaitKind;
use paraf_engine::rows::SubscriptionRow;
use paraf_engine::{Code, Condition, Error, Name, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::executions::show_execution;
use super::extract::{At, Body, Signed};
use super::instances::show_started;
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};
use super::variables::{Given, show_all};
use super::wire;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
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
        .get("/execution/{id}/messageSubscriptions/{messageName}", subscription)
        .post("/execution/{id}/messageSubscriptions/{messageName}/trigger", trigger)
        .post("/signal", signal)
        .post("/condition", evaluate_conditions)
        .listed::<SubscriptionRow>("/event-subscription")
}

async fn send(Signed(session): Signed, Body(body): Body<Message>) -> Answer<Response> {
    let nobody = |id| Code::NoSubscriber.because(format!("there is no process instance '{id}'"));
    let (with_result, return_variables) =
        (body.result_enabled == Some(true), body.variables_in_result_enabled == Some(true));
    if return_variables && !with_result {
        return Err(Code::InvalidRequest.because("variablesInResultEnabled needs resultEnabled").into());
    }
    let message = SendMessage {
        name: body.message_name.ok_or_else(|| Code::InvalidRequest.because("a message needs a messageName"))?,
        tenant: addressed(body.tenant_id, body.without_tenant_id)?,
        business_key: body.business_key,
        instance: body.process_instance_id.map(|id| id.parse().map_err(|_| nobody(id))).transpose()?,
        execution: None,
        correlation_keys: body.correlation_keys.read()?,
        local_correlation_keys: body.local_correlation_keys.read()?,
        variables: body.process_variables.read()?,
        local_variables: body.process_variables_local.read()?,
        triggered_variables: body.process_variables_to_triggered_scope.read()?,
        return_variables,
        all: body.all == Some(true),
    };
    let reached = session.write(message).await?.reply;
    Ok(match with_result {
        true => Json(reached.iter().map(show).collect::<Vec<_>>()).into_response(),
        false => StatusCode::NO_CONTENT.into_response(),
    })
}

async fn subscription(Signed(session): Signed, At((id, name)): At<(String, Name)>) -> Answer {
    let kind = WaitKind::Message(name.clone());
    let query = Query::of(Condition::ids_in(SubscriptionRow::token(), vec![id.parse()?]))
        .and(SubscriptionRow::kind().is(kind.subscription().unwrap_or_default().0))
        .and(SubscriptionRow::name().is(name.clone()));
    let found = session.engine.list(&session.caller, query).await?.pop();
    let (row, _) = found.ok_or_else(|| Error::not_found("subscription of that execution to the message", name))?;
    Ok(Json(show_subscription(&row, None)))
}

async fn trigger(
    Signed(session): Signed,
    At((id, name)): At<(String, Name)>,
    Body(body): Body<Broadcast>,
) -> Answer<StatusCode> {
    let (execution, variables) = (Some(id.parse()?), body.variables.read()?);
    session.write(SendMessage { name, execution, variables, ..SendMessage::default() }).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Broadcast {
    name: Option<Name>,
    business_key: Option<Name>,
    variables: Given,
    tenant_id: Option<Name>,
    without_tenant_id: Option<bool>,
    execution_id: Option<Name>,
    process_definition_id: Option<Name>,
}

fn addressed(tenant: Option<Name>, without_tenant: Option<bool>) -> Result<Option<Name>, Error> {
    match (tenant, without_tenant == Some(true)) {
        (Some(_), true) => Err(Code::InvalidRequest.because("give tenantId or withoutTenantId, not both")),
        (tenant, without) => Ok(tenant.or(without.then(|| DEFAULT_TENANT.into()))),
    }
}

async fn signal(Signed(session): Signed, Body(body): Body<Broadcast>) -> Answer<StatusCode> {
    let tenant = addressed(body.tenant_id, body.without_tenant_id)?;
    if tenant.is_some() && body.execution_id.is_some() {
        return Err(Code::InvalidRequest.because("a signal to one execution names no tenant").into());
    }
    let (name, execution) = (body.name.unwrap_or_default(), body.execution_id.map(|id| id.parse()).transpose()?);
    session.write(SendSignal { name, tenant, execution, variables: body.variables.read()? }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn evaluate_conditions(Signed(session): Signed, Body(body): Body<Broadcast>) -> Answer<Json<Vec<Value>>> {
    let conditions = EvaluateConditions {
        tenant: addressed(body.tenant_id, body.without_tenant_id)?,
        definition: body.process_definition_id.as_deref().map(wire::definition_id).transpose()?,
        business_key: body.business_key,
        variables: body.variables.read()?,
    };
    Ok(Json(session.write(conditions).await?.reply.iter().map(show_started).collect()))
}

fn show(correlation: &Correlation) -> Value {
    let (mut shown, variables) = match correlation {
        Correlation::Delivered { instance, execution, tenant, variables } => {
            let execution = show_execution(*execution, *instance, tenant);
            (json!({ "resultType": "Execution", "execution": execution, "processInstance": null }), variables)
        }
        Correlation::Started(view) => {
            let started = show_started(view);
            (
                json!({ "resultType": "ProcessDefinition", "execution": null, "processInstance": started }),
                &view.variables,
            )
        }
    };
    if let Some(variables) = variables {
        shown["variables"] = show_all(variables, false);
    }
    shown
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
