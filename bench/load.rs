//! Closed-loop load on any engine that speaks the Camunda 7 REST API. See README.md.
//!
//! `load 127.0.0.1:8080 approval.bpmn [SECONDS] [CLIENTS]`, with `AUTH` set to the base64 of `user:password`.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use paraf_load::{Connection, Request, texts};

const BATCH: u64 = 10;
const FETCH: &str = "/external-task/fetchAndLock";
const POLL: Duration = Duration::from_millis(200);
const DRAIN_LIMIT: Duration = Duration::from_secs(300);

static FAILED_FETCHES: AtomicU64 = AtomicU64::new(0);

struct Client {
    connection: Connection,
    authorization: Option<String>,
    latencies: Vec<Duration>,
    /// External tasks caused less external tasks completed; it keeps the backlog bounded.
    owed: i64,
}

impl Client {
    fn new(address: SocketAddr) -> Self {
        let connection = Connection::open(address, Duration::from_secs(60)).expect("connect");
        let authorization = env::var("AUTH").ok().map(|credentials| format!("Basic {credentials}"));
        Self { connection, authorization, latencies: Vec::new(), owed: 0 }
    }

    /// An error status ends the run, except on a fetch: workers poll again, so those are counted.
    fn call(&mut self, method: &str, path: &str, media: &str, body: &str) -> String {
        let began = Instant::now();
        let (authorization, full_path) = (self.authorization.as_deref(), format!("/engine-rest{path}"));
        let request = Request { method, path: &full_path, authorization, media, body };
        let reply = self.connection.send(request).unwrap_or_else(|error| panic!("{method} {path}: {error}"));
        self.latencies.push(began.elapsed());
        if !reply.is_success() {
            assert!(path == FETCH, "{method} {path}: {} {}", reply.status, reply.text);
            FAILED_FETCHES.fetch_add(1, SeqCst);
        }
        reply.text
    }

    fn get(&mut self, path: &str) -> String {
        self.call("GET", path, "application/json", "")
    }

    fn post(&mut self, path: &str, body: &str) -> String {
        self.call("POST", path, "application/json", body)
    }

    /// Fetches one batch of external tasks, completes it, and says how many there were.
    fn work(&mut self, worker: usize) -> i64 {
        let fetch = format!(
            r#"{{"workerId":"w{worker}","maxTasks":{BATCH},"topics":[{{"topicName":"work","lockDuration":600000}}]}}"#
        );
        let done = format!(r#"{{"workerId":"w{worker}","variables":{{"result":{{"value":"ok","type":"String"}}}}}}"#);
        let reply = self.post(FETCH, &fetch);
        let count = ids(&reply).map(|id| self.post(&format!("/external-task/{id}/complete"), &done)).count();
        if count == 0 {
            thread::sleep(Duration::from_millis(10));
        }
        count as i64
    }

    fn instance(&mut self, definition: &str, steps: &[&str], worker: usize, number: u64) {
        let (key, amount) = (format!("PO-{}-{worker}-{number}", std::process::id()), 500 + number % 1000);
        let start = format!(
            r#"{{"businessKey":"{key}","variables":{{"amount":{{"value":{amount},"type":"Long"}},"currency":{{"value":"EUR","type":"String"}},"vendor":{{"value":"V-{number}","type":"String"}},"costCenter":{{"value":"CC-100","type":"String"}},"urgent":{{"value":false,"type":"Boolean"}}}}}}"#
        );
        let reply = self.post(&format!("/process-definition/{definition}/start"), &start);
        let instance = ids(&reply).next().expect("an instance id");
        for step in steps {
            match step.split_once(':').unwrap_or((step, "")) {
                ("task", _) => {
                    let reply = self.get(&format!("/task?processInstanceId={instance}"));
                    let task = ids(&reply).next().expect("an open task");
                    self.post(&format!("/task/{task}/claim"), r#"{"userId":"admin"}"#);
                    self.post(
                        &format!("/task/{task}/complete"),
                        r#"{"variables":{"approved":{"value":true,"type":"Boolean"}}}"#,
                    );
                }
                ("message", name) => {
                    drop(self.post("/message", &format!(r#"{{"messageName":"{name}","businessKey":"{key}"}}"#)))
                }
                ("work", _) => self.owed += 1,
                _ => panic!("unknown step {step}"),
            }
        }
    }
}

fn ids(json: &str) -> impl Iterator<Item = &str> {
    texts(json, "id").into_iter()
}

fn main() {
    std::panic::set_hook(Box::new(|failure| {
        eprintln!("{failure}");
        std::process::exit(1);
    }));
    let args: Vec<String> = env::args().collect();
    let address: SocketAddr =
        args.get(1).expect("usage: load ADDRESS MODEL [SECONDS] [CLIENTS]").parse().expect("IP:PORT");
    assert!(address.ip().is_loopback(), "loopback only");
    let model = fs::read_to_string(&args[2]).expect("model");
    let seconds = args.get(3).map_or(20, |a| a.parse().unwrap());
    let clients: usize = args.get(4).map_or(16, |a| a.parse().unwrap());
    let steps: Vec<&str> = model
        .split("steps:")
        .nth(1)
        .and_then(|s| s.split('<').next())
        .expect("a steps: line")
        .split_whitespace()
        .collect();

    let form = format!(
        "--cut\r\nContent-Disposition: form-data; name=\"deployment-name\"\r\n\r\nload\r\n--cut\r\nContent-Disposition: form-data; name=\"m.bpmn\"; filename=\"m.bpmn\"\r\n\r\n{model}\r\n--cut--\r\n"
    );
    let reply = Client::new(address).call("POST", "/deployment/create", "multipart/form-data; boundary=cut", &form);
    let definition = ids(reply.split("deployedProcessDefinitions").nth(1).unwrap()).next().expect("a definition id");

    let began = Instant::now();
    let (started, stopped, done) = (AtomicU64::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let in_time =
        || assert!(began.elapsed() < Duration::from_secs(seconds) + DRAIN_LIMIT, "not every instance completed");
    let run = |worker| {
        let (mut client, mut count) = (Client::new(address), 0);
        while began.elapsed() < Duration::from_secs(seconds) {
            if count % BATCH == 0 && client.owed > 0 {
                client.owed -= client.work(worker);
            } else {
                count += 1;
                client.instance(definition, &steps, worker, count);
            }
        }
        started.fetch_add(count, SeqCst);
        stopped.fetch_add(1, SeqCst);
        while steps.contains(&"work") && !done.load(SeqCst) {
            client.work(worker);
            in_time();
        }
        client.latencies
    };
    // The clock stops when history shows every instance as completed.
    let completed = format!("/history/process-instance/count?processDefinitionId={definition}&completed=true");
    let (elapsed, results) = thread::scope(|scope| {
        let threads: Vec<_> = (0..clients).map(|worker| scope.spawn(move || run(worker))).collect();
        while stopped.load(SeqCst) < clients
            || Client::new(address).get(&completed) != format!(r#"{{"count":{}}}"#, started.load(SeqCst))
        {
            thread::sleep(POLL);
            in_time();
        }
        let elapsed = began.elapsed().as_secs_f64();
        done.store(true, SeqCst);
        (elapsed, threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>())
    });
    let started = started.into_inner();

    let mut latencies: Vec<Duration> = results.concat();
    latencies.sort();
    let ms = |share: usize| latencies[latencies.len() * share / 100].as_secs_f64() * 1e3;
    let (rate, requests) = (started as f64 / elapsed, latencies.len() as f64 / elapsed);
    println!(
        r#"{{"instances":{started},"instances_per_s":{rate:.1},"requests_per_s":{requests:.0},"p50_ms":{:.3},"p99_ms":{:.3},"failed_fetches":{FAILED_FETCHES:?}}}"#,
        ms(50),
        ms(99)
    );
}
