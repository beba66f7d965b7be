//! What the engine sends to a target, and what it makes of each reply, against a server on loopback.

use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use paraf_engine::approval::{Outcome, State};
use paraf_engine::commands::{ReadAttempts, ReadRequest, Submit};
use paraf_engine::{Caller, Id, TargetSettings, limits};
use paraf_testkit::{Database, on_both_databases};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

use crate::world::*;

on_both_databases!(async each_reply_has_its_outcome, what_was_never_sent_is_tried_again_without_growing);

const PUSHED: &str = "
code: PUSHED
submitters: role('requester')
unattended: allow
document: { type: claim }
nodes: [{ key: CHECK, guard: 'false', candidateRule: role('approver') }]
execution: { target: bank }
";

const JSON: &str = "application/json";

async fn world_with(database: Database, url: String) -> World {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    world.deploy_file(SYSTEM, "pushed.yaml", PUSHED).await.unwrap();
    let secret = BASE64_STANDARD.encode([7; 24]);
    let settings = TargetSettings { url, secret, max_response_bytes: Some(100), ..TargetSettings::default() };
    world.engine.configure_targets([("bank".into(), settings)].into()).unwrap();
    world
}

async fn submit(world: &World, document: usize) -> Id {
    let submit = Submit { definition: "PUSHED".into(), document_id: document.to_string().into(), ..expense() };
    world.ok(&Caller::user("requester"), submit).await.request.id
}

fn reply(status: u16, kind: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\nLocation: /\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

async fn each_reply_has_its_outcome(database: Database) {
    let cases = [
        (reply(200, JSON, r#"{"id": 7, "outcome": {"risk": "low"}}"#), Outcome::Done),
        (reply(201, "text/plain", "OK"), Outcome::Done),
        (reply(204, "text/html", ""), Outcome::Done),
        (reply(200, "text/html", "\u{feff}{}"), Outcome::Done),
        (reply(500, JSON, r#"{"outcome": "done"}"#), Outcome::Done),
        (reply(200, JSON, r#"{"outcome": "refused"}"#), Outcome::Refused),
        (reply(422, JSON, "{}"), Outcome::Refused),
        (reply(401, "text/html", "<p>Sign in"), Outcome::Refused),
        (reply(429, JSON, ""), Outcome::NoEffect),
        (reply(503, JSON, r#"{"outcome": "no-effect"}"#), Outcome::NoEffect),
        (reply(200, "text/html; charset=utf-8", "<p>Sign in"), Outcome::Unknown),
        (reply(200, JSON, r#"{"outcome": "failed"}"#), Outcome::Unknown),
        (reply(200, JSON, &"1".repeat(101)), Outcome::Unknown),
        (reply(200, JSON, "{ }").replace("{ }", "{"), Outcome::Unknown),
        (reply(200, "Text/HTML", "<p>Sign in"), Outcome::Unknown),
        (reply(200, "application/xhtml+xml", "<p>Sign in</p>"), Outcome::Unknown),
        (reply(200, "text/plain", "<!DOCTYPE html><p>Sign in"), Outcome::Unknown),
        (reply(200, JSON, "Warning: deprecated\n{}"), Outcome::Unknown),
        (reply(200, "text/plain", r#"{"id": "#), Outcome::Unknown),
        (reply(422, JSON, r#"Warning: deprecated {"outcome": "done"}"#), Outcome::Unknown),
        (String::new(), Outcome::Unknown),
    ];
    let cases =
        cases.into_iter().chain([202, 303, 307, 408, 409, 502, 503].map(|it| (reply(it, JSON, ""), Outcome::Unknown)));
    let cases: Vec<_> = cases.collect();
    let (listener, calls) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(Mutex::new(Vec::new())));
    let world = world_with(database, format!("http://{}", listener.local_addr().unwrap())).await;
    let (replies, seen) = (cases.clone(), calls.clone());
    tokio::spawn(async move {
        for (reply, _) in replies {
            let (mut socket, mut call) = (listener.accept().await.unwrap().0, Vec::new());
            while !call.ends_with(b"}}") {
                assert_ne!(socket.read_buf(&mut call).await.unwrap(), 0);
            }
            seen.lock().push(String::from_utf8(call).unwrap());
            socket.write_all(reply.as_bytes()).await.unwrap();
        }
    });
    for (index, (reply, outcome)) in cases.iter().enumerate() {
        let request = submit(&world, index).await;
        world.engine.run_due_jobs().await.unwrap();
        let attempts = world.ok(SYSTEM, ReadAttempts { request }).await;
        assert_eq!(Vec::from_iter(attempts.iter().map(|it| it.attempt.outcome())), [Some(*outcome)], "{reply}");
        let calls = calls.lock().clone();
        assert_eq!(calls.len(), index + 1, "{reply}");
        let (key, attempt) =
            (format!("Idempotency-Key: {request}\r\n"), format!(r#""attempt":"{}""#, attempts[0].attempt.id));
        for part in [&key, &attempt, "Webhook-Signature: v1,", r#""type":"execute""#] {
            assert!(calls[index].contains(part), "{part} in {}", calls[index]);
        }
        assert!(index > 0 || attempts[0].report.result.as_ref().unwrap()["id"] == 7);
    }
    world.verify().await;
}

async fn what_was_never_sent_is_tried_again_without_growing(database: Database) {
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let world = world_with(database, format!("http://{}", closed.local_addr().unwrap())).await;
    world.run_after(0).await;
    let request = submit(&world, 0).await;
    for _ in 0..limits::ATTEMPTS + 5 {
        assert_eq!(world.run_after(15 * 60).await, 1);
    }
    let view = world.ok(SYSTEM, ReadRequest { request }).await.request;
    let (begun, kept) = (view.execution.begun as usize, view.execution.attempts.len());
    assert_eq!((view.state, begun, kept), (State::Approved, limits::ATTEMPTS + 5, limits::ATTEMPTS));
    world.verify().await;
}
