//! Delegations, absences, and who held what on a date.

use std::time::Duration;

use super::*;

paraf_testkit::on_both_databases!(
    a_delegation_is_given_approved_and_revoked,
    a_faulty_delegation_is_refused_and_so_is_one_too_many,
    the_sweep_comes_due_when_somebody_leaves_or_returns,
    an_auditor_learns_who_held_what_on_a_date,
);

const DELEGATIONS: &str = "/api/v1/delegations";
const DAY: Duration = Duration::from_hours(24);

fn to(user: &str) -> Value {
    json!({ "to": user, "until": "2027-03-05T00:00:00Z" })
}

fn a_delegation_is_given_approved_and_revoked(database: Database) {
    let paraf = company(database);
    let [holder, delegate, head, outsider, operator] =
        ["supervisor", "operator-2", "head", "outsider", "operator-1"].map(|id| paraf.user(id));
    let mut wanted = to("operator-2");
    let bounds =
        json!({ "scope": "ID01", "definitions": ["PO_APPROVAL"], "actions": ["approve"], "limit": "5.00 EUR" });
    wanted.as_object_mut().unwrap().extend(bounds.as_object().unwrap().clone());
    wanted["reason"] = "a course".into();
    let keyed = holder.with_header("Idempotency-Key", "k");
    let given = keyed.post(DELEGATIONS, &wanted).ok();
    assert_has(&given, bounds);
    assert_eq!(keyed.post(DELEGATIONS, &wanted).ok(), given);
    assert_eq!(
        [&holder, &delegate, &head, &operator, &outsider].map(|user| all(user, DELEGATIONS).len()),
        [1, 1, 1, 1, 0]
    );

    let act = |user: &Client, verb| user.post(&at("delegations", &given, verb), json!({}));
    for user in [&holder, &delegate, &paraf.admin] {
        refused(act(user, "/approve"), 403, "NOT_PERMITTED");
    }
    refused(act(&outsider, "/revoke"), 404, "NOT_FOUND");
    assert_eq!(act(&head, "/approve").ok()["approvedBy"], "head");
    assert_eq!(act(&delegate, "/revoke").ok()["revoked"], true);
    refused(act(&operator, "/approve"), 422, "INVALID_DELEGATION");
    assert_eq!(all(&holder, "/api/v1/delegations?ended=false").len(), 0);

    let trail = all(&paraf.admin, "/api/v1/directory/audit");
    let last = &trail[trail.len() - 3..];
    assert_eq!(
        column(last, "/events/0/type"),
        json!(["delegation.given", "delegation.approved", "delegation.revoked"])
    );
    assert_eq!(last[0]["events"][0]["comment"], "a course");
}

fn a_faulty_delegation_is_refused_and_so_is_one_too_many(database: Database) {
    let paraf = company(database);
    let holder = paraf.user("supervisor");
    for (field, value) in [
        ("until", json!(null)),
        ("until", json!("2027-03-01T02:00:00Z")),
        ("from", json!("2027-03-06T00:00:00Z")),
        ("to", json!("supervisor")),
        ("to", json!("nobody")),
        ("to", json!("agent")),
        ("scope", json!("XX")),
        ("definitions", json!(["XX"])),
        ("limit", json!("-1 EUR")),
    ] {
        let mut faulty = to("stand-in");
        faulty[field] = value;
        refused(holder.post(DELEGATIONS, faulty), 422, "INVALID_DELEGATION");
    }
    refused(paraf.user("agent").post(DELEGATIONS, to("stand-in")), 422, "INVALID_DELEGATION");
    for _ in 0..paraf_engine::limits::DELEGATIONS {
        holder.post(DELEGATIONS, to("stand-in")).ok();
    }
    refused(holder.post(DELEGATIONS, to("stand-in")), 413, "TOO_LARGE");
    paraf.advance(365 * DAY);
    holder.post(DELEGATIONS, json!({ "to": "stand-in", "until": "2029-01-01T00:00:00Z" })).ok();
}

fn the_sweep_comes_due_when_somebody_leaves_or_returns(database: Database) {
    let paraf = company(database);
    let user = paraf.user("supervisor");
    let away = |substitute| json!({ "from": "2027-03-02", "until": "2027-03-02", "substitute": substitute });
    for substitute in ["supervisor", "nobody", "agent"] {
        refused(user.put("/api/v1/me/absence", away(substitute)), 422, "INVALID_DIRECTORY");
    }
    user.put("/api/v1/me/absence", away("stand-in")).ok();
    assert_eq!(user.get("/api/v1/me").ok()["absent"], away("stand-in"));
    user.post(DELEGATIONS, json!({ "to": "head", "from": "2027-03-04T00:00:00Z", "until": "2027-03-05T00:00:00Z" }))
        .ok();
    paraf.advance(Duration::ZERO);
    for day in 2..=5 {
        assert_eq!(paraf.jobs_due(), [format!("2027-03-0{day}T00:00:00.000Z")]);
        paraf.advance(DAY);
    }
    assert!(paraf.jobs_due().is_empty());
    user.delete("/api/v1/me/absence").ok();
    assert_eq!(user.get("/api/v1/me").ok()["absent"], Value::Null);
}

fn an_auditor_learns_who_held_what_on_a_date(database: Database) {
    let paraf = company(database);
    let change = |users: Value| merge(&paraf.admin, json!({ "users": users })).ok();
    let held = |client: &Client, query: &str| all(client, &format!("/api/v1/directory/authority?{query}"));
    change(json!([{ "id": "outsider", "roles": [{ "role": "auditor", "scope": "NL01" }] }]));
    paraf.user("finance-1").post(DELEGATIONS, to("stand-in")).ok();
    paraf.advance(DAY);
    let absent = json!({ "from": "2027-02-01", "until": "2027-03-03", "substitute": "clerk" });
    change(json!([
        { "id": "finance-junior", "roles": [{ "role": "finance", "scope": "ID01", "limit": "9 IDR" }] },
        { "id": "finance-2", "absent": absent },
        { "id": "finance-1", "active": false },
    ]));
    paraf.advance(DAY);

    let (first, second) = (crate::harness::START, "2027-03-02T02:00:00.000Z");
    assert_has(
        &held(&paraf.admin, "on=2027-03-02&user=finance-junior").into(),
        json!([
            { "holds": { "grant": { "limit": "50000000 IDR" } }, "from": first, "until": second },
            { "holds": { "grant": { "limit": "9 IDR" } }, "from": second, "until": null },
        ]),
    );
    for (query, users) in [
        ("on=2027-02-28", json!([])),
        ("on=2027-03-01&role=finance&unit=CC-100", json!(["finance-1", "finance-2", "finance-junior", "stand-in"])),
        ("role=finance&unit=CC-100", json!(["finance-2", "finance-junior", "clerk"])),
        ("at=2027-03-04T00:00:00Z&role=finance", json!(["finance-2", "finance-nl", "finance-junior"])),
    ] {
        assert_eq!(column(&held(&paraf.admin, query), "/user"), users, "{query}");
    }
    let scoped = paraf.user("outsider");
    assert_eq!(column(&held(&scoped, "role=finance&unit=CC-200"), "/user"), json!(["finance-nl"]));
    refused(scoped.get("/api/v1/directory/authority?unit=CC-100"), 403, "NOT_PERMITTED");
    refused(paraf.admin.get("/api/v1/directory/authority?user=nobody"), 404, "NOT_FOUND");
}
