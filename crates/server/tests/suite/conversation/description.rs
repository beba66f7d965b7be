//! Holds Paraf to `shared/camunda/openapi.json`.

use std::fs;

use paraf_testkit::{Backend, Database, Reply, shared_folder};
use serde_json::{Map, Value, json};

use super::script::Exchange;
use crate::harness::Paraf;

/// Camunda too leaves these out, unless they are asked for or apply. It has the last as `camundaFormRef`.
const OPTIONAL: [&str; 9] =
    ["fieldId", "fieldValue", "variables", "links", "inputs", "outputs", "comment", "attachment", "operatonFormRef"];

pub struct Description {
    document: Value,
    operations: Vec<(String, String)>,
}

impl Description {
    pub fn load() -> Option<Self> {
        let Some(shared) = shared_folder() else {
            println!(
                "Camunda's description: NOT CHECKED, because there is no folder named shared beside this checkout."
            );
            return None;
        };
        let document: Value = fs::read_to_string(shared.join("camunda/openapi.json")).unwrap().parse().unwrap();
        let paths = document["paths"].as_object().unwrap().iter();
        let operations = paths
            .flat_map(|(path, item)| {
                item.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone()))
            })
            .collect();
        Some(Self { document, operations })
    }

    /// What is wrong with a reply that reports success.
    pub fn check(&self, exchange: &Exchange, reply: &Reply) -> Vec<String> {
        // 202 is Paraf's own, for a change that waits for a second person.
        let is_described = reply.status < 300 && reply.status != 202;
        let Some((method, path)) = exchange.operation(&self.operations).filter(|_| is_described) else {
            return Vec::new();
        };
        let Some(response) = self.operation(method, path)["responses"].get(reply.status.to_string()) else {
            return vec![format!("the description has no status {}", reply.status)];
        };
        let mut faults = Vec::new();
        if let Some(schema) =
            response["content"]["application/json"].get("schema").filter(|it| it["format"] != "binary")
        {
            faults.extend(
                (reply.header("content-type") != Some("application/json"))
                    .then(|| "the content type is not JSON".to_owned()),
            );
            self.conform("", &reply.text.parse().unwrap_or_default(), schema, &mut faults);
        }
        faults.sort();
        faults.dedup();
        faults
    }

    fn operation(&self, method: &str, path: &str) -> &Value {
        &self.document["paths"][path][method.to_lowercase()]
    }

    fn resolved<'s>(&'s self, schema: &'s Value) -> &'s Value {
        schema["$ref"].as_str().map_or(schema, |reference| self.document.pointer(&reference[1..]).unwrap())
    }

    fn properties(&self, schema: &Value) -> Map<String, Value> {
        let schema = self.resolved(schema);
        let inherited = schema["allOf"].as_array().into_iter().flatten().flat_map(|part| self.properties(part));
        inherited.chain(schema["properties"].as_object().cloned().unwrap_or_default()).collect()
    }

    fn conform(&self, field: &str, value: &Value, schema: &Value, faults: &mut Vec<String>) {
        let (schema, properties) = (self.resolved(schema), self.properties(schema));
        match (value, schema["type"].as_str()) {
            (Value::Object(fields), _) if !properties.is_empty() => {
                let missing =
                    properties.keys().filter(|name| !fields.contains_key(*name) && !OPTIONAL.contains(&name.as_str()));
                faults.extend(missing.map(|name| format!("the description has {name}, which is missing")));
                fields.iter().for_each(|(name, value)| {
                    self.conform(name, value, properties.get(name).unwrap_or_default(), faults)
                });
            }
            (Value::Object(fields), Some("object")) => {
                fields.values().for_each(|value| self.conform(field, value, &schema["additionalProperties"], faults))
            }
            (Value::Array(items), Some("array")) => {
                items.iter().for_each(|item| self.conform(field, item, &schema["items"], faults))
            }
            (Value::String(text), Some("string")) if schema["format"] == "date-time" => {
                faults.extend(
                    jiff::Timestamp::strptime("%Y-%m-%dT%H:%M:%S%.3f%z", text)
                        .err()
                        .map(|_| format!("{field} is no date")),
                );
            }
            (Value::Null, _)
            | (_, None)
            | (Value::String(_), Some("string"))
            | (Value::Bool(_), Some("boolean"))
            | (Value::Number(_), Some("integer" | "number")) => {}
            // That is how the description writes a value of any type.
            (_, Some("object")) if properties.is_empty() => {}
            (_, Some(kind)) => faults.push(format!("{field} is {value}, and in the description of the type {kind}")),
        }
    }

    /// A value of the schema's type, for the filter of that name.
    fn sample(&self, name: &str, schema: &Value) -> Value {
        let schema = self.resolved(schema);
        match schema["type"].as_str() {
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            Some("boolean") => json!(true),
            Some("integer" | "number") => json!(1),
            Some("array") if name == "orQueries" => json!([{}]),
            Some("array") => json!([self.sample(name, &schema["items"])]),
            Some("string") if ["dueDates", "createTimes"].contains(&name) => json!("gt_2027-01-01T00:00:00.000%2B0000"),
            Some("string") if name.ends_with("ariables") || name == "variableValues" => json!("a_eq_b"),
            Some("string")
                if schema["format"] == "date-time"
                    || ["Before", "After", "Date", "On", "Existent"].iter().any(|it| name.ends_with(it)) =>
            {
                json!("2027-01-01T00:00:00.000")
            }
            Some("string") => json!("1"),
            _ => json!({ "name": "a", "operator": "gt", "value": "2027-01-01T00:00:00.000" }),
        }
    }
}

#[test]
fn each_list_takes_every_filter_and_order_that_is_described() {
    let Some(description) = Description::load() else { return };
    let paraf = Paraf::start(Database::new(Backend::Sqlite));
    let (client, all) = (paraf.admin.with_header("Prefer", "handling=strict"), paraf_server::camunda_operations());
    let (mut faults, mut tried) = (Vec::new(), 0);
    for (method, path) in all.iter().filter(|(_, path)| all.contains(&("GET", format!("{path}/count")))) {
        let operation = description.operation(method, path);
        let mut filters = description.properties(&operation["requestBody"]["content"]["application/json"]["schema"]);
        let in_query = operation["parameters"].as_array().into_iter().flatten().filter(|_| *method == "GET");
        filters.extend(in_query.map(|it| (it["name"].as_str().unwrap().to_owned(), it["schema"].clone())));
        let sorting = filters.remove("sorting").map(|it| description.properties(&it["items"])["sortBy"].clone());
        let sorts = filters.remove("sortBy").or(sorting).unwrap_or_default();
        let sorts = sorts["enum"].as_array().into_iter().flatten().map(|by| match *method {
            "GET" => json!({ "sortBy": by, "sortOrder": "asc" }),
            _ => json!({ "sorting": [{ "sortBy": by, "sortOrder": "asc", "parameters": { "variable": "a", "type": "String" } }] }),
        });
        filters.remove("sortOrder");
        let samples = filters.iter().map(|(name, schema)| json!({ name: description.sample(name, schema) }));
        for query in
            samples.chain(sorts).filter(|query| !query["sortBy"].as_str().is_some_and(|by| by.ends_with("Variable")))
        {
            let pairs = query
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, value)| format!("{name}={}", value.to_string().replace(['"', '[', ']', ' '], "")));
            let reply = match *method {
                "GET" => client.get(&format!("/engine-rest{path}?{}", pairs.collect::<Vec<_>>().join("&"))),
                _ => client.post(&format!("/engine-rest{path}"), &query),
            };
            let text = query.to_string().to_lowercase();
            let is_cmmn =
                ["caseinstance", "casedefinition", "caseexecution", "caseactivity"].iter().any(|it| text.contains(it));
            let expected = if is_cmmn || text.contains("expression") { 400 } else { 200 };
            faults.extend(
                (reply.status != expected)
                    .then(|| format!("{method} {path} {query}: {} {:.100}", reply.status, reply.text)),
            );
            tried += 1;
        }
    }
    println!("{tried} filters and orders were tried");
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn all_of_the_first_tier_exists_and_nothing_that_is_not_described() {
    let Some(description) = Description::load() else { return };
    let own: Vec<_> =
        paraf_server::camunda_operations().into_iter().map(|(method, path)| (method.to_owned(), path)).collect();
    let tiers = fs::read_to_string(shared_folder().unwrap().join("camunda/rest-tiers.tsv")).unwrap();
    let first = tiers.lines().filter_map(|line| line.strip_prefix("1\t")?.split_once('\t'));
    let mut faults: Vec<_> =
        first.map(|(method, path)| (method.to_owned(), path.to_owned())).filter(|it| !own.contains(it)).collect();
    faults.extend(own.into_iter().filter(|it| !description.operations.contains(it)));
    assert_eq!(faults, []);
}
