//! Three replicas under load, while things around them fail.

use std::thread;
use std::time::Duration;

use paraf_testkit::{Client, Kafka, Postgres, Proxy, Server, eventually, free_port};

use crate::load::Load;
use crate::office::*;
use crate::outbox::kafka::assert_all_events_reach;
use crate::program::binary;

const LEASE: u64 = 2;

/// They keep their ports when they start again.
struct Replicas {
    database: String,
    options: Vec<String>,
    ports: [u16; 3],
    servers: Vec<Server>,
}

impl Replicas {
    fn start(database: String, options: &[&str]) -> Self {
        let options = options.iter().map(ToString::to_string).chain([format!("--job-lease={LEASE}")]).collect();
        let mut replicas = Self { database, options, ports: [(); 3].map(|()| free_port()), servers: Vec::new() };
        replicas.servers = (0..3).map(|number| replicas.launch(number)).collect();
        replicas
    }

    fn launch(&self, number: usize) -> Server {
        let options: Vec<_> = self.options.iter().map(String::as_str).collect();
        Server::start_on(self.ports[number], binary(), &self.database, &options)
    }

    fn urls(&self) -> Vec<String> {
        self.servers.iter().map(|server| server.url().to_owned()).collect()
    }

    fn probe(&self, probe: &str) -> Vec<u16> {
        let path = format!("/internal/{probe}");
        self.urls().iter().map(|url| Client::anonymous(url).get(&path).status).collect()
    }
}

#[test]
fn nothing_is_lost_or_repeated_while_replicas_postgres_and_kafka_fail() {
    let (postgres, mut kafka) = (Postgres::start(), Kafka::start());
    let mut replicas = Replicas::start(postgres.new_database(), &["--kafka-brokers", &kafka.address()]);
    let office = Office::set_up(&replicas.servers[0]);
    let load = Load::new(&office, &replicas.servers[0], replicas.urls());
    let acknowledged = load.during(|| {
        // Each in turn, so that whichever holds a lease is hit.
        for number in 0..3 {
            replicas.servers[number].signal("STOP");
            thread::sleep(Duration::from_secs(2 * LEASE));
            replicas.servers[number].signal("CONT");
            load.progress();
            replicas.servers[number].kill();
            load.progress();
            replicas.servers[number] = replicas.launch(number);
        }
        kafka.kill();
        load.progress();
        for mode in ["immediate", "fast"] {
            postgres.stop(mode);
            assert_eq!((replicas.probe("ready"), replicas.probe("live")), (vec![503; 3], vec![200; 3]));
            postgres.resume();
            eventually("all are ready again", || (replicas.probe("ready") == [200; 3]).then_some(()));
            load.progress();
        }
        kafka.resume();
    });
    assert!(acknowledged.repeats > 0);
    acknowledged.assert_kept(&admin(&replicas.servers[1]));
    acknowledged.assert_told_once(&assert_all_events_reach(&kafka, "paraf.events", &admin(&replicas.servers[2])));
    assert_verified(&replicas.database);
}

#[test]
fn a_rolling_restart_fails_no_request_that_is_repeated_with_its_key() {
    let mut replicas = Replicas::start(Postgres::shared().new_database(), &["--drain=1"]);
    let (office, balancer) = (Office::set_up(&replicas.servers[0]), Proxy::round_robin(&replicas.ports));
    let load = Load::new(&office, &replicas.servers[0], vec![balancer.url().to_owned()]);
    let acknowledged = load.during(|| {
        for number in 0..3 {
            replicas.servers[number].signal("TERM");
            assert_eq!(replicas.servers[number].exit_code(), Some(0));
            replicas.servers[number] = replicas.launch(number);
            load.progress();
        }
    });
    acknowledged.assert_kept(&admin(&replicas.servers[0]));
    assert_verified(&replicas.database);
}

#[test]
fn replicas_work_behind_pgbouncer_and_leave_its_sessions_as_they_were() {
    for extra in ["", "ignore_startup_parameters = options"] {
        let pooler = Proxy::pgbouncer(&Postgres::shared().new_database(), extra);
        let replicas = Replicas::start(pooler.url().to_owned(), &[]);
        let office = Office::set_up(&replicas.servers[0]);
        let acknowledged = Load::new(&office, &replicas.servers[0], replicas.urls()).during(|| ());
        assert_eq!(acknowledged.repeats, 0);
        acknowledged.assert_kept(&admin(&replicas.servers[2]));
        assert_verified(pooler.url());
        let left = "SELECT current_setting('enable_seqscan'), (SELECT count(*) FROM pg_prepared_statements)";
        (0..6).for_each(|_| assert_eq!(paraf_testkit::sql(pooler.url(), left), "on|0"));
    }
}
