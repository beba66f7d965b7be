//! Tokens with a scope, issued by the command line to a user who may do nearly everything.

use super::*;
use crate::program::exits_with;

const WORK: &str = include_str!("access/work.bpmn");

#[test]
fn a_scope_only_narrows_and_leaves_no_way_out() {
    let database = Database::new(Backend::Sqlite);
    let server = office::serve(&database);
    let (office, admin, folder) = (Office::set_up(&server), admin(&server), Folder::with(&[]));
    admin.deploy(&[("work.bpmn", WORK)]).ok();
    let roles = |roles: &[&str]| Value::from_iter(roles.iter().map(|role| json!({ "role": role })));
    merge_users(
        &admin,
        json!([
            { "id": "boss", "roles": roles(&["admin", "operator", "checker", "requester"]) },
            { "id": "portal", "kind": "service", "roles": roles(&["submit-on-behalf"]) },
        ]),
    );
    let paraf = |line: &str| {
        let mut command = folder.paraf(&line.split_whitespace().collect::<Vec<_>>());
        exits_with(0, command.env("PARAF_URL", server.url()).env("PARAF_PASSWORD", paraf_testkit::ADMIN_PASSWORD))
    };
    let issue = |user: &str, flags: &str| -> (Client, Value) {
        let issued: Value = serde_json::from_str(&paraf(&format!("token issue {user} --label test {flags}"))).unwrap();
        (Client::bearer(server.url(), issued["secret"].as_str().unwrap()), issued)
    };
    let start = |client: &Client, process: &str| client.post("/api/v1/instances", json!({ "process": process }));

    // What each token may do: read processes, read requests, start relay, start work, fetch, approve, administer,
    // read names.
    for (n, (flags, expected)) in [
        ("", "yyyyyyyy"),
        ("--read-only", "yy-----y"),
        ("--permissions run", "--yyy---"),
        ("--permissions audit", "-y-----y"),
        ("--permissions administer --participate", "-y---yyy"),
        ("--processes relay", "y-y-----"),
        ("--permissions run --topics north-topic", "----y---"),
    ]
    .into_iter()
    .enumerate()
    {
        let (token, instance) = (issue("boss", flags).0, start(&admin, "north-work").ok());
        let submitted =
            office.client(&server, "requester").post("/api/v1/requests", office::expense(&n.to_string(), 1));
        let (request, relay) = (submitted.ok(), start(&admin, "relay").ok());
        let fetch = json!({ "worker": "w", "maxTasks": 1, "topics": [{ "name": "north-topic", "lockSeconds": 600 }] });
        let fetched = token.post("/api/v1/external-tasks/fetch", fetch);
        let done = [
            token.get(&format!("/api/v1/instances/{}", office::id(&relay))).status < 300,
            token.get(&format!("/api/v1/requests/{}", office::id(&request))).status < 300,
            start(&token, "relay").status < 300,
            start(&token, "north-work").status < 300,
            fetched.text.contains("north-topic"),
            token.post(&format!("{}/approve", office::last_task(&request)), json!({ "revision": 1 })).status < 300,
            merge(&token, json!({ "users": [{ "id": format!("new-{n}") }] })).status < 300,
            ["people", "case-choices"].iter().any(|names| token.get(&format!("/api/v1/{names}")).status < 300),
        ];
        assert_eq!(String::from_iter(done.map(|done| if done { 'y' } else { '-' })), expected, "{flags}");
        assert_eq!(token.get(ME).ok()["id"], "boss");
        let ways_out = [
            token.post("/api/v1/users/boss/tokens", json!({ "label": "wider" })),
            set_password(&token, "boss", PASSWORD),
            token.put("/engine-rest/user/requester/credentials", json!({ "password": PASSWORD })),
            token.post("/api/v1/tenants", json!({ "id": format!("t{n}"), "adminPassword": PASSWORD })),
            token.post("/engine-rest/process-instance/delete", json!({ "processInstanceIds": [instance["id"]] })),
        ];
        let statuses = ways_out.map(|reply| reply.status);
        assert_eq!(statuses, if flags.is_empty() { [201, 204, 204, 201, 200] } else { [403; 5] }, "{flags}");
    }

    // By now there is a second tenant, and only who sees all of them may scrape.
    assert_eq!(issue("boss", "--read-only").0.get("/metrics").status, 200);
    assert_eq!(start(&issue("requester", "--permissions run --processes relay").0, "relay").status, 403);
    let for_another = |flags: &str| {
        let portal = issue("portal", flags).0.with_header("Paraf-On-Behalf-Of", "requester");
        portal.post("/api/v1/requests", office::expense("by-portal", 1)).status
    };
    assert_eq!(["--read-only", "--permissions run", "--participate"].map(for_another), [403, 403, 201]);

    let (token, issued) = issue("checker-1", "--read-only");
    assert!(paraf("token list checker-1").contains(r#""readOnly": true"#));
    paraf(&format!("token revoke {}", office::id(&issued)));
    assert_eq!(token.get(ME).status, 401);
    office::assert_consistent(&database);
}
