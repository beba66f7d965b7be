//! Operators' corrections.

use super::*;

paraf_testkit::on_both_databases!(a_leavers_tasks_move_where_they_may, two_operators_reopen_a_step);

fn with_operators(database: Database) -> (Paraf, [Client; 2]) {
    let paraf = company(database);
    let users = ["first", "second"].map(|id| json!({ "id": id, "roles": [{ "role": "operator" }] }));
    merge(&paraf.admin, json!({ "users": users })).ok();
    let operators = ["first", "second"].map(|id| paraf.user(id));
    (paraf, operators)
}

fn a_leavers_tasks_move_where_they_may(database: Database) {
    let (paraf, [operator, _]) = with_operators(database);
    let [by_buyer, by_clerk] =
        ["buyer", "clerk"].map(|id| paraf.user(id).post("/api/v1/requests", order(id, "100")).ok());
    let (path, to_clerk) = ("/api/v1/users/supervisor/reassign", json!({ "to": "clerk", "reason": "has left" }));
    refused(paraf.admin.post(path, &to_clerk), 403, "NOT_PERMITTED");
    refused(operator.post(path, json!({ "to": "clerk" })), 422, "REASON_REQUIRED");
    refused(operator.post(path, json!({ "to": "first", "reason": "mine" })), 403, "NOT_PERMITTED");
    let refusal = json!({ "task": by_clerk["steps"][0]["task"], "problem": { "code": "MAKER_CANNOT_APPROVE" } });
    assert_has(
        &operator.post(path, &to_clerk).ok(),
        json!({ "reassigned": [by_buyer["steps"][0]["task"]], "refused": [refusal] }),
    );
    operator.post(&step(&by_clerk, "/reassign"), json!({ "to": "head", "reason": "has left" })).ok();
    for (user, documents) in [("clerk", json!(["buyer"])), ("head", json!(["clerk"])), ("supervisor", json!([]))] {
        assert_eq!(column(&all(&paraf.user(user), "/api/v1/tasks"), "/request/documentId"), documents);
    }
}

fn two_operators_reopen_a_step(database: Database) {
    let (paraf, [first, second]) = with_operators(database);
    let request = paraf.user("buyer").post("/api/v1/requests", order("PO-1", "100")).ok();
    paraf.user("supervisor").post(&step(&request, "/reject"), json!({ "revision": 1, "reason": "no quote" })).ok();
    let evidence = json!({ "file": { "name": "quote", "sha256": "a".repeat(64), "url": "https://erp.example/q" }, "reason": "found" });
    first.post(&at("requests", &request, "/evidence"), evidence).ok();
    assert_has(
        &first.get(&at("requests", &request, "/files")).ok(),
        json!([{ "name": "quote", "stored": false, "evidence": true }]),
    );

    let proposed =
        first.post(&at("requests", &request, "/reopen"), json!({ "step": "SUPERVISOR", "reason": "see quote" })).ok();
    assert_has(&proposed, json!({ "state": "rejected", "correction": { "by": "first", "reopen": "SUPERVISOR" } }));
    let confirm = at("corrections", &proposed["correction"], "/confirm");
    refused(first.post(&confirm, json!({})), 403, "MAKER_CANNOT_APPROVE");
    let steps = json!([{ "void": true, "seats": [{ "decisions": [{ "stands": false }] }] }, { "open": true }]);
    assert_has(
        &second.post(&confirm, json!({})).ok(),
        json!({ "state": "pending", "correction": null, "steps": steps }),
    );
    refused(second.post(&confirm, json!({})), 404, "NOT_FOUND");
}
