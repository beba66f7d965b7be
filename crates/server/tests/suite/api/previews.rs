//! Route previews.

use super::*;

paraf_testkit::on_both_databases!(
    a_preview_explains_the_route_that_a_submission_takes,
    a_preview_shows_no_limits_to_a_submitter,
    a_draft_shows_where_it_would_block,
);

fn preview(client: &Client, total: &str, more: Value) -> Reply {
    let mut sample = json!({ "definition": "PO_APPROVAL", "document": order("", total)["document"] });
    sample.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    client.post("/api/v1/previews", sample)
}

fn a_preview_explains_the_route_that_a_submission_takes(database: Database) {
    let paraf = company(database);
    let trail = paraf.admin.get("/api/v1/directory/audit").text;
    let previewed = preview(&paraf.admin, "75000000", json!({ "requester": "buyer" })).ok();
    let reasons = |code: &str| json!([{ "code": code }]);
    let finance = json!({
        "deciders": [{ "user": "finance-1", "grant": { "limit": "500000000 IDR" } }, { "user": "finance-2" }],
        "refused": [
            { "user": "finance-junior", "reasons": reasons("OVER_AUTHORITY_LIMIT") },
            { "user": "finance-nl", "reasons": reasons("OUT_OF_SCOPE") },
        ],
        "complete": true, "block": null,
    });
    let category = json!([{ "expression": "document.category", "value": "OPEX" }]);
    let steps = json!([
        { "key": "SUPERVISOR", "course": "applies", "seats": [{ "deciders": [{ "user": "supervisor" }] }] },
        { "key": "BUDGET", "course": "applies" },
        { "key": "FINANCE", "course": "applies", "guard": { "holds": true }, "seats": [finance] },
        { "key": "ASSETS", "course": "passedOver", "guard": { "holds": false, "read": category }, "seats": [] },
        { "key": "BOARD", "course": "passedOver" },
    ]);
    assert_has(&previewed, json!({ "status": "published", "amount": "75000000 IDR", "steps": steps }));
    assert_eq!(paraf.admin.get("/api/v1/directory/audit").text, trail);
    assert_eq!(paraf.admin.get("/api/v1/requests").ok()["items"], json!([]));

    let request = paraf.user("buyer").post("/api/v1/requests", order("PO-1", "75000000")).ok();
    assert_eq!(request["route"], json!(["SUPERVISOR", "BUDGET", "FINANCE"]));
    refused(preview(&paraf.admin, "-1", json!({ "requester": "buyer" })), 422, "INVALID_DOCUMENT");
    refused(preview(&paraf.admin, "1", json!({ "requester": "outsider" })), 403, "NOT_PERMITTED");
}

fn a_preview_shows_no_limits_to_a_submitter(database: Database) {
    let paraf = company(database);
    let buyer = paraf.user("buyer");
    let [below, above] = ["50000000", "50000001"].map(|total| preview(&buyer, total, json!({})).ok());
    assert_eq!(below["steps"][0]["seats"][0]["deciders"][0]["user"], "supervisor");
    assert_has(&below["steps"][2]["seats"][0], json!({ "deciders": [], "refused": [], "complete": false }));
    assert_eq!(below["steps"][2]["seats"], above["steps"][2]["seats"]);

    refused(preview(&paraf.user("outsider"), "1", json!({})), 403, "NOT_PERMITTED");
    refused(preview(&buyer, "1", json!({ "requester": "clerk" })), 403, "NOT_PERMITTED");
    refused(
        preview(&buyer, "1", json!({ "definition": null, "version": below["definition"]["id"] })),
        403,
        "NOT_PERMITTED",
    );
}

fn a_draft_shows_where_it_would_block(database: Database) {
    let paraf = company(database);
    let definition = "
code: MEMO
submitters: role('requester')
document: { type: memo, unit: cc }
nodes:
  - key: BOSS
    candidateRule: manager(requester)
    sla: { remindAfter: PT2H, dueAfter: PT8H, escalate: [{ after: P2D, to: user('head') }] }
    transitions: [{ event: REJECT, to: APPEAL }]
  - key: BOTH
    type: parallel
    transitions: [{ event: APPROVE, to: APPROVED }]
    branches:
      - [{ key: OWNERS, forEach: document.units, candidateRule: owner(each) }]
      - [{ key: BOARD, candidateRule: role('director'), quorum: { count: 3 } }]
  - { key: APPEAL, candidateRule: user('head') }";
    let parts = form(&[(&file_part("memo.yaml"), definition), ("name=\"draft\"", "true")]);
    let draft = paraf.admin.send("POST", "/api/v1/deployments", FORM, parts.as_bytes()).ok()["drafts"][0].clone();
    let document = json!({ "cc": "CC-100", "units": ["CC-400", "CC-100"] });
    let sample = json!({ "version": draft, "document": document, "requester": "buyer", "editors": ["director-3"] });
    // The owner of CC-400 is the one who must decide BOSS.
    let twice = json!({
        "each": "CC-400", "block": { "code": "NO_ELIGIBLE_APPROVER" },
        "refused": [{ "user": "supervisor", "reasons": [{ "code": "ALREADY_DECIDED" }] }],
    });
    let board = json!({ "quorum": { "needed": "3", "available": "2" }, "block": { "code": "QUORUM_UNREACHABLE" } });
    let steps = json!([
        {
            "key": "BOSS", "remindAt": "2027-03-01T04:00:00.000Z", "dueAt": "2027-03-01T11:00:00.000Z",
            "escalations": [{ "at": "2027-03-02T11:00:00.000Z", "to": "user('head')" }],
        },
        { "key": "BOTH", "kind": "parallel", "course": "applies" },
        { "key": "OWNERS", "within": "BOTH", "seats": [{ "each": "CC-100", "block": null }, twice] },
        { "key": "BOARD", "seats": [board] },
        { "key": "APPEAL", "course": "detour" },
    ]);
    assert_has(&paraf.admin.post("/api/v1/previews", sample).ok(), json!({ "status": "draft", "steps": steps }));
}
