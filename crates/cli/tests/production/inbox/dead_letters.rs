//! What cannot be delivered is kept for an operator.

use paraf_testkit::{ADMIN_PASSWORD, Backend, Database, on_both_databases, sql};

use super::*;
use crate::office::{admin, assert_consistent, merge_users, serve, token};
use crate::program::{Folder, assert_says, exits_with};

on_both_databases!(
    dead_letters_are_listed_retried_and_discarded,
    a_message_that_was_refused_for_its_tenant_is_retried_there
);

fn dead_letters_are_listed_retried_and_discarded(database: Database) {
    let server = serve(&database);
    let admin = admin(&server);
    deploy(&admin);
    let [_, twin, _] = ["twin", "twin", "frail"].map(|key| Diary::start(&admin, key).listen(&admin));
    let failing = send(&admin, json!({ "id": "1", "name": "note", "businessKey": "frail" }));
    let ambiguous = send(&admin, note("2", "twin", "classified"));
    let expired = send(&admin, json!({ "id": "3", "name": "unheard", "timeToLiveSeconds": 1 }));

    merge_users(&admin, json!([{ "id": "feed", "roles": [{ "role": "worker" }] }]));
    let refused = send(&Client::bearer(server.url(), &token(&admin, "feed")), note("4", "late", "l"));
    await_outcome(&admin, &refused, "no-receiver");
    merge_users(&admin, json!([{ "id": "feed", "roles": [] }]));
    let late = Diary::start(&admin, "late").listen(&admin);

    let garbage = admin.send("POST", INBOX, "application/json", b"\xff\0");
    let malformed = items(&admin, &format!("{INBOX}?limit=1")).remove(0);
    assert_eq!(garbage.status, 400);
    assert_says(&garbage.text, &[id(&malformed)]);
    let malformed = format!("{INBOX}/{}", id(&malformed));
    assert_eq!(await_outcome(&admin, &malformed, "malformed")["payloadBase64"], "/wA=");
    assert_eq!(admin.post(&format!("{malformed}/retry"), json!({})).json()["code"], "ILLEGAL_TRANSITION");

    for (path, outcome) in
        [(&ambiguous, "ambiguous"), (&expired, "expired"), (&refused, "refused"), (&failing, "failed-repeatedly")]
    {
        assert_eq!(await_outcome(&admin, path, outcome)["state"], "dead");
    }
    assert_eq!(outcomes(&admin, &failing), ["failed", "failed", "failed", "failed", "failed-repeatedly"]);
    let page = admin.get(&format!("{INBOX}?state=dead&limit=3")).ok();
    assert_eq!(items(&admin, &format!("{INBOX}?state=dead&cursor={}", page["next"].as_str().unwrap())).len(), 2);
    assert_says(&server.stderr(), &["dead letter", "message_name", "business_key", "twin"]);
    assert!(!server.stderr().contains("classified"));

    let folder = Folder::with(&[]);
    let paraf = |status, action: &str, path: &str, options: &[&str]| {
        let mut command = folder.paraf(&["inbox", action, path.rsplit('/').next().unwrap(), "--url", server.url()]);
        exits_with(status, command.args(options).env("PARAF_PASSWORD", ADMIN_PASSWORD))
    };
    let retry = ["--instance", &twin.0, "--reason", "the second is meant", "--idempotency-key", "once"];
    paraf(0, "retry", &ambiguous, &retry);
    twin.assert_reads(&admin, "classified");
    paraf(0, "retry", &ambiguous, &retry);
    assert_says(&paraf(1, "retry", &ambiguous, &[]), &["ILLEGAL_TRANSITION"]);
    assert_eq!(outcomes(&admin, &ambiguous), ["ambiguous", "retried", "delivered"]);
    paraf(0, "retry", &refused, &[]);
    late.assert_reads(&admin, "l");
    paraf(0, "discard", &malformed, &[]);
    assert_says(&paraf(0, "show", &malformed, &[]), &["\"discarded\"", "\"payloadBase64\": null"]);

    let logged = admin.get("/engine-rest/history/user-operation?entityType=InboxMessage").ok();
    assert_eq!(logged.as_array().unwrap().len(), 3);
    assert_says(&logged.to_string(), &["Retry", "Discard", "the second is meant"]);
    assert_consistent(&database);
}

#[test]
fn a_faulty_message_of_a_batch_says_why_and_leaves_its_id_free() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let admin = admin(&server);
    for (message, why) in [
        (json!({ "name": "note" }), "needs an id"),
        (json!({ "id": "1" }), "needs a name"),
        (json!({ "id": "1", "name": "a\0b" }), "control characters"),
        (json!({ "id": "1", "name": "note", "busynessKey": "ann" }), "busynessKey"),
        (json!({ "id": "1", "name": "note", "timeToLiveSeconds": 604_801 }), "at most 604800"),
        (json!({ "id": "1", "name": "note", "correlationKeys": { "list": [] } }), "not a simple value"),
        (note("1", "ann", &"a".repeat(1 << 20)), "1 MiB"),
        (json!({ "specversion": "0.3", "id": "1", "source": "/shop", "type": "note" }), "specversion 1.0"),
        (json!(7), "not the JSON"),
        (json!({ "id": "1", "name": "note", "tenant": "a\0b" }), "control characters"),
        (json!({ "id": "1", "name": "note", "tenant": "a".repeat(900_000) }), "the tenant may have at most"),
    ] {
        let receipt = &admin.post(INBOX, json!([message])).ok()["items"][0];
        assert_says(receipt["error"]["message"].as_str().unwrap(), &[why]);
        let kept = await_outcome(&admin, &format!("{INBOX}/{}", id(receipt)), "malformed");
        assert_eq!(kept["tenant"], Value::Null);
        let sent = message.to_string();
        assert_eq!(kept["payload"], sent[..sent.len().min(64 << 10)]);
    }
    assert_eq!(admin.post(INBOX, note("1", "ann", "a")).ok()["items"][0]["duplicate"], false);
    assert_eq!(admin.post(INBOX, json!(vec![note("2", "ann", "a"); 1001])).status, 413);
}

#[test]
fn tenants_and_roles_keep_to_their_own() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let admin = admin(&server);
    deploy(&admin);
    admin.post("/api/v1/tenants", json!({ "id": "acme", "adminPassword": ADMIN_PASSWORD })).ok();
    let acme = Client::basic(server.url(), "acme/admin", ADMIN_PASSWORD);
    let ours = send(&admin, note("1", "ann", "ours"));
    let diary = Diary::start(&acme, "ann").listen(&acme);
    let theirs = send(&acme, note("1", "ann", "theirs"));
    diary.assert_reads(&acme, "theirs");
    await_outcome(&admin, &ours, "no-receiver");
    await_outcome(&acme, &send(&acme, json!({ "id": "2", "name": "open" })), "delivered");

    assert_eq!(
        items(&acme, &format!("{INBOX}?messageId=1")),
        [items(&admin, &format!("{INBOX}?tenant=acme&name=note")).remove(0)]
    );
    let reads = ["", "/attempts"].map(|rest| acme.get(&format!("{ours}{rest}")).status);
    let writes = ["/retry", "/discard"].map(|rest| acme.post(&format!("{ours}{rest}"), json!({})).status);
    assert_eq!([reads, writes], [[404; 2]; 2]);
    assert_eq!(admin.post(&format!("{ours}/retry"), json!({ "instance": diary.0 })).status, 404);

    merge_users(&admin, json!([{ "id": "audrey", "roles": [{ "role": "auditor" }] }]));
    let auditor = Client::bearer(server.url(), &token(&admin, "audrey"));
    assert_eq!([auditor.get(&ours).status, auditor.get(&theirs).status], [200, 404]);
    assert_eq!(auditor.post(&format!("{ours}/discard"), json!({})).status, 403);
    assert_eq!(auditor.post(INBOX, note("3", "ann", "a")).status, 403);
}

fn a_message_that_was_refused_for_its_tenant_is_retried_there(database: Database) {
    let server = serve(&database);
    let admin = admin(&server);
    deploy(&admin);
    admin.post("/api/v1/tenants", json!({ "id": "acme", "adminPassword": ADMIN_PASSWORD })).ok();
    let acme = Client::basic(server.url(), "acme/admin", ADMIN_PASSWORD);
    let [ours, theirs] = [&admin, &acme].map(|client| Diary::start(client, "ann").listen(client));
    merge_users(&admin, json!([{ "id": "feed", "roles": [{ "role": "worker" }, { "role": "operator" }] }]));
    let feed = Client::bearer(server.url(), &token(&admin, "feed"));
    let mut message = note("1", "ann", "theirs");
    message["tenant"] = "acme".into();
    let [first, second] = [(); 2].map(|()| send(&feed, json!([message])));
    assert_eq!(await_outcome(&admin, &first, "refused")["name"], "note");

    let retry = |client: &Client, path| client.post(&format!("{path}/retry"), json!({}));
    assert_eq!(retry(&feed, &first).status, 404);
    retry(&admin, &first).ok();
    await_outcome(&acme, &first, "delivered");
    assert_eq!(retry(&admin, &second).json()["code"], "ALREADY_EXISTS");
    theirs.assert_reads(&acme, "theirs");
    ours.assert_reads(&admin, "");
}

#[test]
fn a_fault_that_stops_all_delivery_is_logged() {
    let database = Database::new(Backend::Postgres);
    let server = serve(&database);
    sql(database.location(), "ALTER TABLE paraf.nudges RENAME TO away");
    eventually("it is logged", || server.stderr().contains("delivering messages fails").then_some(()));
}
