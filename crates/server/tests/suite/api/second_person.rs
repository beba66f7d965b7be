//! Changes that wait for a second administrator.

use super::*;

paraf_testkit::on_both_databases!(
    raising_waits_and_lowering_does_not,
    another_person_confirms_what_was_proposed,
    credentials_for_others_wait_too,
);

const PROPOSALS: &str = "/api/v1/proposals";

/// With two administrators who are people.
fn guarded(database: Database) -> (Paraf, Client, Client) {
    let paraf = company(database);
    let on = json!({ "settings": { "secondPersonRaises": true } });
    refused(merge(&paraf.admin, on.clone()), 422, "INVALID_DIRECTORY");
    merge(
        &paraf.admin,
        json!({ "users": (["ann", "bob"].map(|id| json!({ "id": id, "roles": [{ "role": "admin" }] }))) }),
    )
    .ok();
    let (ann, bob) = (paraf.user("ann"), paraf.user("bob"));
    assert_has(&merge(&ann, on).ok(), json!({ "changed": 1, "proposal": null }));
    (paraf, ann, bob)
}

fn answer(client: &Client, reply: &Value, verb: &str) -> Reply {
    client.post(&format!("{PROPOSALS}/{}/{verb}", reply["proposal"].as_str().unwrap()), json!({}))
}

fn raising_waits_and_lowering_does_not(database: Database) {
    let (_paraf, ann, _) = guarded(database);
    let finance = |bounds: &str| format!("users: [{{ id: finance-1, roles: [{{ role: finance, {bounds} }}] }}]");
    let plain = str::to_owned;
    // How many entries change at once, and how many wait.
    for (change, expected) in [
        (finance("scope: ID01, limit: 1 IDR"), (1, 0)),
        (finance("scope: CC-100, limit: 500000000 IDR, commodity: steel"), (1, 0)),
        (finance("scope: ID01, limit: 500000001 IDR"), (0, 1)),
        (finance("scope: ID01"), (0, 1)),
        (finance("limit: 500000000 IDR"), (0, 1)),
        (finance("scope: NL01, limit: 1 IDR"), (1, 1)),
        (finance("scope: ID01, limit: 1 EUR"), (1, 1)),
        (plain("users: [{ id: buyer, active: false, name: B, roles: [], manager: null }]"), (1, 0)),
        (plain("users: [{ id: buyer, groups: [board] }]"), (0, 1)),
        (plain("users: [{ id: buyer, manager: head }]"), (0, 1)),
        (plain("users: [{ id: agent, kind: person }]"), (0, 1)),
        (plain("users: [{ id: newcomer }]"), (0, 1)),
        (plain("users: [{ id: head, absent: { from: 2027-03-01, until: 2027-03-02 } }]"), (1, 0)),
        (plain("users: [{ id: head, absent: { from: 2027-03-01, until: 2027-03-02, substitute: buyer } }]"), (1, 1)),
        (plain("units: [{ id: CC-100, name: Plant, calendar: amsterdam }]"), (1, 0)),
        (plain("units: [{ id: CC-100, owner: buyer }, { id: CC-200, parent: ID01 }]"), (0, 2)),
        (plain("units: [{ id: CC-100, parameters: { cap: 5 } }]"), (0, 1)),
        (plain("rates: [{ from: EUR, to: IDR, rate: 1, since: 2027-01-01 }]"), (0, 1)),
        (plain("settings: { secondPersonPublishes: true, secondPersonRaises: false }"), (1, 1)),
    ] {
        let reply = ann.send("PATCH", "/api/v1/directory?dryRun=true", "application/yaml", change.as_bytes()).ok();
        let count = |list: &str| reply[list].as_array().unwrap().len();
        assert_eq!((count("changes"), count("proposed")), expected, "{change}");
    }
    assert_eq!(all(&ann, PROPOSALS).len(), 0);
}

fn another_person_confirms_what_was_proposed(database: Database) {
    let (paraf, ann, bob) = guarded(database);
    let user = |id: &str| {
        let directory = ann.get("/api/v1/directory").ok();
        directory["users"].as_array().unwrap().iter().find(|user| user["id"] == id).unwrap().clone()
    };
    let change = json!({ "users": [{ "id": "clerk", "groups": ["board"] }, { "id": "buyer", "active": false }] });
    let proposed = merge(&ann, change.clone()).ok();
    assert_eq!((&user("buyer")["active"], &user("clerk")["groups"]), (&json!(false), &json!([])));
    assert_eq!(merge(&ann, change).ok()["proposal"], proposed["proposal"]);
    let fields = json!([{ "field": "groups", "before": [], "after": ["board"] }]);
    let listed = json!([{ "proposer": "ann", "changes": [{ "entry": "user/clerk", "fields": fields }] }]);
    assert_has(&all(&bob, PROPOSALS).into(), listed);
    refused(answer(&ann, &proposed, "confirm"), 403, "NOT_PERMITTED");
    refused(answer(&paraf.admin, &proposed, "confirm"), 403, "NOT_PERMITTED");
    answer(&bob, &proposed, "confirm").ok();
    assert_eq!(user("clerk")["groups"], json!(["board"]));
    refused(answer(&bob, &proposed, "confirm"), 404, "NOT_FOUND");
    let events = json!([{ "type": "proposal.confirmed", "proposer": "ann" }, { "type": "directory.changed" }]);
    assert_has(all(&bob, "/api/v1/directory/audit").last().unwrap(), json!({ "actor": "bob", "events": events }));

    let back = merge(&ann, json!({ "users": [{ "id": "buyer", "active": true }] })).ok();
    merge(&bob, json!({ "users": [{ "id": "buyer", "roles": [] }] })).ok();
    refused(answer(&bob, &back, "confirm"), 409, "ILLEGAL_TRANSITION");
    answer(&bob, &back, "reject").ok();
    assert_eq!((all(&bob, PROPOSALS).len(), &user("buyer")["active"]), (0, &json!(false)));
    let leave = json!({ "users": [{ "id": "ann", "active": false }, { "id": "bob", "active": false }] });
    refused(merge(&paraf.admin, leave), 422, "INVALID_DIRECTORY");
}

fn credentials_for_others_wait_too(database: Database) {
    let (paraf, ann, bob) = guarded(database);
    let token = ann.post("/api/v1/users/head/tokens", json!({ "label": "phone" }));
    let password = ann.put("/api/v1/users/head/password", json!({ "password": "long enough" }));
    assert_eq!((token.status, password.status), (202, 202));
    let bearer = Client::bearer(&paraf.url, token.json()["secret"].as_str().unwrap());
    let statuses =
        || [&bearer, &Client::basic(&paraf.url, "head", "long enough")].map(|it| it.get("/api/v1/me").status);
    assert_eq!(statuses(), [401, 401]);
    let shown = json!([all(&bob, PROPOSALS), all(&bob, "/api/v1/directory/audit")]).to_string();
    assert!(shown.contains("password/head") && !shown.contains("argon2") && !shown.contains("digest"), "{shown}");
    for reply in [token, password] {
        answer(&bob, &reply.json(), "confirm").ok();
    }
    assert_eq!(statuses(), [200, 200]);
    assert_eq!(ann.put("/api/v1/users/ann/password", json!({ "password": "her own one" })).status, 204);
}
