//! Limits on failed logins. Addresses are only claimed in a header: every call goes over loopback.

use super::*;

const FEW: [&str; 4] = ["--failed-logins-per-account", "3", "--failed-logins-per-address", "5"];

fn from(server: &Server, address: &str, user: &str, password: &str) -> Client {
    Client::basic(server.url(), user, password).with_header("X-Forwarded-For", address)
}

fn guesses(count: usize, client: impl Fn(usize, &str) -> Client) -> Vec<u16> {
    (0..count).map(|n| client(n, &format!("guess {n}")).get(ME).status).collect()
}

#[test]
fn guessing_is_slowed_and_locks_out_nobody_who_is_signed_in() {
    let database = Database::new(Backend::Postgres);
    let pair = Pair::start(&database, &[&FEW[..], &["--trusted-proxies", "127.0.0.0/8"]].concat());
    let ([here, there], admin) = (pair.both(), admin(pair.both()[0]));
    merge_users(&admin, json!([{ "id": "worker" }]));
    set_password(&admin, "worker", PASSWORD).ok();
    let (worker, newcomer) =
        (from(there, "192.0.2.1", "worker", PASSWORD), from(there, "192.0.2.2", "worker", PASSWORD));
    worker.get(ME).ok();
    assert_eq!(guesses(5, |_, _| from(there, "192.0.2.1", "worker", "a former password")), [401; 5]);

    let refusals = ["worker", "nobody"].map(|user| {
        assert_eq!(guesses(4, |n, guess| from(there, &format!("198.51.100.{n}"), user, guess)), [401, 401, 401, 429]);
        let reply = from(there, "198.51.100.9", user, PASSWORD).get(ME);
        assert_eq!((reply.header("retry-after"), &reply.json()["code"]), (Some("60"), &json!("TOO_MANY_ATTEMPTS")));
        reply.text
    });
    assert_eq!(refusals[0], refusals[1]);
    assert_eq!([worker.get(ME).status, newcomer.get("/engine-rest/task").status], [200, 429]);
    assert_eq!(worker.post("/engine-rest/user/worker/unlock", json!({})).status, 403);
    admin.post("/api/v1/users/worker/unlock", json!({})).ok();
    newcomer.get(ME).ok();

    // What a client puts in front of the proxy's own entry counts for nothing, and a /64 is one address.
    let spray = guesses(6, |n, guess| from(here, &format!("192.0.2.{n}, 2001:db8::{n}"), &format!("user-{n}"), guess));
    assert_eq!(spray, [401, 401, 401, 401, 401, 429]);
    let verify =
        |n| admin.post("/engine-rest/identity/verify", json!({ "username": "ann", "password": format!("{n}") }));
    assert_eq!([0, 1, 2, 3].map(|n| verify(n).status), [200, 200, 200, 429]);
    office::assert_consistent(&database);
}

#[test]
fn only_a_trusted_proxy_names_the_client_and_guesses_at_once_count_too() {
    let database = Database::new(Backend::Sqlite);
    let server = &Server::start(binary(), database.location(), &FEW);
    admin(server).get(ME).ok();
    let guess = |n: usize| from(server, &format!("192.0.2.{n}"), &format!("user-{n}"), "a guess").get(ME).status;
    let statuses: Vec<_> = std::thread::scope(|threads| {
        let running: Vec<_> = (0..24).map(|n| threads.spawn(move || guess(n))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(statuses.iter().filter(|&&status| status == 401).count(), 5, "{statuses:?}");
    assert_eq!(log_in(server, "ann", "another guess").status, 429);
    admin(server).get(ME).ok();
}
