//! Decision definitions and their evaluation.

use std::sync::Arc;

use axum::Json;
use paraf_engine::catalog::{Definition, Family};
use paraf_engine::commands::{DefinitionRef, EvaluateDecision, FindDecision};
use paraf_engine::rows::DefinitionRow;
use paraf_engine::{Condition, Error, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{Body, Named, Signed};
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};
use super::variables::{Given, show};
use super::wire;
use crate::request::Session;

pub(super) struct Decision;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Evaluate {
    variables: Given,
}

pub(super) fn operations() -> Operations {
    Operations::default().listed::<Decision>("/decision-definition").by_each_name(
        "/decision-definition",
        |operations, path| {
            operations.get(path, one).get(&format!("{path}/xml"), xml).post(&format!("{path}/evaluate"), evaluate)
        },
    )
}

async fn one(Signed(session): Signed, Named(named): Named) -> Answer {
    let (row, definition) = find(&session, named).await?;
    Ok(Json(show_decision(&row, Some(&definition))))
}

async fn xml(Signed(session): Signed, Named(named): Named) -> Answer {
    let (_, definition) = find(&session, named).await?;
    Ok(Json(json!({ "id": definition.info.long_id(), "dmnXml": session.engine.source(&definition).await? })))
}

async fn evaluate(Signed(session): Signed, Named(named): Named, Body(body): Body<Evaluate>) -> Answer {
    let evaluate = EvaluateDecision { decision: named, variables: body.variables.read()? };
    let (_, outcome) = session.engine.execute(&session.caller, evaluate).await?;
    let rows = outcome.result().iter().map(|row| row.iter().map(|(name, value)| (name.as_str(), show(value, true))));
    Ok(Json(rows.map(Value::from_iter).collect()))
}

async fn find(session: &Session, named: DefinitionRef) -> Result<(DefinitionRow, Arc<Definition>), Error> {
    let id = session.engine.execute(&session.caller, FindDecision(named)).await?;
    let found = session.engine.list(&session.caller, Query::of(DefinitionRow::id().is(id))).await?.pop();
    found.and_then(|(row, definition)| Some((row, definition?))).ok_or_else(|| Error::not_found(Decision::NAME, id))
}

impl Resource for Decision {
    type Row = DefinitionRow;
    const NAME: &str = "decision definition";

    fn base() -> Option<Condition<DefinitionRow>> {
        Some(DefinitionRow::family().is(Family::Decision.name()))
    }

    fn filters(sieve: &mut Sieve<'_, DefinitionRow>) {
        sieve.aliases(&[("decisionDefinitionId", "processDefinitionId")]);
        DefinitionRow::filters(sieve);
    }

    fn sorts() -> Vec<Sort<DefinitionRow>> {
        DefinitionRow::sorts()
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_decision))
    }
}

pub(super) fn show_decision(row: &DefinitionRow, definition: Option<&Definition>) -> Value {
    let Some(Definition { info, graph }) = definition else { return Value::Null };
    json!({
        "id": info.long_id(), "key": row.key, "category": graph.category, "name": row.name, "version": row.version,
        "resource": row.resource, "deploymentId": row.deployment, "tenantId": wire::tenant(&row.tenant),
        "decisionRequirementsDefinitionId": null, "decisionRequirementsDefinitionKey": null,
        "historyTimeToLive": graph.history_days, "versionTag": graph.version_tag,
    })
}
