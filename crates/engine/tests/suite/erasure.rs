//! Erasure and legal holds.

use paraf_engine::approval::{RequestView, Verdict};
use paraf_engine::audit::AuditEvent;
use paraf_engine::commands::*;
use paraf_engine::{Caller, Code, Comment, Id};
use paraf_testkit::{Backend, Database, on_both_databases, sql};
use serde_json::json;

use crate::sealing::Vault;
use crate::tampering::{alter, assert_refused, back_up, disarm};
use crate::world::*;

on_both_databases!(async an_erased_document_leaves_no_copy, holds_keep_documents_and_people, what_is_erased_is_not_reopened);

const SECRET: &str = "Rue-Secrete-12";

fn reason() -> Option<String> {
    Some("ticket 7".to_owned())
}

fn erase(data: DataOf) -> Erase {
    Erase { data, reason: reason() }
}

fn private() -> Submit {
    let scan = Attachment::stored(Label { name: SECRET.into(), ..Label::default() }, SECRET.as_bytes().into());
    Submit { document: json!({ "purpose": SECRET.repeat(1000) }), attachments: vec![scan], ..expense() }
}

/// A document, an attachment and a comment with personal data, under idempotency keys.
pub async fn cancelled(world: &World, replica: &World) -> RequestView {
    let requester = Caller::user("requester");
    let request = world.engine.execute_once(&requester, Some("submit"), private()).await.unwrap().reply.request;
    replica.ok(&requester, ReadRequest { request: request.id }).await;
    let cancel = CancelRequest { request: request.id, reason: Some(SECRET.to_owned()), duplicate_of: None };
    world.engine.execute_once(&requester, Some("cancel"), cancel).await.unwrap().reply
}

/// On SQLite, anywhere in its files. On PostgreSQL, in any row of any table.
fn is_stored(world: &World, text: &str) -> bool {
    let location = world.database.location();
    match world.database.backend() {
        Backend::Sqlite => ["", "-wal"].iter().any(|suffix| {
            // By another process: closing the file here would release this one's locks on it.
            let grep = std::process::Command::new("grep").args(["-q", text, &format!("{location}{suffix}")]).status();
            grep.unwrap().success()
        }),
        Backend::Postgres => {
            sql(location, "SELECT tablename FROM pg_tables WHERE schemaname = 'paraf'").lines().any(|table| {
                let rows = sql(location, &format!("SELECT t FROM paraf.{table} t"));
                rows.contains(text) || rows.contains(&hex::encode(text))
            })
        }
    }
}

async fn comments(world: &World, request: Id) -> Vec<Comment> {
    let trail = world.engine.document_trail(&Caller::user("requester"), request, 0, 100).await.unwrap();
    trail.into_iter().flat_map(|entry| entry.comments).flatten().collect()
}

async fn an_erased_document_leaves_no_copy(database: Database) {
    let world = World::new(database).await;
    let (vault, replica) = (Vault::of(&world).await, world.replica().await);
    let (admin, requester) = (Caller::user("admin"), Caller::user("requester"));
    world.organise(SYSTEM).await;
    world.ok(SYSTEM, directory(json!([{ "id": "colleague", "roles": [{ "role": "requester" }] }]))).await;
    let request = cancelled(&world, &replica).await.id;
    world.engine.seal().await.unwrap();
    assert!(is_stored(&world, SECRET));
    assert_eq!(comments(&world, request).await, [Comment::Text(SECRET.to_owned())]);

    let data = DataOf::Document(request);
    assert_eq!(world.refusal(&Caller::user("nobody"), erase(data.clone())).await, Some(Code::NotFound));
    assert_eq!(world.refusal(&Caller::user("auditor"), erase(data.clone())).await, Some(Code::NotPermitted));
    assert_eq!(world.refusal(&admin, Erase { data: data.clone(), reason: None }).await, Some(Code::ReasonRequired));
    for repeated in [false, true] {
        assert_eq!(
            world.engine.execute_once(&admin, Some("erase"), erase(data.clone())).await.unwrap().repeated,
            repeated
        );
    }
    assert_eq!(code(replica.engine.execute_once(&requester, Some("submit"), private()).await), Some(Code::Erased));
    assert!(!is_stored(&world, SECRET));
    for server in [&world, &replica] {
        assert!(server.ok(&requester, ReadRequest { request }).await.document.is_null());
        assert_eq!(comments(server, request).await, [Comment::Erased]);
    }
    let found = vault.verification(&world).await;
    assert_eq!((found.faults.listed, found.erased), (vec![], 4));

    assert_eq!(world.refusal(&requester, expense()).await, Some(Code::Erased), "revision 1 cannot be compared");
    let next = replica.ok(&Caller::user("colleague"), Submit { revision: 2, ..expense() }).await.request;
    assert_eq!(world.ok(&requester, ReadRequest { request: next.id }).await.document, json!({ "purpose": "train" }));
    assert_eq!(world.refusal(&admin, erase(data.clone())).await, Some(Code::StillInUse));
    world.ok(&Caller::user("approver"), Decide { revision: 2, ..approve(&next) }).await;
    assert_eq!(world.refusal(&admin, erase(data)).await, Some(Code::StillInUse));

    // The earlier erasure does not cover what came after it.
    assert_refused(&world, "DELETE FROM parts");
    disarm(&world);
    back_up(&world);
    alter(&world, "DELETE FROM parts");
    assert!(vault.faults(&world).await[0].contains("was altered or removed"));
    alter(
        &world,
        "INSERT INTO parts SELECT * FROM kept_parts UNION SELECT root, n + 100, audited, data FROM kept_parts",
    );
    assert!(vault.faults(&world).await[0].contains("that was erased, or that no entry names"));
}

async fn holds_keep_documents_and_people(database: Database) {
    let world = World::new(database).await;
    let replica = world.replica().await;
    let (admin, auditor, requester) = (Caller::user("admin"), Caller::user("auditor"), Caller::user("requester"));
    world.organise(SYSTEM).await;
    let named = directory(json!([{ "id": "requester", "name": "Full-Name", "email": "private@example.com" }]));
    world.engine.execute_once(&admin, Some("name"), named).await.unwrap();
    let request = cancelled(&world, &replica).await.id;
    let (document, person) = (DataOf::Document(request), DataOf::User("requester".into()));
    let place = |on: &DataOf| PlaceHold { on: on.clone(), reason: reason() };
    let lift = |hold| LiftHold { hold, reason: reason() };

    assert_eq!(world.refusal(&requester, place(&document)).await, Some(Code::NotPermitted));
    let holds = [world.ok(&auditor, place(&document)).await, world.ok(&auditor, place(&person)).await];
    assert_eq!(replica.ok(&admin, ReadHolds { on: document.clone() }).await, holds);
    assert_eq!(world.refusal(&requester, lift(holds[0].id)).await, Some(Code::NotFound));
    assert_eq!(replica.engine.execute(&admin, erase(document.clone())).await.unwrap_err().reasons.len(), 2);
    world.ok(&auditor, lift(holds[0].id)).await;
    assert_eq!(world.refusal(&auditor, lift(holds[0].id)).await, Some(Code::NotFound));
    for data in [&document, &person] {
        assert_eq!(replica.refusal(&admin, erase(data.clone())).await, Some(Code::LegalHold));
    }
    for (caller, expected) in [(&auditor, 4), (&requester, 0)] {
        let trail = world.engine.document_trail(caller, request, 0, 100).await.unwrap();
        let events = trail.iter().flat_map(|entry| &entry.entry.events);
        assert_eq!(events.filter(|event| event.request.is_none()).count(), expected, "a hold, its end, two refusals");
    }

    world.ok(&auditor, lift(holds[1].id)).await;
    let people = ["first", "second"].map(|id| json!({ "id": id, "roles": [{ "role": "admin" }] }));
    let guarded = json!({ "users": people, "settings": { "secondPersonRaises": true } });
    world.ok(SYSTEM, serde_json::from_value::<MergeDirectory>(guarded).unwrap()).await;
    let raise = directory(json!([{ "id": "requester", "roles": [{ "role": "approver" }] }]));
    let proposal = world.ok(&Caller::user("first"), raise).await.proposal.unwrap();
    assert!(is_stored(&world, "Full-Name"));
    replica.ok(&admin, erase(person)).await;
    assert!(!is_stored(&world, "Full-Name") && !is_stored(&world, "private@example.com"));
    world.ok(&Caller::user("second"), ConfirmProposal { id: proposal }).await;
    let user = world.engine.with_access(&requester, |access| access.signed_in().cloned()).await.unwrap();
    assert_eq!((user.name, user.email, user.active), (None, None, true));
    world.ok(&admin, erase(document)).await;
    world.verify().await;
}

async fn what_is_erased_is_not_reopened(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    world.ok(SYSTEM, directory(json!([{ "id": "second", "roles": [{ "role": "operator" }] }]))).await;
    let request = world.submit(&Caller::user("requester")).await;
    world.ok(&Caller::user("approver"), Decide { verdict: Verdict::Reject, ..approve(&request) }).await;
    let reopen =
        ProposeCorrection { request: request.id, correction: Correction::Reopen("CHECK".into()), reason: reason() };
    world.ok(&Caller::user("operator"), reopen).await;
    world.ok(SYSTEM, erase(DataOf::Document(request.id))).await;

    let trail = world.engine.document_trail(SYSTEM, request.id, 0, 100).await.unwrap();
    let mut events = trail.into_iter().flat_map(|entry| entry.entry.events);
    let correction = events.find_map(|audited| match audited.event {
        AuditEvent::CorrectionProposed { proposal } => Some(proposal.id),
        _ => None,
    });
    let confirm = SettleCorrection { correction: correction.unwrap(), confirm: true, reason: None };
    assert_eq!(world.refusal(&Caller::user("second"), confirm).await, Some(Code::Erased));
    world.verify().await;
}
