//! Holds, erasure and the refusals of an export, on the wire.

use super::*;

paraf_testkit::on_both_databases!(a_document_is_held_and_then_erased);

fn a_document_is_held_and_then_erased(database: Database) {
    let paraf = company(database);
    let users = json!([{ "id": "counsel", "name": "Counsel", "roles": [{ "role": "auditor" }] }]);
    merge(&paraf.admin, json!({ "users": users })).ok();
    let (buyer, counsel, why) = (paraf.user("buyer"), paraf.user("counsel"), json!({ "reason": "ticket 7" }));
    let request = buyer.post("/api/v1/requests", order("PO-1", "5")).ok();
    let erase = || paraf.admin.post(&at("requests", &request, "/erase"), &why);
    refused(erase(), 409, "STILL_IN_USE");
    buyer.post(&at("requests", &request, "/cancel"), json!({ "reason": "private" })).ok();

    let hold = counsel.post(&at("requests", &request, "/holds"), &why).ok();
    assert_eq!(counsel.get(&at("requests", &request, "/holds")).ok(), json!({ "items": [hold] }));
    refused(erase(), 409, "LEGAL_HOLD");
    refused(counsel.post(&at("holds", &hold, "/lift"), json!({})), 422, "REASON_REQUIRED");
    counsel.post(&at("holds", &hold, "/lift"), &why).ok();
    assert_eq!(erase().status, 204);
    assert_has(&buyer.get(&at("requests", &request, "")).ok(), json!({ "document": null, "erased": true }));
    let trail = buyer.get(&at("requests", &request, "/audit")).text;
    assert!(trail.contains(r#""commentErased":true"#) && trail.contains("document.erased"), "{trail}");
    assert!(!trail.contains("private") && !trail.contains("hold"), "{trail}");
    refused(buyer.post("/api/v1/requests", order("PO-1", "5")), 410, "ERASED");

    let hold = counsel.post("/api/v1/users/counsel/holds", &why).ok();
    assert_has(&counsel.get("/api/v1/users/counsel/holds").ok(), json!({ "items": [{ "user": "counsel" }] }));
    refused(paraf.admin.post("/api/v1/users/counsel/erase", &why), 409, "LEGAL_HOLD");
    counsel.post(&at("holds", &hold, "/lift"), &why).ok();
    paraf.admin.post("/api/v1/users/counsel/erase", &why).ok();
    assert!(!paraf.admin.get("/api/v1/directory").text.contains("Counsel"));

    refused(counsel.get("/api/v1/audit/export?documentId=PO-1&unit=CC-100"), 400, "INVALID_REQUEST");
    refused(buyer.get("/api/v1/audit/export?documentId=PO-1"), 403, "NOT_PERMITTED");
    refused(counsel.get("/api/v1/audit/export?documentId=PO-1"), 503, "NOT_SEALED");
}
