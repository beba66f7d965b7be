//! Holds the bank's ledger against what the people did and what Paraf has on record.

use serde_json::Value;

use super::bank::{Effect, Ledger};
use super::plan::Twist;
use super::record::{Record, is_at_rest, items, time};

pub fn violations(records: &[Record], ledger: &Ledger) -> Vec<String> {
    let mut found = Vec::new();
    for (number, account) in ledger.accounts.iter().enumerate() {
        let revisions: Vec<_> = records.iter().filter(|record| record.submitted.action.number == number).collect();
        let is_begun = |effect: &Effect| revisions.iter().any(|record| record.began(&effect.attempt));
        let mut broken = failing([
            (account.effects.len() <= 1, "it took effect more than once"),
            (account.effects.iter().all(is_begun), "an effect has no begin on record"),
        ]);
        for record in &revisions {
            let effects: Vec<_> = account.effects.iter().filter(|effect| record.began(&effect.attempt)).collect();
            broken.extend(of_end_state(record, effects.len()));
            broken.extend(effects.iter().flat_map(|effect| of_effect(record, effect)));
            broken.extend(record.all("execution.begun").flat_map(|begun| of_begin(record, begun)));
        }
        let (code, last) = (revisions[0].submitted.action.terms.code(), revisions.last().unwrap().state());
        found.extend(broken.iter().map(|rule| format!("{code} {number}, now {last}: {rule}")));
    }
    found
}

fn of_end_state(record: &Record, effects: usize) -> Vec<&'static str> {
    let state = record.state();
    let is_contradicted = items(&record.request["cases"]).any(|case| case["type"] == "CONFLICTING_REPORT");
    failing([
        (is_at_rest(&record.submitted, &record.request), "it has neither ended nor been handed to a person in a case"),
        (state != "executed" || effects > 0, "it counts as executed, and had no effect"),
        (matches!(state, "executed" | "unknown") || effects == 0, "it took effect, and does not say so"),
        (record.submitted.approved == record.has("request.approved"), "its approval is not as the checker was told"),
        // Nobody lies here, so only a wrong conclusion can be contradicted.
        (!is_contradicted, "a report contradicted what Paraf had concluded"),
    ])
}

fn of_effect(record: &Record, effect: &Effect) -> Vec<&'static str> {
    let approved = record.submitted.action.document(record.submitted.revision);
    let is_denied = |report: &Value| report["outcome"] == "no-effect" || report["outcome"] == "refused";
    failing([
        (effect.document == approved && record.request["document"] == approved, "another document took effect"),
        (effect.at_source == approved, "it took effect after the document had changed at its source"),
        (effect.operation == record.request["operationId"], "it took effect under another operation id"),
        (!record.about(&effect.attempt, "execution.reported").any(is_denied), "an effect is on record as none"),
    ])
}

/// Every attempt is held to this, whether or not it came to take effect.
fn of_begin(record: &Record, begun: &Value) -> Vec<&'static str> {
    let before = || record.events.iter().take_while(|event| *event != begun);
    let find = |kind: &str| before().find(|event| event["type"] == kind);
    let (Some(submission), Some(decision), Some(approval)) =
        (find("request.submitted"), find("decision.recorded"), find("request.approved"))
    else {
        return vec!["it was begun without a decision and an approval"];
    };
    let (action, evidence) = (record.submitted.action, &decision["evidence"]);
    let fingerprint = &submission["submission"]["fingerprint"];
    let valid_until = time(&approval["at"]) + action.terms.valid_for();
    let is_cleared = |earlier: &Value| {
        let clears = |event: &Value| event["attempt"] == earlier["attempt"] && event["outcome"] == "no-effect";
        before().any(clears)
    };
    let endings = ["request.superseded", "request.expired", "request.executed"];
    failing([
        (decision["verdict"] == "approve" && evidence["actor"] == "checker", "the checker did not approve it"),
        (fingerprint.is_string() && evidence["fingerprint"] == *fingerprint, "the decision has another fingerprint"),
        (begun["fingerprint"] == *fingerprint, "it was begun with another fingerprint"),
        (time(&approval["validUntil"]) == valid_until, "its approval does not last as long as is defined"),
        (time(&begun["at"]) < valid_until, "it was begun after its approval had run out"),
        (endings.into_iter().all(|ending| find(ending).is_none()), "it was begun after it had ended"),
        (action.twist != Some(Twist::Vetoed), "it was begun against the guard's veto"),
        (
            before().filter(|event| event["type"] == "execution.begun").all(is_cleared),
            "it was begun again while an earlier attempt was not known to be fruitless",
        ),
    ])
}

fn failing<const N: usize>(rules: [(bool, &'static str); N]) -> Vec<&'static str> {
    rules.into_iter().filter(|(holds, _)| !holds).map(|(_, otherwise)| otherwise).collect()
}
