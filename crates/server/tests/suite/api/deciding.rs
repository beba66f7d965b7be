//! What approvers and services do besides approving, and what a revision brings with it.

use super::*;

paraf_testkit::on_both_databases!(
    approvers_ask_refer_and_stand_in,
    a_service_finds_its_call_and_its_result_is_kept,
    revisions_are_compared_with_their_attachments,
);

fn approvers_ask_refer_and_stand_in(database: Database) {
    let paraf = company(database);
    let request = paraf.user("buyer").post("/api/v1/requests", order("PO-1", "100")).ok();
    paraf
        .user("budget-owner")
        .post("/api/v1/delegations", json!({ "to": "clerk", "until": "2031-01-01T00:00:00Z" }))
        .ok();
    let steps = [
        ("supervisor", "ask", json!({ "revision": 1, "reason": "what for" }), json!({ "asked": true, "dueAt": null })),
        ("buyer", "answer", json!({ "reason": "chairs" }), json!({ "asked": false })),
        ("supervisor", "escalate", json!({ "revision": 1 }), json!({ "escalated": true })),
        (
            "supervisor",
            "add-signer",
            json!({ "revision": 1, "to": "outsider" }),
            json!({ "seats": [{ "kind": "main" }, { "kind": "signer", "for": "outsider" }] }),
        ),
        ("supervisor", "abstain", json!({ "revision": 1 }), json!({ "key": "SUPERVISOR", "open": true })),
        ("supervisor", "take-back", json!({}), json!({ "key": "SUPERVISOR" })),
        ("supervisor", "approve", json!({ "revision": 1 }), json!({ "seats": [{ "open": false }, { "open": true }] })),
        ("outsider", "approve", json!({ "revision": 1 }), json!({ "key": "BUDGET" })),
        (
            "clerk",
            "send-back",
            json!({ "revision": 1, "to": "SUPERVISOR", "for": "budget-owner", "reason": "again" }),
            json!({ "key": "SUPERVISOR", "seats": [{ "decisions": [] }] }),
        ),
    ];
    steps.into_iter().fold(request, |request, (user, action, body, expected)| {
        // Each but the buyer and the abstainer finds their own seat in their inbox.
        let client = paraf.user(user);
        let path = all(&client, "/api/v1/tasks").first().map_or(step(&request, ""), |task| at("tasks", task, ""));
        let request = client.post(&format!("{path}/{action}"), body).ok();
        assert_has(request["steps"].as_array().unwrap().last().unwrap(), expected);
        request
    });
}

fn a_service_finds_its_call_and_its_result_is_kept(database: Database) {
    let paraf = company(database);
    let nodes =
        "[{ key: CHECK, type: service, topic: t, executors: user('clerk') }, { key: A, candidateRule: user('head') }]";
    deploy(
        &paraf.admin,
        "c.yaml",
        &format!("code: C\nsubmitters: user('buyer')\ndocument: {{ type: c }}\nnodes: {nodes}"),
    )
    .ok();
    let (buyer, service) = (paraf.user("buyer"), paraf.user("clerk"));
    let request = buyer.post("/api/v1/requests", json!({ "definition": "C", "documentId": "1", "document": {} })).ok();
    assert_has(&all(&service, "/api/v1/tasks").into(), json!([{ "id": request["steps"][0]["task"], "formKey": "t" }]));
    let answer = json!({ "event": "APPROVE", "result": { "score": "0.10".parse::<Value>().unwrap() } });
    refused(buyer.post(&step(&request, "/callback"), &answer), 403, "NOT_PERMITTED");
    service.post(&step(&request, "/callback"), &answer).ok();
    assert_eq!(buyer.get(&step(&request, "/result")).ok(), answer);
    refused(paraf.user("outsider").get(&step(&request, "/result")), 404, "NOT_FOUND");
}

fn revisions_are_compared_with_their_attachments(database: Database) {
    let paraf = company(database);
    let buyer = paraf.user("buyer");
    let submit = |revision: u64, total, lines: Value, attachments: Value| {
        let mut order = order("PO-1", total);
        (order["revision"], order["document"]["lines"], order["attachments"]) = (revision.into(), lines, attachments);
        buyer.post("/api/v1/requests", order)
    };
    let quote = json!([{ "name": "quote.html", "mediaType": "text/html", "content": "PGI+" }]);
    let first = submit(1, "100", json!([{ "n": 1 }, { "n": 2 }]), quote).ok();
    refused(buyer.get(&at("requests", &first, "/changes")), 404, "NOT_FOUND");
    for faulty in [json!({ "name": "a" }), json!({ "name": "a", "content": "PGI+", "sha256": "0".repeat(64) })] {
        refused(submit(2, "100", json!([]), json!([faulty])), 400, "INVALID_REQUEST");
    }
    let second = submit(2, "100.00", json!([{ "n": 0 }, { "n": 1 }, { "n": 2 }]), json!([])).ok();
    let changes = buyer.get(&at("requests", &second, "/changes?since=1")).ok();
    assert_eq!(changes["fields"], json!([{ "path": "/lines/0", "after": { "n": 0 } }]));
    assert_has(
        &changes,
        json!({ "sameFingerprint": false, "attachmentsAdded": [], "attachmentsRemoved": [{ "name": "quote.html" }] }),
    );

    let files = buyer.get(&at("requests", &first, "/files")).ok();
    let path = at("requests", &first, &format!("/files/{}", files[0]["sha256"].as_str().unwrap()));
    let file = buyer.get(&path);
    assert_eq!((file.text.as_str(), file.header("content-type")), ("<b>", Some("application/octet-stream")));
    for path in [path, at("requests", &first, "/files"), at("requests", &second, "/changes")] {
        refused(paraf.user("outsider").get(&path), 404, "NOT_FOUND");
    }
}
