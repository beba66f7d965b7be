//! A tenant with one of everything. Names that the other tenant is to send begin with `north`, and what it must
//! never see holds the marker.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::*;

const DEFINITION: &str = "
code: NORTH_ORDER
submitters: role('requester')
document: { type: north-order }
nodes: [{ key: MARKER, candidateRule: role('checker') }]
execution: { executors: role('worker') }
";

const STAFF: [(&str, &[&str]); 6] = [
    ("user", &[]),
    ("approver", &["checker"]),
    ("worker", &["worker"]),
    ("auditor", &["auditor"]),
    ("operator", &["operator"]),
    ("chief", &["admin"]),
];

/// Both tenants have a `boss` in the same group, so that no name keeps them apart. Gives the boss's token,
/// and the first user.
pub fn found(server: &Server, tenant: &str) -> (String, Client) {
    admin(server).post("/api/v1/tenants", json!({ "id": tenant, "adminPassword": PASSWORD })).ok();
    let admin = Client::basic(server.url(), &format!("{tenant}/admin"), PASSWORD);
    let roles = ["admin", "operator", "auditor", "worker", "checker", "requester"].map(|role| json!({ "role": role }));
    merge_users(&admin, json!([{ "id": "boss", "roles": roles, "groups": ["clerks"] }]));
    (office::token(&admin, "boss"), admin)
}

/// Gives tokens by role, and values for the parameters and fields of those names.
pub fn fill(server: &Server) -> (BTreeMap<&'static str, String>, Value) {
    let (secret, admin) = found(server, "north");
    let boss = Client::bearer(server.url(), &secret);
    let post = |path: &str, body: Value| boss.post(path, body).ok();
    merge(&admin, json!({
        "units": [{ "id": "north-unit", "name": MARKER }],
        "groups": [{ "id": "north-group", "name": MARKER }],
        "users": [{ "id": "north-ann", "name": MARKER, "groups": ["north-group"], "roles": [{ "role": "requester" }] }],
        "caseTypes": [{ "id": "north-kind", "name": MARKER, "owner": "boss" }],
    })).ok();
    let token = admin.post("/api/v1/users/north-ann/tokens", json!({ "label": MARKER })).ok();
    let ann = Client::bearer(server.url(), token["secret"].as_str().unwrap());
    let secret_of_ann = token["secret"].as_str().unwrap().to_owned();
    let mut tokens = BTreeMap::from([("boss", secret), ("requester", secret_of_ann)]);
    for (name, roles) in STAFF {
        let roles: Vec<_> = roles.iter().map(|role| json!({ "role": role })).collect();
        let groups = if name == "approver" { json!(["clerks"]) } else { json!([]) };
        merge_users(&admin, json!([{ "id": name, "roles": roles, "groups": groups }]));
        tokens.insert(if name == "chief" { "admin" } else { name }, office::token(&admin, name));
    }
    let deployment =
        boss.deploy(&[("work.bpmn", include_str!("work.bpmn")), ("rating.dmn", include_str!("rating.dmn"))]).ok();
    office::publish(&boss, DEFINITION);

    let start = json!({ "process": "north-work", "businessKey": "north-key", "variables": { "north-note": MARKER } });
    let [ended, instance, _] = [(); 3].map(|()| post("/api/v1/instances", start.clone()));
    post(&format!("/api/v1/instances/{}/cancel", office::id(&ended)), json!({ "reason": MARKER }));
    let first = |list: &str| {
        boss.get(&format!("/engine-rest/{list}?processInstanceId={}", office::id(&instance))).ok()[0].clone()
    };
    let (task, work, job) = (first("task"), first("external-task"), first("job"));
    let at_work = |action: &str| format!("/engine-rest/external-task/{}/{action}", office::id(&work));
    post(&at_work("lock"), json!({ "workerId": "w", "lockDuration": 600_000 }));
    post(&at_work("failure"), json!({ "workerId": "w", "retries": 0, "errorMessage": MARKER, "errorDetails": MARKER }));
    let comment =
        post(&format!("/engine-rest/task/{}/comment/create", office::id(&task)), json!({ "message": MARKER }));
    let form =
        format!("--x\r\nContent-Disposition: form-data; name=\"content\"; filename=\"a\"\r\n\r\n{MARKER}\r\n--x--\r\n");
    let attach = format!("/engine-rest/task/{}/attachment/create", office::id(&task));
    let attachment = boss.send("POST", &attach, "multipart/form-data; boundary=x", form.as_bytes()).ok();
    post("/engine-rest/task/create", json!({ "name": MARKER, "assignee": "boss" }));
    post("/engine-rest/decision-definition/key/north-rating/tenant-id/north/evaluate", json!({ "variables": {} }));
    let batch = post(
        "/engine-rest/process-instance/delete",
        json!({ "processInstanceIds": [instance["id"]], "deleteReason": MARKER }),
    );

    boss.put(&format!("/engine-rest/batch/{}/suspended", office::id(&batch)), json!({ "suspended": true })).ok();

    let file = json!({ "name": MARKER, "content": BASE64_STANDARD.encode(MARKER) });
    let [pending, begun, ready] = ["north-1", "north-2", "north-3"].map(|id| {
        let order = json!({ "definition": "NORTH_ORDER", "documentId": id, "document": { "note": MARKER }, "attachments": [file] });
        ann.post("/api/v1/requests", order).ok()
    });
    for request in [&begun, &ready] {
        post(&format!("{}/approve", office::last_task(request)), json!({ "revision": 1, "reason": MARKER }));
    }
    let files = boss.get(&format!("/api/v1/requests/{}/files", office::id(&begun))).ok();
    let sha256 = &files[0]["sha256"];
    let attempt = post(
        &format!("/api/v1/requests/{}/begin", office::id(&begun)),
        json!({ "document": { "note": MARKER }, "attachments": [sha256] }),
    );
    let hold = post(&format!("/api/v1/requests/{}/holds", office::id(&pending)), json!({ "reason": MARKER }));
    post(&format!("/api/v1/requests/{}/reopen", office::id(&ready)), json!({ "step": MARKER, "reason": MARKER }));
    let case = post("/api/v1/cases", json!({ "type": "north-kind", "title": MARKER }));
    post(&format!("/api/v1/cases/{}/attach", office::id(&case)), json!({ "file": file }));
    let until = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(48)).to_string();
    post("/api/v1/delegations", json!({ "to": "north-ann", "until": until, "reason": MARKER }));
    merge(&admin, json!({ "settings": { "secondPersonRaises": true } })).ok();
    merge(&admin, json!({ "users": [{ "id": "north-new", "name": MARKER }] })).ok();

    let resources = boss.get(&format!("/engine-rest/deployment/{}/resources", office::id(&deployment))).ok();
    let named = json!({
        "tenant": "north", "tenant-id": "north", "key": "north-work", "process": "north-work", "decision": "north-rating",
        "definition": "NORTH_ORDER", "definitions": "NORTH_ORDER", "documentId": "north-1", "documentType": "north-order",
        "businessKey": "north-key", "keys": "north-key", "varName": "north-note", "unit": "north-unit", "type": "north-kind",
        "user": "north-ann", "userId": "north-ann", "to": "north-ann", "group": "north-group", "name": "north-message",
        "instance": instance["id"], "definitionId": task["processDefinitionId"], "task": task["id"], "job": job["id"],
        "work": work["id"], "case": case["id"], "request": pending["id"], "begun": begun["id"], "hold": hold["id"],
        "approval": pending["steps"][0]["task"], "attempt": attempt["attempt"], "token": token["id"],
        "commentId": comment["id"], "attachmentId": attachment["id"], "resourceId": resources[0]["id"],
        "sha256": sha256,
    });
    assert!(named.as_object().unwrap().values().all(Value::is_string), "{named:#}");
    (tokens, named)
}
