//! Cases on the wire: actions, files, links, search and erasure.

use std::time::Duration;

use super::*;

paraf_testkit::on_both_databases!(
    a_case_is_worked_on_and_erased,
    processes_and_requests_start_from_a_case,
    cases_are_found,
    a_leavers_tasks_in_cases_are_reassigned,
    an_auditor_reads_no_case_of_a_revision_in_another_unit,
    what_is_written_in_the_engines_case_stays_out_of_the_requests_trail,
);

fn office(database: Database) -> (Paraf, [Client; 3]) {
    let paraf = company(database);
    let kind = json!({
        "id": "MISMATCH", "openers": [{ "user": "agent" }], "owner": "buyer", "dueAfter": "P1DT2H",
        "escalate": [{ "overdueBy": "PT1H", "to": { "role": "legal" } }],
    });
    merge(&paraf.admin, json!({ "caseTypes": [kind] })).ok();
    assert_has(&paraf.admin.get("/api/v1/directory").ok(), json!({ "caseTypes": [kind] }));
    let clients = ["agent", "buyer", "operator-1"].map(|id| paraf.user(id));
    (paraf, clients)
}

fn mismatch(title: &str) -> Value {
    json!({ "type": "MISMATCH", "key": title, "title": title })
}

fn a_case_is_worked_on_and_erased(database: Database) {
    let (paraf, [agent, buyer, _]) = office(database);
    let (opened, again) =
        (agent.post("/api/v1/cases", mismatch("Too dear")), agent.post("/api/v1/cases", mismatch("Too dear")));
    assert_eq!((opened.status, again.status, opened.json()), (201, 200, again.json()));
    let (case, clerk) = (opened.json(), paraf.user("clerk"));
    let act = |action: &str, body: Value| buyer.post(&at("cases", &case, &format!("/{action}")), body).ok();
    act("start", json!({}));
    let file = act("attach", json!({ "file": { "name": "note", "content": "YWJj" } }))["files"][0].clone();
    let download = at("cases", &case, &format!("/files/{}", file["sha256"].as_str().unwrap()));
    refused(clerk.get(&download), 404, "NOT_FOUND");
    act("tasks", json!({ "title": "Call them", "assignee": "clerk" }));
    assert_eq!(clerk.get(&download).text, "abc");
    let inbox = all(&clerk, "/api/v1/tasks");
    assert_has(&inbox[0], json!({ "name": "Call them", "case": case["id"], "summary": "Too dear", "instance": null }));
    assert_eq!(paraf.admin.get("/engine-rest/task").ok(), json!([]));
    clerk.post(&at("tasks", &inbox[0], "/complete"), json!({ "variables": { "note": "they agree" } })).ok();
    assert_has(&act("assign", json!({ "group": null })), json!({ "owner": "buyer", "group": null }));

    let erase = || paraf.admin.post(&at("cases", &case, "/erase"), json!({ "reason": "asked" }));
    refused(erase(), 409, "STILL_IN_USE");
    act("resolve", json!({ "resolution": "credited" }));
    let events = || column(&all(&agent, &at("cases", &case, "/audit")), "/events/0");
    let completed = json!({ "type": "case.task_completed", "comment": r#"{"note":"they agree"}"# });
    assert_has(&events()[4], completed);
    let hold = paraf.admin.post(&at("cases", &case, "/holds"), json!({ "reason": "dispute" })).ok();
    assert!(refused(erase(), 409, "LEGAL_HOLD")["detail"].as_str().unwrap().contains("on the case"));
    paraf.admin.post(&at("holds", &hold, "/lift"), json!({ "reason": "settled" })).ok();
    erase().ok();
    let left =
        json!({ "status": "resolved", "title": null, "resolution": null, "files": [], "tasks": [{ "title": null }] });
    assert_has(&agent.get(&at("cases", &case, "")).ok(), left);
    assert_has(&events()[4], json!({ "commentErased": true }));
    refused(agent.get(&download), 410, "ERASED");
    assert!(all(&agent, "/api/v1/cases?summary=dear").is_empty());
    paraf.verify();
}

fn processes_and_requests_start_from_a_case(database: Database) {
    let (paraf, [agent, buyer, operator]) = office(database);
    deploy(&paraf.admin, "shipping.bpmn", SHIPPING).ok();
    let case = agent.post("/api/v1/cases", mismatch("Too dear")).ok();
    let (mut submission, start) = (order("PO-1", "100"), json!({ "process": "shipping", "case": case["id"] }));
    submission["case"] = case["id"].clone();
    let clerk = paraf.user("clerk");
    refused(clerk.post("/api/v1/requests", &submission), 404, "NOT_FOUND");
    buyer.post(&at("cases", &case, "/tasks"), json!({ "title": "Order anew", "assignee": "clerk" })).ok();
    refused(buyer.post("/api/v1/instances", &start), 403, "NOT_PERMITTED");
    let (request, instance) =
        (clerk.post("/api/v1/requests", &submission).ok(), operator.post("/api/v1/instances", &start).ok());
    let links = json!([
        { "to": { "request": request["id"] }, "started": true },
        { "to": { "process": instance["id"] }, "started": true },
    ]);
    assert_has(&agent.get(&at("cases", &case, "")).ok(), json!({ "links": links }));
    let linked = all(&operator, &format!("/api/v1/cases?linkedTo={}", instance["id"].as_str().unwrap()));
    assert_eq!(column(&linked, "/id"), json!([case["id"]]));

    // A repeat adds no link, so it needs no room for one.
    for id in 2..200 {
        let to = json!({ "document": { "type": "invoice", "id": id.to_string() } });
        agent.post(&at("cases", &case, "/link"), json!({ "to": to })).ok();
    }
    assert_eq!(clerk.post("/api/v1/requests", &submission).ok()["id"], request["id"]);
    submission["documentId"] = "PO-2".into();
    refused(clerk.post("/api/v1/requests", &submission), 413, "TOO_LARGE");
    paraf.verify();
}

fn cases_are_found(database: Database) {
    let (paraf, [agent, buyer, operator]) = office(database);
    let scoped = json!({ "id": "operator-nl", "roles": [{ "role": "operator", "scope": "NL01" }] });
    merge(&paraf.admin, json!({ "users": [scoped] })).ok();
    let invoice = json!([{ "document": { "type": "invoice", "id": "7" } }]);
    let cases = [
        json!({ "type": "MISMATCH", "title": "A: Größe", "key": "k", "links": invoice }),
        json!({ "type": "MISMATCH", "title": "B", "unit": "CC-200", "severity": "critical", "owner": "clerk" }),
        json!({ "type": "MISMATCH", "title": "C", "priority": "urgent", "dueAt": "2040-01-01T00:00:00Z" }),
    ];
    let cases = cases.map(|case| agent.post("/api/v1/cases", case).ok());
    buyer.post(&at("cases", &cases[2], "/start"), json!({})).ok();
    paraf.advance(Duration::from_hours(27));
    for (user, query, expected) in [
        ("operator-1", "", "CBA"),
        ("operator-1", "mine=true", ""),
        ("operator-nl", "", "B"),
        ("buyer", "", "CA"),
        ("buyer", "open=true", "CA"),
        ("legal", "", "A"),
        ("outsider", "open=true", ""),
        ("operator-1", "status=in_progress", "C"),
        ("operator-1", "severity=high", "B"),
        ("operator-1", "priority=urgent", "C"),
        ("operator-1", "owner=clerk", "B"),
        ("operator-1", "unit=NL01", "B"),
        ("operator-1", "escalated=true", "A"),
        ("operator-1", "overdue=false&type=MISMATCH&priority=urgent", "C"),
        ("operator-1", "key=k", "A"),
        ("clerk", "key=k", ""),
        ("operator-1", "summary=GR%C3%96", "A"),
        ("operator-1", "documentType=invoice&documentId=7", "A"),
        ("operator-1", "documentType=invoice&documentId=8", ""),
        ("operator-1", "open=false", ""),
    ] {
        let found = all(&paraf.user(user), &format!("/api/v1/cases?{query}"));
        let found: String = found.iter().map(|case| &case["title"].as_str().unwrap()[..1]).collect();
        assert_eq!(found, expected, "{user} {query}");
    }
    refused(operator.get("/api/v1/cases?status=done"), 400, "INVALID_REQUEST");
    let too_many = json!({ "type": "MISMATCH", "title": "D", "links": vec![&invoice[0]; 201] });
    refused(agent.post("/api/v1/cases", too_many), 413, "TOO_LARGE");
    let unknown_owner = json!({ "caseTypes": [{ "id": "OTHER", "owner": "nobody" }] });
    refused(merge(&paraf.admin, unknown_owner), 422, "INVALID_DIRECTORY");
}

fn what_is_written_in_the_engines_case_stays_out_of_the_requests_trail(database: Database) {
    let (paraf, [_, buyer, operator]) = office(database);
    merge(&paraf.admin, json!({ "users": [{ "id": "supervisor", "active": false }] })).ok();
    let request = buyer.post("/api/v1/requests", order("PO-1", "100")).ok();
    let case = &request["cases"][0];
    operator.post(&at("cases", case, "/comment"), json!({ "comment": "looks like fraud" })).ok();
    refused(buyer.get(&at("cases", case, "/audit")), 404, "NOT_FOUND");
    for (reader, sees) in [(&buyer, false), (&operator, true)] {
        assert_eq!(reader.get(&at("requests", &request, "/audit")).text.contains("fraud"), sees);
    }
    let events = column(&all(&operator, &at("cases", case, "/audit")), "/events");
    assert_has(&events, json!([[{ "type": "case.opened" }], [{ "type": "case.commented" }]]));
    paraf.verify();
}

fn a_leavers_tasks_in_cases_are_reassigned(database: Database) {
    let (paraf, [agent, buyer, operator]) = office(database);
    let case = agent.post("/api/v1/cases", mismatch("Too dear")).ok();
    let case = buyer.post(&at("cases", &case, "/tasks"), json!({ "title": "Call them", "assignee": "clerk" })).ok();
    let reassign = |to: &str| operator.post("/api/v1/users/clerk/reassign", json!({ "to": to, "reason": "left" }));
    refused(reassign("operator-1"), 403, "NOT_PERMITTED");
    assert_eq!(reassign("legal").ok(), json!({ "reassigned": [case["tasks"][0]["id"]], "refused": [] }));
    assert_eq!(column(&all(&paraf.user("legal"), "/api/v1/tasks"), "/name"), json!(["Call them"]));
    paraf.verify();
}

fn an_auditor_reads_no_case_of_a_revision_in_another_unit(database: Database) {
    let (paraf, [_, buyer, operator]) = office(database);
    let auditor = |id: &str, scope: &str| json!({ "id": id, "roles": [{ "role": "auditor", "scope": scope }] });
    let users =
        [auditor("of-100", "CC-100"), auditor("of-300", "CC-300"), json!({ "id": "supervisor", "active": false })];
    merge(&paraf.admin, json!({ "users": users })).ok();
    let (first, mut moved) = (buyer.post("/api/v1/requests", order("PO-1", "100")).ok(), order("PO-1", "100"));
    (moved["revision"], moved["document"]["costCenter"]) = (2.into(), "CC-300".into());
    let second = buyer.post("/api/v1/requests", moved).ok();
    operator.post(&at("cases", &second["cases"][0], "/comment"), json!({ "comment": "looks like fraud" })).ok();
    for (reader, request, sees) in [("of-100", &first, false), ("of-300", &second, true)] {
        let trail = paraf.user(reader).get(&at("requests", request, "/audit")).ok();
        assert_eq!(trail.to_string().contains("fraud"), sees, "{reader}");
    }
}
