//! More calls, uploads and connections than the server has room for.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::thread;

use paraf_testkit::{ADMIN_PASSWORD, Backend, Client, Database, Reply, Server, eventually, on_both_databases};
use serde_json::json;

use crate::office::*;
use crate::program::binary;

const WRITING: &str = r#"paraf_requests_in_progress{lane="writes"}"#;
const QUEUED: &str = r#"paraf_requests_queued{lane="writes"}"#;

fn with_slots(database: &Database, slots: &str) -> Server {
    Server::start(binary(), database.location(), &["--request-slots", slots, "--job-executor=off"])
}

fn gauge(admin: &Client, series: &str) -> f64 {
    let metrics = admin.get("/metrics").text;
    metrics.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).expect(series)
}

#[track_caller]
fn assert_turned_away(reply: &Reply, for_want_of: &str) {
    assert_eq!((reply.status, reply.header("retry-after")), (503, Some("1")), "{}", reply.text);
    assert!(reply.text.contains(r#""UNAVAILABLE""#) && reply.text.contains(for_want_of), "{}", reply.text);
}

/// Sends a request's head, and as much of its body as is given.
fn begin(server: &Server, path: &str, token: &str, length: usize, body: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    let head = format!("POST {path} HTTP/1.1\r\nHost: paraf\r\nAuthorization: Bearer {token}\r\n");
    stream.write_all(&[format!("{head}Content-Length: {length}\r\n\r\n").as_bytes(), body].concat()).unwrap();
    stream
}

on_both_databases!(a_flood_is_turned_away_and_leaves_no_trace);

/// Two slots and their queue hold 10 calls, and there are ten times as many callers.
fn a_flood_is_turned_away_and_leaves_no_trace(database: Database) {
    let server = with_slots(&database, "2");
    Office::set_up(&server);
    let (admin, probes) = (admin(&server), Client::anonymous(server.url()));
    let call = |number: usize| match number % 2 {
        0 => admin.post(START, start_body(&number.to_string())),
        _ => admin.post("/api/v1/instances", json!({ "process": "relay" })),
    };
    let replies: Vec<_> = thread::scope(|scope| {
        let callers: Vec<_> = (0..100).map(|_| scope.spawn(|| (0..10).map(call).collect::<Vec<_>>())).collect();
        while !callers.iter().all(|caller| caller.is_finished()) {
            assert_eq!(["/internal/live", "/internal/ready"].map(|probe| probes.get(probe).status), [200; 2]);
            assert!(gauge(&admin, WRITING) <= 2.0 && gauge(&admin, QUEUED) <= 8.0);
        }
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });
    let (served, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status < 300);
    refused.iter().for_each(|reply| assert_turned_away(reply, "too many calls"));
    for field in ["parafCode", "reasons"] {
        assert!(refused.iter().any(|reply| reply.text.contains(field)), "each API refuses in its own words");
    }
    assert_eq!(admin.get("/engine-rest/process-instance/count").ok()["count"], served.len());
    assert!(!server.stderr().contains("a request failed"));
    call(0).ok();
    assert_consistent(&database);
}

#[test]
fn a_command_keeps_its_slot_when_its_caller_hangs_up_and_reads_go_on() {
    let database = Database::new(Backend::Sqlite);
    let server = with_slots(&database, "1");
    Office::set_up(&server);
    let admin = admin(&server);
    let token = token(&admin, "admin");
    let obstacle = rusqlite::Connection::open(database.location()).unwrap();
    obstacle.execute_batch("BEGIN IMMEDIATE").unwrap();
    let impatient = begin(&server, START, &token, 2, b"{}");
    eventually("the command has begun", || (gauge(&admin, WRITING) == 1.0).then_some(()));
    assert_eq!(admin.get("/engine-rest/process-instance/count").ok()["count"], 0);
    drop(impatient);
    assert_turned_away(&admin.post(START, json!({})), "too many calls");
    drop(obstacle);
    admin.post(START, json!({})).ok();
}

#[test]
fn long_polls_and_slow_senders_hold_no_slot() {
    let database = Database::new(Backend::Sqlite);
    let mut server = with_slots(&database, "1");
    let office = Office::set_up(&server);
    let admin = admin(&server);
    let request = office.client(&server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
    publish(&admin, include_str!("../models/payment.yaml"));
    let slow_sender = begin(&server, START, &token(&admin, "admin"), 2, b"{");
    let topics = json!([{ "name": "none", "lockSeconds": 1 }]);
    let polls = [
        ("POST", "/external-tasks/fetch".to_owned(), json!({ "worker": "w", "topics": topics, "waitSeconds": 30 })),
        ("POST", "/executions/fetch".to_owned(), json!({ "definitions": ["PAYMENT"], "waitSeconds": 60 })),
        ("GET", format!("/requests/{}/outcome?waitSeconds=60", id(&request)), json!({})),
        ("GET", "/events?cursor=now&types=paraf.process.ended&wait=60".to_owned(), json!({})),
    ];
    thread::scope(|scope| {
        for (method, path, body) in &polls {
            let (admin, path, body) = (&admin, format!("/api/v1{path}"), body.to_string());
            scope.spawn(move || admin.send(method, &path, "application/json", body.as_bytes()).ok());
        }
        eventually("all are waiting", || (gauge(&admin, "paraf_long_polls") == 4.0).then_some(()));
        admin.post(START, json!({})).ok();
        assert_eq!(admin.get("/engine-rest/process-instance/count").ok()["count"], 1);
        drop(slow_sender);
        server.signal("TERM");
    });
    assert_eq!(server.exit_code(), Some(0));
}

#[test]
fn uploads_share_their_memory_and_keep_no_command_out() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    Office::set_up(&server);
    let (admin, nearly_all) = (admin(&server), vec![b' '; (32 << 20) - 1]);
    let stalled = [(); 4].map(|()| begin(&server, START, "none", nearly_all.len() + 1, &nearly_all));
    let upload = || admin.send("POST", START, "application/json", &nearly_all[..1 << 20]);
    assert_turned_away(&eventually("there is no room", || Some(upload()).filter(|it| it.status != 200)), "uploads");
    admin.post(START, json!({})).ok();
    drop(stalled);
    eventually("there is room again", || (upload().status == 200).then_some(()));
}

#[test]
fn idle_connections_leave_room_for_probes_and_for_the_database() {
    let database = Database::new(Backend::Sqlite);
    let mut confined = Command::new("sh");
    confined.args(["-c", r#"ulimit -n 200 && exec "$0" serve --listen 127.0.0.1:0 --database "$1""#]);
    let confined = confined.arg(binary()).arg(database.location()).env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD);
    let server = Server::spawn("Paraf", confined);
    let mut idle: Vec<_> = (0..170).map(|_| TcpStream::connect(server.address()).unwrap()).collect();
    assert_eq!(Client::anonymous(server.url()).get("/internal/ready").status, 200);
    Office::set_up(&server);
    assert_eq!(idle[140].read(&mut [0]).unwrap(), 0, "it has been closed");
}
