//! What each list holds, for whom, and in which order.

use std::time::Duration;

use super::*;

paraf_testkit::on_both_databases!(
    tasks_and_requests_are_found_by_their_documents,
    queues_follow_claims_deadlines_and_stand_ins,
    stuck_requests_have_cases_and_corrections,
    decisions_are_listed_by_actor,
    a_summary_is_in_no_event_and_is_erased,
);

pub const CONTRACT: &str = include_str!("../../data/contract.yaml");

pub fn office(database: Database) -> Paraf {
    let paraf = company(database);
    deploy(&paraf.admin, "contract.yaml", CONTRACT).ok();
    let users = json!([
        { "id": "auditor", "roles": [{ "role": "auditor" }] },
        { "id": "operator-nl", "roles": [{ "role": "operator", "scope": "NL01" }] },
    ]);
    merge(&paraf.admin, json!({ "users": users })).ok();
    paraf
}

pub fn contract(id: &str, fields: Value) -> Value {
    let mut document = json!({ "total": 100, "currency": "EUR", "costCenter": "CC-100", "checked": false, "passport": { "length": 9 } });
    document.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    json!({ "definition": "CONTRACT", "documentId": id, "correlationId": format!("erp-{id}"), "document": document })
}

pub fn submit(client: &Client, id: &str, fields: Value) -> Value {
    client.post("/api/v1/requests", contract(id, fields)).ok()
}

pub fn approve(client: &Client, request: &Value) -> Reply {
    client.post(&step(request, "/approve"), json!({ "revision": request["revision"] }))
}

/// Each row has a user, a list, and the ids of the documents of its items.
#[track_caller]
fn check(paraf: &Paraf, rows: &[(&str, &str, &str)]) {
    for &(user, list, expected) in rows {
        let items = all(&paraf.user(user), &format!("/api/v1/{list}"));
        let ids = items.iter().map(|item| item.get("request").unwrap_or(item)["documentId"].as_str().unwrap());
        assert_eq!(ids.collect::<String>(), expected, "{list} as {user}");
    }
}

fn tasks_and_requests_are_found_by_their_documents(database: Database) {
    let paraf = office(database);
    let [buyer, clerk] = ["buyer", "clerk"].map(|id| paraf.user(id));
    submit(&buyer, "A", json!({ "total": "9.5", "title": " Ärger\nmit 100% Rabatt", "priority": "high" }));
    submit(&clerk, "B", json!({ "total": "9007199254740993", "costCenter": "CC-200", "title": "Chairs" }));
    submit(&buyer, "C", json!({ "total": "9007199254740992.00" }));
    submit(&buyer, "D", json!({ "total": "10", "currency": "IDR" }));
    submit(&buyer, "E", json!({ "total": "10.00" }));
    submit(&buyer, "F", json!({ "total": "10" }));
    submit(&buyer, "G", json!({ "total": "0.5" }));
    submit(&buyer, "H", json!({ "checked": true, "currency": "USD" }));

    let task = json!({
        "summary": "Ärger mit 100% Rabatt", "units": ["CC-100", "ID01"], "priority": 75, "escalated": false,
        "request": { "documentId": "A", "amount": "9.5 EUR" },
    });
    assert_has(&all(&paraf.user("supervisor"), "/api/v1/tasks")[0], task);
    check(
        &paraf,
        &[
            ("supervisor", "tasks", "ABCDEF"),
            ("supervisor", "tasks?summary=%C3%A4RGER", "A"),
            ("supervisor", "tasks?summary=%25", "A"),
            ("supervisor", "tasks?priority=high", "A"),
            ("supervisor", "tasks?unit=NL01", "B"),
            ("supervisor", "tasks?unit=CC-100&currency=EUR&maxAmount=10.0", "AEF"),
            ("supervisor", "tasks?currency=EUR&minAmount=9007199254740993", "B"),
            ("supervisor", "tasks?documentType=contract&documentId=C", "C"),
            ("supervisor", "tasks?correlationId=erp-D", "D"),
            ("supervisor", "tasks?requester=clerk", "B"),
            ("supervisor", "tasks?topic=bank-check", ""),
            ("worker-1", "tasks?topic=bank-check", "H"),
            ("worker-1", "tasks?topic=other", ""),
            ("auditor", "tasks", ""),
            ("auditor", "tasks?view=all", "ABCDEFH"),
            ("auditor", "tasks?view=all&step=CHECK", "H"),
            ("operator-nl", "tasks?view=all", "B"),
            ("clerk", "tasks?view=all", "B"),
            ("outsider", "tasks?view=all", ""),
            ("outsider", "tasks?view=all&documentId=A", ""),
            ("auditor", "requests?currency=EUR", "BCFEAG"),
            ("auditor", "requests?currency=EUR&minAmount=9.50&maxAmount=9007199254740992", "CFEA"),
            ("buyer", "requests?currency=EUR", "CFEAG"),
            ("buyer", "requests", "HGFEDCA"),
            ("auditor", "requests?unattended=true", "G"),
            ("auditor", "requests?unattended=false&state=approved", ""),
            ("auditor", "requests?summary=chair", "B"),
            ("buyer", "requests?summary=chair", ""),
            ("operator-nl", "requests", "B"),
        ],
    );
    for bad in [
        "tasks?minAmount=5",
        "tasks?group=a&role=b",
        "tasks?view=theirs",
        "requests?currency=EUR&minAmount=1,5",
        "requests?currency=EUR&maxAmount=-1",
        "corrections?cursor=1.2",
    ] {
        refused(buyer.get(&format!("/api/v1/{bad}")), 400, "INVALID_REQUEST");
    }
}

fn queues_follow_claims_deadlines_and_stand_ins(database: Database) {
    let paraf = office(database);
    let [buyer, supervisor, finance] = ["buyer", "supervisor", "finance-1"].map(|id| paraf.user(id));
    let [a, b, ..] = ["A", "B", "C", "D", "E"].map(|id| submit(&buyer, id, json!({})));
    let [a, _] = [a, b].map(|request| approve(&supervisor, &request).ok());
    finance.post(&step(&a, "/claim"), json!({})).ok();
    check(&paraf, &[("auditor", "tasks?view=all&overdue=true", ""), ("auditor", "tasks?view=all&escalated=true", "")]);
    paraf.advance(Duration::from_secs(90 * 60));
    submit(&buyer, "F", json!({}));
    check(
        &paraf,
        &[
            ("finance-1", "tasks", "AB"),
            ("finance-1", "tasks?view=claimed", "A"),
            ("finance-2", "tasks", "B"),
            ("finance-2", "tasks?role=finance", "AB"),
            ("finance-nl", "tasks?role=finance", ""),
            ("operator-1", "tasks?role=finance", "AB"),
            ("operator-nl", "tasks?role=finance", ""),
            ("operator-1", "tasks?group=finance", ""),
            ("operator-1", "tasks?claimedBy=finance-1", "A"),
            ("operator-1", "tasks?view=all&overdue=true", "CDE"),
            ("operator-1", "tasks?view=all&overdue=false", "ABF"),
            ("supervisor", "tasks?overdue=true", "CDE"),
            ("supervisor", "tasks?view=standing-in", ""),
        ],
    );
    paraf.advance(Duration::from_secs(45 * 60));
    delegate(&supervisor, "finance-2");
    check(
        &paraf,
        &[
            ("operator-1", "tasks?view=all&escalated=true", "CDE"),
            ("head", "tasks?escalated=true", "CDE"),
            ("supervisor", "tasks?escalated=false", "F"),
            ("finance-2", "tasks", "BCDEF"),
            ("finance-2", "tasks?view=standing-in", "CDEF"),
        ],
    );
    assert_eq!(all(&paraf.user("finance-2"), "/api/v1/tasks")[1]["standsInFor"], json!(["supervisor"]));
}

fn delegate(holder: &Client, to: &str) {
    holder.post("/api/v1/delegations", json!({ "to": to, "until": "2027-03-20T00:00:00Z" })).ok();
}

fn stuck_requests_have_cases_and_corrections(database: Database) {
    let paraf = office(database);
    merge(&paraf.admin, json!({ "users": [{ "id": "clerk", "manager": null }] })).ok();
    let [a, ..] = ["A", "B", "C"].map(|id| submit(&paraf.user("clerk"), id, json!({})));
    let d = approve(&paraf.user("supervisor"), &submit(&paraf.user("buyer"), "D", json!({}))).ok();
    let operator = paraf.user("operator-1");
    operator.post(&step(&a, "/reassign"), json!({ "to": "head", "reason": "nobody else" })).ok();
    operator.post(&at("requests", &d, "/reopen"), json!({ "step": "SUPERVISOR", "reason": "a slip" })).ok();
    check(
        &paraf,
        &[
            ("operator-2", "requests?blocked=true", "CB"),
            ("operator-2", "requests?blockedBy=NO_ELIGIBLE_APPROVER", "CB"),
            ("operator-2", "requests?blockedBy=RULE_FAILED", ""),
            ("operator-2", "requests?correctionWaiting=true", "D"),
            ("operator-2", "cases", "CBA"),
            ("operator-2", "cases?open=true", "CB"),
            ("operator-2", "cases?open=false&type=NO_ELIGIBLE_APPROVER", "A"),
            ("operator-2", "cases?documentId=B", "B"),
            ("clerk", "cases?documentId=B", ""),
            ("buyer", "cases", ""),
            ("operator-nl", "cases", ""),
            ("auditor", "corrections", "A"),
            ("auditor", "corrections?actor=operator-2", ""),
            ("buyer", "corrections", ""),
        ],
    );
    let auditor = paraf.user("auditor");
    let case = json!({ "step": "SUPERVISOR", "message": "none of the step's candidates passes the checks", "resolvedAt": null });
    assert_has(&all(&auditor, "/api/v1/cases")[0], case);
    let event = json!({ "type": "correction.applied", "by": "operator-1", "comment": "nobody else" });
    assert_has(&all(&auditor, "/api/v1/corrections")[0]["event"], event);
}

fn decisions_are_listed_by_actor(database: Database) {
    let paraf = office(database);
    let [buyer, supervisor] = ["buyer", "supervisor"].map(|id| paraf.user(id));
    let [a, b, c, d] = ["A", "B", "C", "D"].map(|id| submit(&buyer, id, json!({})));
    approve(&supervisor, &b).ok();
    approve(&supervisor, &c).ok();
    paraf.advance(Duration::from_secs(60));
    approve(&supervisor, &a).ok();
    assert_eq!(approve(&buyer, &d).status, 403);
    assert_eq!(approve(&paraf.user("outsider"), &d).status, 403);
    delegate(&supervisor, "stand-in");
    approve(&paraf.user("stand-in"), &d).ok();
    check(
        &paraf,
        &[
            ("supervisor", "approval-decisions", "ACB"),
            ("auditor", "approval-decisions?actor=supervisor&before=2027-03-01T02:01:00Z", "CB"),
            ("auditor", "approval-decisions?actor=supervisor&from=2027-03-01T02:01:00Z", "A"),
            ("auditor", "approval-decisions?actor=supervisor&documentId=C", "C"),
            ("auditor", "approval-decisions?onBehalfOf=supervisor", "D"),
            ("auditor", "approval-decisions?onBehalfOf=supervisor&actor=head", ""),
            ("auditor", "approval-decisions?refused=true", "DD"),
            ("auditor", "approval-decisions?refused=true&actor=buyer", "D"),
            ("auditor", "approval-decisions?refused=false&actor=buyer", ""),
            ("operator-nl", "approval-decisions?actor=supervisor", ""),
            ("outsider", "approval-decisions", ""),
        ],
    );
    let event =
        json!({ "type": "decision.recorded", "verdict": "approve", "evidence": { "onBehalfOf": "supervisor" } });
    assert_has(&all(&paraf.user("stand-in"), "/api/v1/approval-decisions")[0]["event"], event);
}

fn a_summary_is_in_no_event_and_is_erased(database: Database) {
    let paraf = office(database);
    let buyer = paraf.user("buyer");
    let request = submit(&buyer, "A", json!({ "title": "leave for a patient" }));
    buyer.post(&at("requests", &request, "/cancel"), json!({ "reason": "withdrawn" })).ok();
    assert!(!request.to_string().contains("patient"));
    assert!(!buyer.get(&at("requests", &request, "/audit")).text.contains("patient"));
    check(&paraf, &[("auditor", "requests?summary=patient", "A")]);
    paraf.admin.post(&at("requests", &request, "/erase"), json!({ "reason": "asked for" })).ok();
    check(&paraf, &[("auditor", "requests?summary=patient", ""), ("auditor", "requests?documentId=A", "A")]);
}
