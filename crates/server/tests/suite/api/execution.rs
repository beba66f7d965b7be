//! Proposing, fetching, beginning and reporting, the operations queue, and the figures.

use std::thread;
use std::time::Duration;

use super::*;

paraf_testkit::on_both_databases!(
    a_proposal_is_shown_awaited_and_executed,
    a_changed_document_tells_its_requester_what_differs,
    decisions_carry_over_only_with_the_same_proposal,
    a_result_that_was_cut_is_masked_whole,
    an_attempt_keeps_its_report_beside_what_others_found,
    long_polls_end_with_the_server,
    racing_workers_get_one_permit,
    fetches_share_the_work_within_their_units,
    the_queue_says_why_each_waits_and_what_can_be_done,
    figures_count_each_definition_and_step,
    a_decisions_files_are_in_its_evidence,
);

const REFUND: &str = "
code: REFUND
submitters: role('requester')
unattended: allow
expiresAfter: P3D
document:
  { type: refund, unit: entity, amount: amount, currency: currency, approvalRelevant: [amount, currency, entity, iban],
    sensitive: [{ path: iban }] }
nodes: [{ key: REVIEW, guard: document.amount > 50, candidateRule: user('head'), dueInHours: 1 }]
execution: { description: Pays it back., executors: role('executor'), validFor: PT24H }
";

const HOUR: Duration = Duration::from_hours(1);

fn shop(database: Database) -> (Paraf, [Client; 4]) {
    let paraf = company(database);
    deploy(&paraf.admin, "refund.yaml", REFUND).ok();
    let clients = ["agent", "head", "worker-1", "operator-1"].map(|id| paraf.user(id));
    (paraf, clients)
}

fn document(amount: u32) -> Value {
    json!({ "amount": amount, "currency": "EUR", "entity": "NL01", "iban": "NL91" })
}

fn refund(id: &str, amount: u32) -> Value {
    json!({ "definition": "REFUND", "documentId": id, "document": document(amount) })
}

fn begin(worker: &Client, request: &Value, amount: u32) -> Reply {
    worker.post(&at("requests", request, "/begin"), json!({ "document": document(amount) }))
}

fn report(worker: &Client, permit: &Value, report: Value) -> Value {
    worker.post(&format!("/api/v1/attempts/{}/report", permit["attempt"].as_str().unwrap()), report).ok()
}

fn fetch(worker: &Client, max: u32, wait: u32) -> Vec<Value> {
    let fetch = json!({ "definitions": ["REFUND"], "max": max, "waitSeconds": wait });
    worker.post("/api/v1/executions/fetch", fetch).ok()["items"].as_array().unwrap().clone()
}

fn a_proposal_is_shown_awaited_and_executed(database: Database) {
    let (paraf, [agent, head, worker, _]) = shop(database);
    let mut submission = refund("R-1", 240);
    submission["proposal"] = json!({
        "current": { "amount": 0, "iban": "NL00" }, "reason": "damaged", "sources": ["ticket 7"], "consequences": ["a payout"],
    });
    let request = agent.post("/api/v1/requests", &submission).ok();
    submission["proposal"]["reason"] = "late".into();
    refused(agent.post("/api/v1/requests", &submission), 409, "REVISION_CONFLICT");
    let proposal = json!({
        "current": { "iban": "***" }, "reason": "damaged", "sources": ["ticket 7"], "consequences": ["a payout"],
        "changes": [{ "path": "/amount", "before": 0, "after": 240 }],
    });
    let execution = json!({ "effect": "Pays it back.", "by": "workers", "attempts": 0 });
    assert_has(&head.get(&at("requests", &request, "")).ok(), json!({ "proposal": proposal, "execution": execution }));
    refused(worker.get(&at("requests", &request, "")), 404, "NOT_FOUND");
    let outcome = |query: &str| agent.get(&at("requests", &request, &format!("/outcome?{query}")));
    assert_has(&outcome("until=decided&waitSeconds=0").ok(), json!({ "reached": false, "state": "pending" }));
    refused(outcome("waitSeconds=301"), 400, "INVALID_REQUEST");

    thread::scope(|scope| {
        let (finished, offers) =
            (scope.spawn(|| outcome("waitSeconds=300").ok()), scope.spawn(|| fetch(&worker, 5, 300)));
        head.post(&step(&request, "/approve"), json!({ "revision": 1 })).ok();
        assert_has(&offers.join().unwrap().into(), json!([{ "id": request["id"], "document": document(240) }]));
        let keyed = worker.with_header("Idempotency-Key", "first");
        let permit = begin(&keyed, &request, 240).ok();
        assert_has(&permit, json!({ "operationId": request["operationId"], "repeated": false }));
        assert_has(&begin(&keyed, &request, 240).ok(), json!({ "attempt": permit["attempt"], "repeated": true }));
        refused(
            paraf.admin.post(&at("requests", &request, "/erase"), json!({ "reason": "asked" })),
            409,
            "STILL_IN_USE",
        );
        report(&worker, &permit, json!({ "outcome": "done", "result": { "payout": "P-1", "iban": "NL91" } }));
        assert_has(&finished.join().unwrap(), json!({ "reached": true, "state": "executed" }));
    });
    let attempt = json!({ "by": "worker-1", "outcome": "done", "result": { "payout": "P-1", "iban": "***" } });
    assert_has(&head.get(&at("requests", &request, "/attempts")).ok(), json!({ "items": [attempt] }));
    paraf.admin.post(&at("requests", &request, "/erase"), json!({ "reason": "asked" })).ok();
    assert_has(&head.get(&at("requests", &request, "/attempts")).ok(), json!({ "items": [{ "result": null }] }));
    assert_has(&head.get(&at("requests", &request, "")).ok(), json!({ "proposal": null, "state": "executed" }));
    paraf.verify();
}

fn a_changed_document_tells_its_requester_what_differs(database: Database) {
    let (paraf, [agent, _, worker, _]) = shop(database);
    let request = agent.post("/api/v1/requests", refund("R-1", 40)).ok();
    let path = at("requests", &request, "/begin");
    refused(worker.post(&path, json!({})), 400, "INVALID_REQUEST");
    refused(worker.post(&path, json!({ "document": [] })), 422, "INVALID_DOCUMENT");
    let mut now = document(45);
    now["internal"] = "not for the requester".into();
    refused(worker.post(&path, json!({ "document": now })), 409, "FINGERPRINT_CHANGED");
    let differences = json!([{ "path": "/amount", "before": 40, "after": 45 }]);
    assert_has(
        &agent.get(&at("requests", &request, "/outcome")).ok(),
        json!({ "state": "superseded", "execution": { "needsRevision": true }, "differences": differences }),
    );
    let other = agent.post("/api/v1/requests", refund("R-2", 40)).ok();
    let with_a_file = json!({ "document": document(40), "attachments": ["a".repeat(64)] });
    refused(worker.post(&at("requests", &other, "/begin"), with_a_file), 409, "FINGERPRINT_CHANGED");
    paraf.verify();
}

fn decisions_carry_over_only_with_the_same_proposal(database: Database) {
    let (_paraf, [agent, head, ..]) = shop(database);
    let submit = |revision: u32, amount: &str, reason: &str| {
        let mut submission = refund("R-1", 240);
        submission["revision"] = revision.into();
        submission["proposal"] = json!({ "current": { "amount": amount.parse::<Value>().unwrap() }, "reason": reason });
        agent.post("/api/v1/requests", submission)
    };
    head.post(&step(&submit(1, "10.0", "damaged").ok(), "/approve"), json!({ "revision": 1 })).ok();
    assert_eq!(submit(1, "10", "damaged").status, 200);
    assert_eq!(submit(2, "10", "damaged").ok()["state"], "approved");
    assert_eq!(submit(3, "10", "goodwill").ok()["state"], "pending");
}

fn a_result_that_was_cut_is_masked_whole(database: Database) {
    let (paraf, [agent, _, worker, operator]) = shop(database);
    let request = agent.post("/api/v1/requests", refund("R-1", 40)).ok();
    let result = json!({ "iban": "NL91", "receipt": "x".repeat(70_000) });
    report(&worker, &begin(&worker, &request, 40).ok(), json!({ "outcome": "done", "result": result }));
    let seen_by =
        |reader: &Client| reader.get(&at("requests", &request, "/attempts")).ok()["items"][0]["result"].take();
    assert_eq!(seen_by(&operator), "***");
    assert!(seen_by(&agent).as_str().unwrap().contains("NL91"));
    paraf.verify();
}

fn an_attempt_keeps_its_report_beside_what_others_found(database: Database) {
    let (paraf, [agent, _, worker, operator]) = shop(database);
    deploy(&paraf.admin, "refund.yaml", &REFUND.replace("validFor", "status: bank, validFor")).ok();
    let request = agent.post("/api/v1/requests", refund("R-1", 40)).ok();
    let lost = json!({ "outcome": "unknown", "reason": "a 500", "result": { "trace": "boom" } });
    report(&worker, &begin(&worker, &request, 40).ok(), lost);
    let check = |outcome: &str, witness: &str| {
        let attempt = json!({
            "outcome": outcome, "reported": "unknown", "reason": "a 500", "result": { "trace": "boom" },
            "check": { "outcome": outcome, "witness": witness },
        });
        assert_has(&operator.get(&at("requests", &request, "/attempts")).ok(), json!({ "items": [attempt] }));
    };
    paraf.advance(Duration::ZERO);
    check("unknown", "probe");
    operator.post(&at("requests", &request, "/reconcile"), json!({ "outcome": "done", "reason": "seen" })).ok();
    check("done", "operator");
    paraf.verify();
}

fn long_polls_end_with_the_server(database: Database) {
    let (paraf, [agent, _, worker, _]) = shop(database);
    let request = agent.post("/api/v1/requests", refund("R-1", 240)).ok();
    thread::scope(|scope| {
        let outcome = scope.spawn(|| agent.get(&at("requests", &request, "/outcome?waitSeconds=300")).ok());
        let offers = scope.spawn(|| fetch(&worker, 1, 300));
        paraf.end_long_polls();
        assert_has(&outcome.join().unwrap(), json!({ "reached": false, "state": "pending" }));
        assert!(offers.join().unwrap().is_empty());
    });
}

fn racing_workers_get_one_permit(database: Database) {
    let (paraf, [agent, ..]) = shop(database);
    let (request, workers) =
        (agent.post("/api/v1/requests", refund("R-1", 40)).ok(), ["worker-1", "worker-2"].map(|id| paraf.user(id)));
    let mut statuses = thread::scope(|scope| {
        let races: Vec<_> =
            workers.iter().cycle().take(8).map(|it| scope.spawn(|| begin(it, &request, 40).status)).collect();
        races.into_iter().map(|race| race.join().unwrap()).collect::<Vec<_>>()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409, 409, 409]);
}

fn fetches_share_the_work_within_their_units(database: Database) {
    let (paraf, [agent, head, worker, _]) = shop(database);
    let local = json!({ "id": "local", "kind": "service", "roles": [{ "role": "executor", "scope": "ID01" }] });
    merge(&paraf.admin, json!({ "users": [local] })).ok();
    for n in 0..12 {
        let mut submission = refund(&n.to_string(), 40);
        submission["document"]["entity"] = if n == 11 { "ID01" } else { "NL01" }.into();
        agent.post("/api/v1/requests", submission).ok();
    }
    let ids = |offers: &[Value]| column(offers, "/documentId");
    assert_eq!(ids(&fetch(&head, 100, 0)), json!([]));
    assert_eq!(ids(&fetch(&paraf.user("local"), 1, 0)), json!(["11"]));
    let first = fetch(&worker, 2, 0);
    assert_eq!(ids(&first), json!(["0", "1"]));
    assert_eq!(fetch(&worker, 100, 0).len(), 9);
    report(&worker, &begin(&worker, &first[0], 40).ok(), json!({ "outcome": "no-effect" }));
    for (seconds, offered) in [(0, 0), (1, 1), (28, 0), (1, 11)] {
        paraf.advance(Duration::from_secs(seconds));
        assert_eq!(fetch(&worker, 100, 0).len(), offered, "after {seconds} more seconds");
    }
    refused(worker.post("/api/v1/executions/fetch", json!({ "definitions": ["REFUNDS"] })), 404, "NOT_FOUND");
    refused(worker.post("/api/v1/executions/fetch", json!({ "definitions": [] })), 400, "INVALID_REQUEST");
}

fn the_queue_says_why_each_waits_and_what_can_be_done(database: Database) {
    let (paraf, [agent, head, worker, operator]) = shop(database);
    let scoped = json!({ "id": "operator-id", "roles": [{ "role": "operator", "scope": "ID01" }] });
    merge(&paraf.admin, json!({ "users": [scoped], "caseTypes": [{ "id": "OUTCOME_UNKNOWN", "owner": "legal" }] }))
        .ok();
    let approved = [("A", 30), ("B", 9), ("C", 20), ("D", 10)].map(|(id, amount)| {
        paraf.advance(HOUR);
        agent.post("/api/v1/requests", refund(id, amount)).ok()
    });
    agent.post("/api/v1/requests", refund("E", 240)).ok();
    for (index, amount, outcome) in [(1, 9, "unknown"), (0, 30, "refused"), (3, 10, "done")] {
        paraf.advance(HOUR);
        report(&worker, &begin(&worker, &approved[index], amount).ok(), json!({ "outcome": outcome }));
    }
    let between = |item: &Value, field: &str| item[field].as_str().unwrap().to_owned();
    let items = all(&operator, "/api/v1/operations");
    for (query, expected) in [
        ("sort=age".to_owned(), "CBA"),
        ("sort=expiry".to_owned(), "ABC"),
        ("sort=severity".to_owned(), "BAC"),
        ("sort=amount&currency=EUR".to_owned(), "ACB"),
        ("currency=EUR&minAmount=20".to_owned(), "CA"),
        ("severity=high".to_owned(), "B"),
        ("owner=legal".to_owned(), "B"),
        ("stuck=false".to_owned(), "C"),
        ("waitsFor=DOMAIN_REFUSED".to_owned(), "A"),
        ("waitsFor=AWAITING_EXECUTOR&documentId=C".to_owned(), "C"),
        (format!("waitingBefore={}", between(&items[2], "since")), "CB"),
        (format!("expiresBefore={}", between(&items[0], "expiresAt")), "BA"),
    ] {
        let found = all(&operator, &format!("/api/v1/operations?{query}"));
        let found: String = found.iter().map(|item| item["request"]["documentId"].as_str().unwrap()).collect();
        assert_eq!(found, expected, "{query}");
    }
    let actions = |item: &Value| column(item["actions"].as_array().unwrap(), "/action");
    let expected = [json!(["begin", "cancel"]), json!(["reconcile", "case"]), json!(["retry", "cancel", "case"])];
    assert_eq!(Vec::from_iter(items.iter().map(actions)), expected);
    assert_has(&items[2], json!({ "why": "the business system refused the action", "case": { "status": "open" } }));
    assert!(all(&paraf.user("operator-id"), "/api/v1/operations").is_empty());
    refused(head.get("/api/v1/operations"), 403, "NOT_PERMITTED");
    refused(operator.get("/api/v1/operations?sort=amount"), 400, "INVALID_REQUEST");

    let first_action = |item: &Value| format!("/api/v1{}", item["actions"][0]["path"].as_str().unwrap());
    operator.post(&first_action(&items[1]), json!({ "outcome": "no-effect", "reason": "not on the statement" })).ok();
    let waiting = all(&operator, "/api/v1/operations?waitsFor=CORRECTION_WAITING");
    let confirmed = paraf.user("operator-2").post(&first_action(&waiting[0]), json!({})).ok();
    assert_has(&confirmed, json!({ "state": "approved", "execution": { "lastAttempt": { "witness": "operator" } } }));
    operator.post(&first_action(&items[2]), json!({ "reason": "the period is open again" })).ok();
    assert!(all(&operator, "/api/v1/operations?stuck=true").is_empty());
    paraf.advance(24 * HOUR);
    assert!(all(&operator, "/api/v1/operations").is_empty());
    paraf.verify();
}

fn figures_count_each_definition_and_step(database: Database) {
    let (paraf, [agent, head, _, operator]) = shop(database);
    let requests = ["A", "B", "C", "D", "E"].map(|id| agent.post("/api/v1/requests", refund(id, 240)).ok());
    agent.post("/api/v1/requests", refund("F", 40)).ok();
    paraf.advance(HOUR / 2);
    head.post(&step(&requests[0], "/approve"), json!({ "revision": 1 })).ok();
    paraf.advance(HOUR / 2);
    let mut carried = refund("A", 240);
    carried["revision"] = 2.into();
    agent.post("/api/v1/requests", carried).ok();
    head.post(&step(&requests[1], "/reject"), json!({ "revision": 1, "reason": "no" })).ok();
    agent.post(&at("requests", &requests[2], "/cancel"), json!({ "reason": "withdrawn" })).ok();
    paraf.advance(71 * HOUR);
    agent.post("/api/v1/requests", refund("G", 240)).ok();
    paraf.user("buyer").post("/api/v1/requests", order("PO-1", "100")).ok();

    let waits = json!({ "mean": 130950.0, "median": 3600.0, "p90": 259200.0, "longest": 259200.0 });
    let review = json!({
        "step": "REVIEW", "volume": 6, "open": 1, "approved": 1, "rejected": 1, "expired": 2, "other": 1,
        "rejectedShare": 0.2, "expiredShare": 0.4, "waitSeconds": waits,
    });
    let refunds = json!({
        "definition": "REFUND", "volume": 7, "open": 1, "approved": 2, "unattended": 1, "lapsed": 2, "executed": 0,
        "rejectedShare": 0.1667, "expiredShare": 0.3333, "waitSeconds": waits, "steps": [review],
    });
    let orders = json!({ "definition": "PO_APPROVAL", "volume": 1, "rejectedShare": null, "waitSeconds": null });
    assert_has(&operator.get("/api/v1/figures").ok(), json!({ "definitions": [orders, refunds] }));
    let since = requests[0]["expiresAt"].as_str().unwrap();
    let narrowed = operator.get(&format!("/api/v1/figures?definition=REFUND&from={since}")).ok();
    assert_has(&narrowed, json!({ "definitions": [{ "volume": 1 }] }));
    let by_day = json!({ "total": { "volume": 8, "waitSeconds": waits }, "days": [{ "volume": 6 }, { "volume": 2 }] });
    assert_has(&operator.get("/api/v1/figures").ok(), by_day);
    refused(operator.get("/api/v1/figures?zone=Atlantis"), 400, "INVALID_REQUEST");
    refused(agent.get("/api/v1/figures"), 403, "NOT_PERMITTED");
}

fn a_decisions_files_are_in_its_evidence(database: Database) {
    let (paraf, [agent, head, ..]) = shop(database);
    let request = agent.post("/api/v1/requests", refund("R-1", 240)).ok();
    let decision = |content: &str| json!({ "revision": 1, "attachments": [{ "name": "photo", "content": content }] });
    refused(agent.post(&step(&request, "/approve"), decision("bm8=")), 403, "NOT_A_CANDIDATE");
    refused(head.post(&step(&request, "/approve"), decision(&"AAAA".repeat((20 << 20) / 3 + 1))), 413, "TOO_LARGE");
    head.post(&step(&request, "/approve"), decision("YWJj")).ok();
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_has(&agent.get(&at("requests", &request, "/files")).ok(), json!([{ "sha256": sha256, "evidence": true }]));
    assert_eq!(agent.get(&at("requests", &request, &format!("/files/{sha256}"))).text, "abc");
    let decisions = all(&head, "/api/v1/approval-decisions");
    assert_has(&decisions[0]["event"]["evidence"], json!({ "attachments": [{ "sha256": sha256 }] }));
    paraf.verify();
}
