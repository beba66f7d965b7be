//! Completes the routes' OpenAPI description with what they have in common.

use serde_json::{Value, json};
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::{IntoParams, OpenApi, PartialSchema};

use super::PREFIX;
use super::call::REPLAYED;
use super::problem::{self, Problem};
use crate::credentials::SESSION;
use crate::request::ON_BEHALF_OF;

const KEY: &str = "Idempotency-Key";

#[derive(OpenApi)]
#[openapi(
    info(title = "Paraf", description = "Approvals and BPMN processes."),
    components(schemas(Problem)),
    security(("basic" = []), ("bearer" = []), ("session" = []))
)]
pub struct Description;

/// Among a route's parameters, says that it runs under an idempotency key.
pub enum Once {}

impl IntoParams for Once {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let header = ParameterBuilder::new().name(KEY).parameter_in(ParameterIn::Header).schema(Some(String::schema()));
        vec![header.description(Some("A repeat within 7 days has no effect and gets the first reply.")).build()]
    }
}

pub fn complete(routes: &utoipa::openapi::OpenApi) -> Value {
    let mut description = json!(routes);
    description["servers"] = json!([{ "url": PREFIX }]);
    description["components"]["securitySchemes"] = json!({
        "basic": { "type": "http", "scheme": "basic", "description": "The user is `ID`, or `TENANT/ID`." },
        "bearer": { "type": "http", "scheme": "bearer", "description": "An API token's secret, or a provider's JWT." },
        "session": {
            "type": "apiKey", "in": "cookie", "name": SESSION.0,
            "description": "Under https its name begins with `__Host-`. Writes also need `Paraf-Csrf: 1`.",
        },
    });
    for (_, operations) in members(&mut description["paths"]) {
        members(operations).for_each(|(_, operation)| add_common_parts(operation));
    }
    description
}

fn add_common_parts(operation: &mut Value) {
    let parameters = operation.get("parameters").and_then(Value::as_array);
    let takes_key = parameters.into_iter().flatten().any(|parameter| parameter["name"] == KEY);
    for (_, response) in members(&mut operation["responses"]) {
        if response["description"].is_null() {
            response["description"] = "Success".into();
        }
        if takes_key {
            let schema = json!({ "type": "string", "enum": ["true"] });
            response["headers"][REPLAYED] = json!({ "description": "Present on a repeated reply.", "schema": schema });
        }
    }
    let about = "The person for whom a service account with a role for that acts.";
    let on_behalf =
        json!({ "name": ON_BEHALF_OF, "in": "header", "description": about, "schema": { "type": "string" } });
    let own = operation["parameters"].as_array().into_iter().flatten().cloned();
    let is_open = operation.get("security").is_some();
    operation["parameters"] = own.chain((!is_open).then_some(on_behalf)).collect();
    let content = json!({ problem::MEDIA_TYPE: { "schema": { "$ref": "#/components/schemas/Problem" } } });
    operation["responses"]["default"] = json!({ "description": "A failure", "content": content });
}

fn members(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}
