//! Decision definitions and their evaluation.

use axum::Json;
use paraf_engine::catalog::{Definition, Family};
use paraf_engine::commands::{DefinitionRef, EvaluateDecision, FindDecision};
use paraf_engine::rows::DefinitionRow;
use paraf_engine::{Condition, Error, RootId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::definitions::{self, Kind};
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
    definitions::common::<Decision>("/decision-definition")
        .by_each_name("/decision-definition", |operations, path| operations.post(&format!("{path}/evaluate"), evaluate))
}

async fn evaluate(Signed(session): Signed, Named(named): Named, Body(body): Body<Evaluate>) -> Answer {
    let evaluate = EvaluateDecision { decision: named, variables: body.variables.read()? };
    let (_, outcome) = session.engine.execute(&session.caller, evaluate).await?;
    let rows = outcome.result().iter().map(|row| row.iter().map(|(name, value)| (name.as_str(), show(value, true))));
    Ok(Json(rows.map(Value::from_iter).collect()))
}

impl Kind for Decision {
    const XML: &str = "dmnXml";

    async fn locate(session: &Session, named: DefinitionRef) -> Result<RootId, Error> {
        session.engine.execute(&session.caller, FindDecision(named)).await
    }
}

impl Resource for Decision {
    type Row = DefinitionRow;
    const NAME: &str = "decision definition";

    fn base() -> Option<Condition<DefinitionRow>> {
        Some(DefinitionRow::family().is(Family::Decision.name()))
    }

    fn filters(sieve: &mut Sieve<'_, DefinitionRow>) {
        sieve.column("decisionDefinitionId", DefinitionRow::id());
        sieve.fields(&["decisionRequirementsDefinitionId", "decisionRequirementsDefinitionKey"]);
        sieve.flag_present("withoutDecisionRequirementsDefinition", "decisionRequirementsDefinitionId", false);
        definitions::common_filters(sieve, "includeDecisionDefinitionsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<DefinitionRow>> {
        DefinitionRow::sorts().into_iter().chain(Sort::fields(&["decisionRequirementsDefinitionKey"])).collect()
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        definitions::with_settings(page, show_decision).await
    }
}

fn show_decision(row: &DefinitionRow, definition: Option<&Definition>) -> Value {
    let Some(Definition { info, graph }) = definition else { return Value::Null };
    json!({
        "id": info.long_id(), "key": row.key, "category": graph.category, "name": row.name, "version": row.version,
        "resource": row.resource, "deploymentId": row.deployment, "tenantId": wire::tenant(&row.tenant),
        "decisionRequirementsDefinitionId": null, "decisionRequirementsDefinitionKey": null,
        "historyTimeToLive": graph.history_days, "versionTag": graph.version_tag,
    })
}
