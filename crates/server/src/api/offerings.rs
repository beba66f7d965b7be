//! What the caller may submit and start.

use axum::Json;
use paraf_engine::commands::{self, ListOfferings};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::Call;
use super::definitions::Definition;
use super::problem::Answer;
use super::wire::each;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_offerings))
}

#[derive(Serialize, ToSchema)]
struct Offering {
    definition: Definition,
    description: Option<String>,
    /// The JSON Schema of an approval definition's documents, where it has one.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    schema: Option<Value>,
}

/// List the approval definitions that the caller may submit under, and the processes that they may start
#[utoipa::path(get, path = "/offerings", tag = "definitions", responses((status = OK, body = Vec<Offering>)))]
async fn list_offerings(call: Call) -> Answer<Json<Vec<Offering>>> {
    Ok(Json(each(call.execute(ListOfferings).await?)))
}

impl From<commands::Offering> for Offering {
    fn from(commands::Offering { definition, graph }: commands::Offering) -> Self {
        Self {
            definition: definition.into(),
            description: graph.description.clone(),
            schema: graph.approval.as_ref().and_then(|approval| approval.document.json_schema().cloned()),
        }
    }
}
