//! Every operation of both APIs, and calls of it that name another tenant's things.

use super::*;

pub struct Operation {
    pub method: String,
    pub path: String,
    /// The first is the least that it takes.
    pub bodies: Vec<Value>,
    queries: Vec<String>,
}

pub fn operations(client: &Client, named: &Value) -> Vec<Operation> {
    let (description, mut all) = (client.get("/api/v1/openapi.json").ok(), Vec::new());
    for (path, methods) in description["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
            let body = |with: &str| Sample { description: &description, named, with }.of(schema, "", 0);
            let fields = resolve(&description, schema)["properties"].as_object().into_iter().flatten();
            let optional = fields.map(|(name, _)| name.as_str()).filter(|name| named[name].is_string());
            let parameters = operation["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "query");
            let names = parameters.filter_map(|parameter| parameter["name"].as_str());
            all.push(Operation {
                method: method.to_uppercase(),
                path: format!("/api/v1{path}"),
                bodies: [""].into_iter().chain(optional).map(body).collect(),
                queries: names.filter_map(|name| Some(format!("?{name}={}", named[name].as_str()?))).collect(),
            });
        }
    }
    let (bodies, instance) = (camunda_bodies(named), named["instance"].as_str().unwrap_or_default());
    all.extend(paraf_server::camunda_operations().into_iter().map(|(method, path)| {
        Operation {
            method: method.to_owned(),
            path: format!("/engine-rest{path}"),
            bodies: if method == "GET" { vec![Value::Null] } else { bodies.clone() },
            queries: ["?tenantIdIn=north", "?userId=north-ann", &format!("?processInstanceId={instance}")]
                .map(str::to_owned)
                .into(),
        }
    }));
    all
}

impl Operation {
    /// Paths with their bodies. Each id is tried as `{id}`, whatever kind of thing that should be.
    pub fn calls(&self, ids: &BTreeSet<String>, named: &Value) -> Vec<(String, &Value)> {
        let path = |id: &str| {
            let segments = self.path.split('/').map(|segment| match segment.strip_prefix('{') {
                Some("key}") if self.path.contains("/decision") => named["decision"].as_str().unwrap(),
                Some(name) => named[name.trim_end_matches('}')].as_str().unwrap_or(id),
                None => segment,
            });
            segments.collect::<Vec<_>>().join("/")
        };
        let paths: BTreeSet<_> = ids.iter().map(|id| path(id)).collect();
        if paths.len() > 1 {
            return paths.into_iter().map(|path| (path, &self.bodies[0])).collect();
        }
        let queried = self.queries.iter().map(|query| (path("") + query.as_str(), &self.bodies[0]));
        self.bodies.iter().map(|body| (path(""), body)).chain(queried).collect()
    }
}

/// Camunda's operations ignore the fields that they do not know, so a few bodies serve for all.
fn camunda_bodies(named: &Value) -> Vec<Value> {
    let (instance, definition) = (&named["instance"], &named["definitionId"]);
    let plain = json!({
        "workerId": "w", "lockDuration": 1000,  "retries": 7, "priority": 7, "suspended": true,
        "userId": "boss", "message": "changed", "errorCode": "E", "escalationCode": "E", "incidentType": "changed",
        "annotation": "changed", "historyTimeToLive": 7, "password": PASSWORD, "value": "changed", "variables": { "changed": { "value": 7 } },
        "modifications": { "changed": { "value": 7 } }, "duedate": "2020-01-01T00:00:00.000+0000",
        "instructions": [{ "type": "startBeforeActivity", "activityId": "review" }],
    });
    let plan = json!({ "sourceProcessDefinitionId": definition, "targetProcessDefinitionId": definition });
    let targets = [
        json!({ "processInstanceIds": [instance], "historicProcessInstanceIds": [instance], "processDefinitionId": definition }),
        json!({ "processInstanceIds": [instance] }),
        json!({ "jobIds": [named["job"]], "externalTaskIds": [named["work"]] }),
        json!({ "processInstanceQuery": {}, "historicProcessInstanceQuery": {}, "jobQuery": {}, "externalTaskQuery": {} }),
        json!({ "processDefinitionId": definition }),
        json!({ "processDefinitionKey": "north-work" }),
        json!({ "processDefinitionKey": "north-work", "processDefinitionTenantId": "north" }),
        json!({ "processInstanceId": instance, "messageName": "north-message" }),
        json!({ "messageName": "north-message", "name": "north-signal", "all": true, "resultEnabled": true }),
        json!({ "messageName": "north-message", "name": "north-signal", "all": true, "tenantId": "north" }),
        json!({ "maxTasks": 9, "topics": [{ "topicName": "north-topic", "lockDuration": 600_000 }] }),
        json!({ "migrationPlan": plan, "processInstanceIds": [instance] }),
        plan,
        json!({ "parentTaskId": named["task"] }),
    ];
    let with =
        |target: Value| Value::from_iter([&plain, &target].into_iter().flat_map(|it| it.as_object().unwrap().clone()));
    let (targeted, queries) = (targets.map(with), [json!({}), json!({ "tenantIdIn": ["north"] })]);
    [plain.clone()].into_iter().chain(queries).chain(targeted).collect()
}

fn resolve<'a>(description: &'a Value, schema: &'a Value) -> &'a Value {
    schema["$ref"].as_str().and_then(|target| description.pointer(&target[1..])).unwrap_or(schema)
}

/// Makes a value for a schema, with the required fields, a reason, and the optional field `with`.
struct Sample<'a> {
    description: &'a Value,
    named: &'a Value,
    with: &'a str,
}

impl Sample<'_> {
    fn of(&self, schema: &Value, name: &str, depth: usize) -> Value {
        let schema = resolve(self.description, schema);
        let choices = schema["oneOf"].as_array().or(schema["allOf"].as_array());
        if let Some(choice) = choices.and_then(|all| all.iter().find(|choice| choice["type"] != "null")) {
            return self.of(choice, name, depth);
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            Some("string") if schema["format"] == "date-time" => json!("2100-01-01T00:00:00Z"),
            Some("string") if schema["format"] == "date" => json!("2100-01-01"),
            Some("string") if name == "name" && depth > 1 => json!("north-topic"),
            Some("string") => self.named.get(name).cloned().unwrap_or(json!("something")),
            Some("integer" | "number") => json!(1),
            Some("boolean") => json!(true),
            Some("array") => json!([self.of(&schema["items"], name, depth + 1)]),
            _ => {
                let required =
                    |field: &str| schema["required"].as_array().is_some_and(|all| all.contains(&json!(field)));
                let fields = schema["properties"].as_object().into_iter().flatten();
                let fields =
                    fields.filter(|(field, _)| required(field) || [self.with, "reason"].contains(&field.as_str()));
                fields.map(|(field, schema)| (field, self.of(schema, field, depth + 1))).collect()
            }
        }
    }
}
