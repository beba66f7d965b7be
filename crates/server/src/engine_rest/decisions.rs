//! Decision definitions and their evaluation.

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Json, Router};
use paraf_engine::catalog::{Definition, Family};
use paraf_engine::commands::{DefinitionRef, EvaluateDecision, FindDecision};
use paraf_engine::rows::DefinitionRow;
use paraf_engine::store::Order;
use paraf_engine::{Condition, Engine, Error, Name, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::lists::{Filter, Filtered, Resource, by, listed};
use super::variables::{Given, show};
use super::wire;
use crate::request::Session;

pub(super) struct Decision;

/// The three ways in which a path names a definition.
#[derive(Deserialize)]
struct Named {
    id: Option<String>,
    #[serde(default)]
    key: Name,
    tenant: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Evaluate {
    variables: Given,
}

pub(super) fn router() -> Router<Engine> {
    let named =
        ["{id}", "key/{key}", "key/{key}/tenant-id/{tenant}"].map(|named| format!("/decision-definition/{named}"));
    named.iter().fold(listed::<Decision>("/decision-definition"), |router, path| {
        router
            .route(path, get(one))
            .route(&format!("{path}/xml"), get(xml))
            .route(&format!("{path}/evaluate"), post(evaluate))
    })
}

async fn one(Signed(session): Signed, At(named): At<Named>) -> Answer {
    let (row, definition) = named.find(&session).await?;
    Ok(Json(Decision::show(&row, Some(&definition))))
}

async fn xml(Signed(session): Signed, At(named): At<Named>) -> Answer {
    let (_, definition) = named.find(&session).await?;
    Ok(Json(json!({ "id": definition.info.long_id(), "dmnXml": session.engine.source(&definition).await? })))
}

async fn evaluate(Signed(session): Signed, At(named): At<Named>, Body(body): Body<Evaluate>) -> Answer {
    let evaluate = EvaluateDecision { decision: named.reference()?, variables: body.variables.read()? };
    let (_, outcome) = session.engine.execute(&session.caller, evaluate).await?;
    let rows = outcome.result().iter().map(|row| row.iter().map(|(name, value)| (name.as_str(), show(value, true))));
    Ok(Json(rows.map(Value::from_iter).collect()))
}

impl Named {
    fn reference(self) -> Result<DefinitionRef, Error> {
        let by_key = DefinitionRef::Key { key: self.key, tenant: self.tenant };
        self.id.map_or(Ok(by_key), |id| wire::definition_id(&id).map(DefinitionRef::Id))
    }

    async fn find(self, session: &Session) -> Result<(DefinitionRow, Arc<Definition>), Error> {
        let id = session.engine.execute(&session.caller, FindDecision(self.reference()?)).await?;
        let found = session.engine.list(&session.caller, Query::of(DefinitionRow::id().is(id))).await?.pop();
        found.and_then(|(row, definition)| Some((row, definition?))).ok_or_else(|| Error::not_found(Decision::NAME, id))
    }
}

impl Resource for Decision {
    type Row = DefinitionRow;
    const NAME: &str = "decision definition";

    fn base() -> Option<Condition<DefinitionRow>> {
        Some(DefinitionRow::family().is(Family::Decision.name()))
    }

    fn filter(filter: &Filter<'_>) -> Option<Filtered<DefinitionRow>> {
        match filter.name {
            "decisionDefinitionId" => Some(filter.root_id(DefinitionRow::id())),
            "resourceName" => Some(filter.is(DefinitionRow::resource())),
            "version" => Some(Ok(filter
                .value
                .parse::<u32>()
                .map_or_else(|_| Condition::never(), |n| DefinitionRow::version().is(n)))),
            "processDefinitionId" => None,
            _ => DefinitionRow::filter(filter),
        }
    }

    fn order(name: &str, descending: bool) -> Option<Order<DefinitionRow>> {
        if name == "id" { by(DefinitionRow::id(), descending) } else { DefinitionRow::order(name, descending) }
    }

    fn show(row: &DefinitionRow, definition: Option<&Definition>) -> Value {
        let Some(Definition { info, graph }) = definition else { return Value::Null };
        json!({
            "id": info.long_id(), "key": row.key, "category": graph.category, "name": row.name, "version": row.version,
            "resource": row.resource, "deploymentId": row.deployment, "tenantId": wire::tenant(&row.tenant),
            "decisionRequirementsDefinitionId": null, "decisionRequirementsDefinitionKey": null,
            "historyTimeToLive": graph.history_days, "versionTag": graph.version_tag,
        })
    }
}
