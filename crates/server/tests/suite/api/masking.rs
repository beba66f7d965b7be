//! Who sees a document's sensitive fields.

use super::lists::{CONTRACT, approve, contract, office, submit};
use super::*;

paraf_testkit::on_both_databases!(
    each_reader_sees_the_fields_that_they_need,
    differences_and_service_results_are_masked,
    a_failing_rule_quotes_nothing_sensitive,
    what_cannot_be_kept_out_of_events_is_refused_at_publication,
);

fn secrets() -> Value {
    json!({ "people": [{ "name": "a", "salary": 7001 }, { "name": "b" }], "bank": { "iban": "NL91" } })
}

/// Each row has a user, and which of the passport, the salary and the bank they see.
#[track_caller]
fn check(paraf: &Paraf, request: &Value, rows: &[(&str, [bool; 3])]) {
    for &(user, [passport, salary, bank]) in rows {
        let shown = |seen, value| if seen { value } else { json!("***") };
        let document = &paraf.user(user).get(&at("requests", request, "")).ok()["document"];
        let expected = json!([
            shown(passport, json!({ "length": 9 })),
            [{ "name": "a", "salary": shown(salary, json!(7001)) }, { "name": "b" }],
            shown(bank, json!({ "iban": "NL91" })),
        ]);
        assert_eq!(json!([document["passport"], document["people"], document["bank"]]), expected, "{user}");
    }
}

fn each_reader_sees_the_fields_that_they_need(database: Database) {
    let paraf = office(database);
    let (buyer, whole, none, salary) = (paraf.user("buyer"), [true; 3], [false; 3], [false, true, false]);
    let request = submit(&buyer, "A", secrets());
    let readers = [("buyer", whole), ("auditor", whole), ("supervisor", none), ("operator-1", none), ("admin", none)];
    check(&paraf, &request, &readers);
    let request = approve(&paraf.user("supervisor"), &request).ok();
    check(&paraf, &request, &[("finance-1", salary), ("finance-2", salary), ("supervisor", none)]);
    approve(&paraf.user("finance-1"), &request).ok();
    check(&paraf, &request, &[("finance-1", salary)]);
    for (scope, seen) in [("NL01", none), ("ID01", salary)] {
        let supervisor = json!({ "id": "supervisor", "roles": [{ "role": "legal", "scope": scope }] });
        merge(&paraf.admin, json!({ "users": [supervisor] })).ok();
        check(&paraf, &request, &[("supervisor", seen)]);
    }

    let mut revised = contract("A", secrets());
    (revised["revision"], revised["document"]["checked"]) = (2.into(), true.into());
    let revised = paraf.user("clerk").post("/api/v1/requests", revised).ok();
    check(
        &paraf,
        &revised,
        &[("clerk", whole), ("buyer", whole), ("worker-1", [false, false, true]), ("finance-1", none)],
    );
    check(&paraf, &request, &[("clerk", none)]);
    assert!(!buyer.get(&at("requests", &request, "/audit")).text.contains("NL91"));
}

fn differences_and_service_results_are_masked(database: Database) {
    let paraf = office(database);
    let [buyer, operator, worker] = ["buyer", "operator-1", "worker-1"].map(|id| paraf.user(id));
    submit(&buyer, "A", json!({ "checked": true, "bank": "NL91" }));
    let mut revised = contract("A", json!({ "checked": true, "bank": "DE89", "passport": "P-1", "total": 101 }));
    revised["revision"] = 2.into();
    let request = buyer.post("/api/v1/requests", revised).ok();
    for (reader, expected) in [(&operator, json!(["/total"])), (&worker, json!(["/bank", "/total"]))] {
        let changes = reader.get(&at("requests", &request, "/changes")).ok();
        assert_eq!(column(changes["fields"].as_array().unwrap(), "/path"), expected);
    }
    let answer = json!({ "event": "APPROVE", "result": { "bank": "DE89", "known": true } });
    worker.post(&step(&request, "/callback"), answer).ok();
    for (reader, bank) in [(&operator, "***"), (&buyer, "DE89")] {
        assert_eq!(reader.get(&step(&request, "/result")).ok()["result"], json!({ "bank": bank, "known": true }));
    }
}

fn a_failing_rule_quotes_nothing_sensitive(database: Database) {
    let paraf = office(database);
    let request = submit(&paraf.user("buyer"), "A", json!({ "passport": { "length": "X-SECRET" } }));
    let request = approve(&paraf.user("supervisor"), &request).ok();
    let message =
        "HOLDER failed: a value is missing or unfit; no more is said, as the rule reads the sensitive `passport`";
    assert_eq!(request["blocked"], json!({ "code": "RULE_FAILED", "message": message }));
    assert!(!paraf.admin.get(&at("requests", &request, "/audit")).text.contains("SECRET"));
}

fn what_cannot_be_kept_out_of_events_is_refused_at_publication(database: Database) {
    let paraf = company(database);
    for (written, instead, fault) in [
        ("- passport", "- total", "see its amount, so `total` cannot be sensitive"),
        ("- passport", "- costCenter", "see its unit, so `costCenter` cannot be sensitive"),
        ("summary: title", "summary: bank.holder", "see its summary, so `bank` cannot be sensitive"),
        (
            "manager(requester)",
            "user(document.bank.owner)",
            "`candidateRule` gives, so it cannot read the sensitive `bank`",
        ),
        ("key: FINANCE", "key: FINANCE\n    forEach: document.bank.codes", "`forEach` gives, so it cannot read"),
        ("steps: [FINANCE]", "steps: [FINANSE]", "unknown step `FINANSE`; did you mean `FINANCE`?"),
        ("roles: [legal]", "role: legal", "unknown key `role`"),
    ] {
        let reply = deploy(&paraf.admin, "contract.yaml", &CONTRACT.replace(written, instead));
        assert!(reply.status >= 400 && reply.text.contains(fault), "{instead}: {}", reply.text);
    }
}
