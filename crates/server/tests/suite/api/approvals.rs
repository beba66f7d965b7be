//! Purchase orders from submission to their audit trails.

use std::time::Duration;

use super::*;
use crate::harness::START;

paraf_testkit::on_both_databases!(
    an_order_is_approved_and_leaves_evidence,
    money_is_exact,
    orders_are_returned_rejected_and_cancelled,
    lists_are_filtered_and_paged,
    evidence_names_the_credential,
    an_auditor_of_one_unit_sees_only_its_revisions,
);

fn an_order_is_approved_and_leaves_evidence(database: Database) {
    let paraf = company(database);
    let [buyer, supervisor, owner, finance, junior, outsider] =
        ["buyer", "supervisor", "budget-owner", "finance-1", "finance-junior", "outsider"].map(|id| paraf.user(id));
    let first = json!({ "revision": 1 });

    let submitted = buyer.post("/api/v1/requests", order("PO-1", "75000000"));
    assert_eq!(submitted.status, 201, "{}", submitted.text);
    let request = submitted.json();
    let expected = json!({
        "state": "pending", "documentType": "purchase_order", "documentId": "PO-1", "revision": 1,
        "amount": "75000000 IDR", "unit": "CC-100", "requester": "buyer", "submittedAt": START, "blocked": null,
        "route": ["SUPERVISOR", "BUDGET", "FINANCE"],
        "steps": [{ "key": "SUPERVISOR", "open": true, "seats": [{ "candidates": [{ "user": "supervisor" }], "decisions": [] }] }],
    });
    assert_has(&request, expected);
    let again = buyer.post("/api/v1/requests", order("PO-1", "75000000"));
    assert_eq!((again.status, again.json()), (200, request.clone()));
    refused(buyer.post("/api/v1/requests", order("PO-1", "1")), 409, "REVISION_CONFLICT");

    for path in [at("requests", &request, ""), at("requests", &request, "/audit"), step(&request, "")] {
        refused(outsider.get(&path), 404, "NOT_FOUND");
    }
    let summary = json!({ "id": request["id"], "documentId": "PO-1", "revision": 1, "amount": "75000000 IDR" });
    let task = json!({ "id": request["steps"][0]["task"], "step": "SUPERVISOR", "request": summary, "instance": null });
    assert_has(&supervisor.get("/api/v1/tasks").ok(), json!({ "items": [task], "next": null }));
    refused(supervisor.post(&step(&request, "/complete"), json!({})), 409, "GOVERNED");
    refused(supervisor.get(&step(&request, "/variables")), 409, "GOVERNED");
    refused(supervisor.post(&step(&request, "/approve"), json!({ "revision": 2 })), 409, "STALE_REVISION");
    let request = supervisor.post(&step(&request, "/approve"), &first).ok();
    let request = owner.post(&step(&request, "/approve"), &first).ok();

    let detail = buyer.get(&at("requests", &request, "")).ok();
    let task = request["steps"][2]["task"].as_str().unwrap();
    assert_eq!(detail["deciders"], json!({ task: { "count": 2, "users": ["finance-1", "finance-2"] } }));
    refused(junior.post(&step(&request, "/approve"), &first), 403, "OVER_AUTHORITY_LIMIT");
    let colleague = paraf.user("finance-2");
    colleague.post(&step(&request, "/claim"), json!({})).ok();
    assert_eq!(finance.get(&step(&request, "")).ok()["claimedBy"], "finance-2");
    refused(finance.post(&step(&request, "/claim"), json!({})), 409, "TASK_CLAIMED");
    colleague.send("POST", &step(&request, "/release"), "", b"").ok();
    let decision = json!({ "revision": 1, "reason": "within \"budget\"", "reasonCode": "OK" });
    let request = finance.post(&step(&request, "/approve"), decision).ok();
    assert_eq!(request["state"], "approved");
    assert_has(
        &request["steps"][2],
        json!({ "open": false, "outcome": "APPROVE", "seats": [{ "decisions": [{ "by": "finance-1" }] }] }),
    );

    let trail = all(&buyer, &at("requests", &request, "/audit"));
    assert_eq!(column(&trail, "/seq"), json!([1, 2, 3, 4, 5, 6, 7, 8]));
    let settled = json!({ "type": "task.settled", "outcome": "APPROVE" });
    let expected = json!([
        { "actor": "buyer", "at": START, "events": [{ "type": "request.submitted" }, { "type": "task.opened" }] },
        { "actor": "supervisor", "events": [{ "type": "decision.refused", "reasons": [{ "code": "STALE_REVISION" }] }] },
        { "actor": "supervisor", "events": [{ "type": "decision.recorded" }, settled, { "type": "task.opened" }] },
        { "actor": "budget-owner", "events": [{ "type": "decision.recorded" }, settled, { "type": "task.opened" }] },
        { "actor": "finance-junior", "events": [{ "type": "decision.refused" }] },
        { "actor": "finance-2", "events": [{ "type": "task.claimed" }] },
        { "actor": "finance-2", "events": [{ "type": "task.released" }] },
        { "actor": "finance-1", "events": [
            { "type": "decision.recorded", "step": "FINANCE", "comment": "within \"budget\"", "evidence": {
                "authority": { "grant": { "role": "finance", "scope": "ID01", "limit": "500000000 IDR" } },
                "amount": "75000000 IDR", "fingerprint": request["fingerprint"], "revision": 1, "reasonCode": "OK",
            } },
            settled,
            { "type": "request.approved" },
        ] },
    ]);
    assert_has(&trail.into(), expected);
}

fn money_is_exact(database: Database) {
    let paraf = company(database);
    let buyer = paraf.user("buyer");
    for (total, steps) in
        [("10000000", 2), ("10000000.0000000001", 3), ("0.10", 2), ("9007199254740993", 4), ("1250.00", 2)]
    {
        let request = buyer.post("/api/v1/requests", order(total, total)).ok();
        assert_eq!(request["amount"], format!("{total} IDR"));
        assert_eq!(request["route"].as_array().unwrap().len(), steps, "{total}");
        let detail = buyer.get(&at("requests", &request, ""));
        assert!(detail.text.contains(&format!("\"total\":{total},")), "{}", detail.text);
    }
    refused(buyer.post("/api/v1/requests", order("PO-1", "1e400")), 422, "INVALID_DOCUMENT");
}

fn orders_are_returned_rejected_and_cancelled(database: Database) {
    let paraf = company(database);
    let (buyer, supervisor) = (paraf.user("buyer"), paraf.user("supervisor"));
    let submit = |revision: u64| {
        let mut order = order("PO-1", "100");
        order["revision"] = revision.into();
        buyer.post("/api/v1/requests", order).ok()
    };
    for (revision, verdict, state) in [(1, "/request-change", "changes_requested"), (2, "/reject", "rejected")] {
        let path = step(&submit(revision), verdict);
        refused(supervisor.post(&path, json!({ "revision": revision })), 422, "REASON_REQUIRED");
        let decision = json!({ "revision": revision, "reason": "too dear" });
        assert_eq!(supervisor.post(&path, &decision).ok()["state"], state);
        refused(supervisor.post(&path, &decision), 409, "TASK_NOT_OPEN");
    }
    let request = submit(3);
    let (cancel, reason) = (at("requests", &request, "/cancel"), json!({ "reason": "not needed" }));
    refused(supervisor.post(&cancel, &reason), 403, "NOT_PERMITTED");
    refused(buyer.post(&cancel, json!({})), 422, "REASON_REQUIRED");
    assert_eq!(buyer.post(&cancel, &reason).ok()["state"], "cancelled");
    refused(buyer.post(&cancel, &reason), 409, "ILLEGAL_TRANSITION");
    let last = all(&buyer, &at("requests", &request, "/audit")).pop().unwrap();
    assert_has(&last["events"], json!([{ "type": "request.cancelled", "comment": "not needed", "sealedComment": {} }]));
}

fn lists_are_filtered_and_paged(database: Database) {
    let paraf = company(database);
    let [buyer, clerk, supervisor, outsider] = ["buyer", "clerk", "supervisor", "outsider"].map(|id| paraf.user(id));
    for (maker, id) in [(&buyer, "A"), (&buyer, "B"), (&clerk, "C"), (&buyer, "D"), (&clerk, "E")] {
        let mut order = order(id, "100");
        order["correlationId"] = format!("erp {id}").into();
        maker.post("/api/v1/requests", order).ok();
    }
    let inbox = all(&supervisor, "/api/v1/tasks");
    assert_eq!(column(&inbox, "/request/documentId"), json!(["A", "B", "C", "D", "E"]));
    supervisor.post(&at("tasks", &inbox[1], "/reject"), json!({ "revision": 1, "reason": "no" })).ok();
    merge(&paraf.admin, json!({ "users": [{ "id": "clerk", "manager": null }] })).ok();
    paraf.advance(Duration::ZERO);

    for (client, query, expected) in [
        (&paraf.admin, "", json!(["E", "D", "C", "B", "A"])),
        (&paraf.admin, "?state=rejected", json!(["B"])),
        (&paraf.admin, "?requester=clerk", json!(["E", "C"])),
        (&paraf.admin, "?documentType=purchase_order&documentId=D", json!(["D"])),
        (&paraf.admin, "?documentType=refund", json!([])),
        (&paraf.admin, "?correlationId=erp%20C", json!(["C"])),
        (&paraf.admin, "?blocked=true", json!(["E", "C"])),
        (&paraf.admin, "?blocked=false&state=pending", json!(["D", "A"])),
        (&buyer, "", json!(["D", "B", "A"])),
        (&outsider, "", json!([])),
    ] {
        assert_eq!(column(&all(client, &format!("/api/v1/requests{query}")), "/documentId"), expected, "{query}");
    }
}

fn evidence_names_the_credential(database: Database) {
    let paraf = company(database);
    let (buyer, first) = (paraf.user("buyer"), json!({ "revision": 1 }));
    paraf.admin.put("/api/v1/users/supervisor/password", json!({ "password": "long enough" })).ok();
    let token = paraf.admin.post("/api/v1/users/budget-owner/tokens", json!({ "label": "phone" })).ok();
    let request = buyer.post("/api/v1/requests", order("PO-1", "100")).ok();
    let request = Client::basic(&paraf.url, "supervisor", "long enough").post(&step(&request, "/approve"), &first).ok();
    Client::bearer(&paraf.url, token["secret"].as_str().unwrap()).post(&step(&request, "/approve"), &first).ok();
    let trail = all(&buyer, &at("requests", &request, "/audit"));
    let expected = json!(["password", format!("token:{}", token["id"].as_str().unwrap())]);
    assert_eq!(column(&trail[1..], "/events/0/evidence/credential"), expected);
}

fn an_auditor_of_one_unit_sees_only_its_revisions(database: Database) {
    let paraf = company(database);
    merge(&paraf.admin, json!({ "users": [{ "id": "outsider", "roles": [{ "role": "auditor", "scope": "NL01" }] }] }))
        .ok();
    let buyer = paraf.user("buyer");
    let request = buyer.post("/api/v1/requests", order("PO-1", "100")).ok();
    let decision = json!({ "revision": 1, "reason": "not our cost" });
    paraf.user("supervisor").post(&step(&request, "/request-change"), decision).ok();
    let mut moved = order("PO-1", "200");
    (moved["revision"], moved["document"]["costCenter"]) = (2.into(), "CC-200".into());
    let path = at("requests", &buyer.post("/api/v1/requests", moved).ok(), "/audit");

    let whole = all(&buyer, &path);
    assert_eq!(column(&whole, "/actor"), json!(["buyer", "supervisor", "buyer"]));
    let hidden = json!({ "actor": null, "events": [] });
    assert_has(&all(&paraf.user("outsider"), &path).into(), json!([hidden, hidden, whole[2]]));
}
