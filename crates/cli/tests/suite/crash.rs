//! Kills the server under load, and checks what a restart finds.

use std::sync::mpsc::{self, Sender};
use std::thread;

use paraf_testkit::{Backend, Client, Database, Server, on_both_databases};
use serde_json::{Value, json};

use crate::office::*;

const KILLS: usize = 4;
const CLIENTS: usize = 8;
/// Writes that are acknowledged before each kill.
const LOAD: usize = 150;

on_both_databases!(nothing_acknowledged_is_lost_and_nothing_is_half_applied, commits_wait_for_the_disk);

fn nothing_acknowledged_is_lost_and_nothing_is_half_applied(database: Database) {
    let mut server = serve(&database);
    let office = Office::set_up(&server);
    let mut all = Vec::new();
    for round in 0..KILLS {
        let (acknowledge, acknowledged) = mpsc::channel();
        let clients: Vec<_> = (0..CLIENTS)
            .map(|client| {
                let worker = Worker::new(&server, &office, acknowledge.clone());
                thread::spawn(move || worker.until_cut_off(&format!("{round}-{client}")))
            })
            .collect();
        drop(acknowledge);
        assert_eq!(acknowledged.iter().take(LOAD).count(), LOAD);
        server.kill();
        let interrupted: Vec<_> = clients.into_iter().flat_map(|client| client.join().unwrap()).collect();
        assert_consistent(&database);

        server = serve(&database);
        let (acknowledge, _unread) = mpsc::channel();
        let worker = Worker::new(&server, &office, acknowledge);
        for mut order in interrupted {
            worker.work(&mut order).expect("the server is up");
            all.push(order);
        }
    }

    let admin = admin(&server);
    assert_all_ran_once(&admin, all.len());
    for order in &all {
        let request = &order.replies[3];
        assert_eq!(admin.get(&format!("/api/v1/requests/{}", id(request))).ok()["state"], "approved");
        assert_eq!(recorded(&admin, request, "request.submitted"), 1);
        assert_eq!(recorded(&admin, request, "decision.recorded"), 2);
        assert_eq!(recorded(&admin, request, "decision.refused"), 0);
    }
    assert_consistent(&database);
}

/// A kill leaves the operating system's cache alone, so it says nothing about these settings.
fn commits_wait_for_the_disk(database: Database) {
    let expected = match database.backend() {
        Backend::Sqlite => json!({ "journal_mode": "wal", "synchronous": "FULL" }),
        Backend::Postgres => {
            let name = paraf_testkit::sql(database.location(), "SELECT current_database()");
            paraf_testkit::sql(
                database.location(),
                &format!("ALTER DATABASE {} SET synchronous_commit = off", name.trim()),
            );
            json!({ "fsync": "on", "synchronous_commit": "on" })
        }
    };
    assert_eq!(admin(&serve(&database)).get("/api/v1/status").ok()["durability"], expected);
}

/// One instance and one request, each taken to its end in three writes.
#[derive(Default)]
struct Order {
    name: String,
    tasks: Vec<Value>,
    /// To the writes that have been acknowledged.
    replies: Vec<Value>,
}

struct Worker {
    admin: Client,
    requester: Client,
    checkers: [Client; 2],
    acknowledge: Sender<()>,
}

impl Worker {
    fn new(server: &Server, office: &Office, acknowledge: Sender<()>) -> Self {
        let checkers = [CHECKERS[0], CHECKERS[1]].map(|checker| office.client(server, checker));
        Self { admin: admin(server), requester: office.client(server, "requester"), checkers, acknowledge }
    }

    fn until_cut_off(&self, name: &str) -> Vec<Order> {
        let mut orders = Vec::new();
        loop {
            orders.push(Order { name: format!("{name}-{}", orders.len()), ..Order::default() });
            if self.work(orders.last_mut().unwrap()).is_none() {
                return orders;
            }
        }
    }

    /// Goes on from the first write that was not acknowledged. Earlier ones are not sent again, so a lost one
    /// leaves the order unfinished. None where the connection is cut.
    fn work(&self, order: &mut Order) -> Option<()> {
        loop {
            let step = order.replies.len();
            if step == 1 && order.tasks.is_empty() {
                let tasks =
                    self.admin.try_get(&format!("/engine-rest/task?processInstanceId={}", id(&order.replies[0])));
                order.tasks = tasks.ok()?.ok().as_array().unwrap().clone();
            }
            let (client, path, body) = match step {
                0 => (&self.admin, START.to_owned(), start_body(&order.name)),
                1 | 2 => (&self.admin, format!("/engine-rest/task/{}/complete", id(&order.tasks[step - 1])), json!({})),
                3 => (&self.requester, "/api/v1/requests".to_owned(), expense(&order.name, 1)),
                4 | 5 => (
                    &self.checkers[step - 4],
                    last_task(&order.replies[step - 1]) + "/approve",
                    json!({ "revision": 1 }),
                ),
                _ => return Some(()),
            };
            let reply = client.with_header("Idempotency-Key", &format!("{}-{step}", order.name)).try_post(&path, body);
            order.replies.push(reply.ok()?.ok());
            self.acknowledge.send(()).unwrap();
        }
    }
}
