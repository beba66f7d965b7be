//! A write under a key takes effect once.

use super::*;

paraf_testkit::on_both_databases!(a_repeat_gets_the_first_reply, racing_repeats_take_effect_once);

fn keyed(client: &Client, key: &str) -> Client {
    client.with_header("Idempotency-Key", key)
}

#[track_caller]
fn twice(send: impl Fn() -> Reply) -> Value {
    let (first, second) = (send(), send());
    assert_eq!((first.header("idempotency-replayed"), second.header("idempotency-replayed")), (None, Some("true")));
    assert_eq!((first.status, &first.text), (second.status, &second.text));
    first.ok()
}

fn a_repeat_gets_the_first_reply(database: Database) {
    let paraf = company(database);
    let (admin, buyer, supervisor) = (&paraf.admin, paraf.user("buyer"), paraf.user("supervisor"));
    twice(|| deploy(&keyed(admin, "deploy"), "shipping.bpmn", SHIPPING));
    assert_eq!(all(admin, "/api/v1/definitions?key=shipping").len(), 1);
    twice(|| merge(&keyed(admin, "merge"), json!({ "users": [{ "id": "newcomer" }] })));
    let instance = twice(|| keyed(admin, "start").post("/api/v1/instances", json!({ "process": "shipping" })));
    twice(|| keyed(admin, "cancel").post(&at("instances", &instance, "/cancel"), json!({})));

    // Each user has keys of their own.
    let request = twice(|| keyed(&buyer, "k").post("/api/v1/requests", order("PO-1", "100.50")));
    twice(|| keyed(&supervisor, "k").post(&step(&request, "/approve"), json!({ "revision": 1 })));
    refused(keyed(&buyer, "k").post("/api/v1/requests", order("PO-2", "100.50")), 422, "IDEMPOTENCY_KEY_REUSED");
    for _ in 0..2 {
        let late = keyed(&supervisor, "late").post(&step(&request, "/approve"), json!({ "revision": 1 }));
        refused(late, 409, "TASK_NOT_OPEN");
    }
    let trail = all(&buyer, &at("requests", &request, "/audit"));
    assert_eq!(column(&trail, "/events/0/type"), json!(["request.submitted", "decision.recorded", "decision.refused"]));
    refused(keyed(&buyer, &"k".repeat(256)).post("/api/v1/requests", order("PO-3", "1")), 400, "INVALID_REQUEST");
}

fn racing_repeats_take_effect_once(database: Database) {
    let paraf = Paraf::start(database);
    deploy(&paraf.admin, "shipping.bpmn", SHIPPING).ok();
    let client = keyed(&paraf.admin, "start");
    let start = || client.post("/api/v1/instances", json!({ "process": "shipping" })).ok();
    let replies = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(start)).map(|racer| racer.join().unwrap()));
    assert!(replies.iter().all(|reply| *reply == replies[0]), "{replies:?}");
    assert_eq!(all(&paraf.admin, "/api/v1/instances"), replies[..1]);
}
