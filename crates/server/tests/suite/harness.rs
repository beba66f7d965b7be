//! A server in this process whose clock stands still, and a way to compare parts of JSON.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use paraf_engine::outbox::{Delivery, Event, Fate, Receiver};
use paraf_engine::rows::JobRow;
use paraf_engine::seal::{SealFiles, Sealer};
use paraf_engine::store::{Call, Moment, StoreError};
use paraf_engine::{Clock, Engine, Query, Store, Time, TimeZone, Verification};
use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, eventually};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

/// What the clock shows until [`Paraf::advance`] moves it.
pub const START: &str = "2027-03-01T02:00:00.000Z";

/// Serves until it is dropped. Jobs run only in [`Self::advance`].
pub struct Paraf {
    pub url: String,
    pub admin: Client,
    engine: Engine,
    clock: Clock,
    read_only: Arc<AtomicBool>,
    runtime: Runtime,
    database: Database,
    audit_folder: TempDir,
}

impl Paraf {
    pub fn start(database: Database) -> Self {
        Self::start_at(START.parse().unwrap(), database)
    }

    pub fn start_at(time: Time, database: Database) -> Self {
        let paraf = Self::serve(time, database);
        paraf.runtime.block_on(paraf.engine.ensure_admin(Some(ADMIN_PASSWORD))).unwrap();
        paraf
    }

    /// Another server, on a copy of this one's SQLite file.
    pub fn copy(&self) -> Self {
        let copy = Database::new(Backend::Sqlite);
        for ending in ["", "-wal"] {
            let [from, to] = [&self.database, &copy].map(|database| format!("{}{ending}", database.location()));
            fs::copy(from, to).unwrap();
        }
        let copy = Self::serve(self.now(), copy);
        let files: Vec<_> = fs::read_dir(&self.audit_folder).unwrap().map(Result::unwrap).collect();
        for file in &files {
            fs::copy(file.path(), copy.audit_folder.path().join(file.file_name())).unwrap();
        }
        if !files.is_empty() {
            copy.use_sealer();
        }
        copy
    }

    fn serve(time: Time, database: Database) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let read_only = Arc::new(AtomicBool::new(false));
        let refusing = read_only.clone();
        let faults = Arc::new(move |call: Call, moment: Moment| {
            let refuses = call != Call::Read && moment == Moment::Before && refusing.load(Ordering::SeqCst);
            refuses.then(|| StoreError::Unavailable("the test lets nothing be written".into()))
        });
        let clock = Clock::stopped_at(time);
        let (engine, url) = runtime.block_on(async {
            let store = Store::open(database.location(), clock.clone()).await.unwrap();
            let engine = Engine::new(store.with_faults(faults), TimeZone::UTC);

            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            tokio::spawn(paraf_server::serve(listener, engine.clone(), std::future::pending()));
            (engine, url)
        });
        let admin = Client::basic(&url, ADMIN_USER, ADMIN_PASSWORD);
        Self { url, admin, engine, clock, read_only, runtime, database, audit_folder: TempDir::new().unwrap() }
    }

    /// Closes all connections.
    pub fn stop(self) -> Database {
        self.database
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    /// A client with a new token of a user of the default tenant.
    pub fn user(&self, id: &str) -> Client {
        let issued = self.admin.post(&format!("/api/v1/users/{id}/tokens"), serde_json::json!({ "label": "tests" }));
        Client::bearer(&self.url, issued.ok()["secret"].as_str().unwrap())
    }

    /// While it is set, a request that would have written gets 503 at the last moment.
    pub fn set_read_only(&self, read_only: bool) {
        self.read_only.store(read_only, Ordering::SeqCst);
    }

    /// From now on an export seals what is new.
    pub fn use_sealer(&self) {
        let opening = Sealer::open(self.engine.store(), SealFiles::in_folder(self.audit_folder.path()));
        self.engine.use_sealer(self.runtime.block_on(opening).unwrap().unwrap());
    }

    /// Lets a receiver of that name refuse the events so far.
    pub fn park_events_for(&self, name: &str) {
        self.runtime.block_on(self.engine.start_deliveries(name, Refusing)).unwrap();
        let backlog = || self.runtime.block_on(self.engine.outbox_backlog()).unwrap();
        eventually("the events are parked", || {
            backlog().iter().any(|it| it.parked > 0 && it.pending == 0).then_some(())
        });
        self.runtime.block_on(self.engine.stop_deliveries());
    }

    pub fn end_long_polls(&self) {
        self.engine.end_long_polls();
    }

    /// When each job comes due, the engine's own among them.
    pub fn jobs_due(&self) -> Vec<String> {
        let jobs = self.runtime.block_on(self.engine.store().select(Query::<JobRow>::all())).unwrap();
        jobs.iter().map(|job| job.available_at.to_string()).collect()
    }

    /// Every chain is whole, and every root agrees with its chains and its rows.
    pub fn verify(&self) {
        let found = self.runtime.block_on(Verification::of(self.engine.store())).unwrap();
        assert_eq!(found.faults.listed, [""; 0]);
    }

    /// Seals what is new, and verifies everything against the key and the checkpoint that were there before.
    pub fn seal(&self, files: &SealFiles) {
        let (store, earlier) = (self.engine.store(), files.anchor().unwrap());
        let found = self.runtime.block_on(async {
            let round = Sealer::open(store, files.clone()).await.unwrap().unwrap().seal().await.unwrap();
            assert_eq!(round.complaint(), None);
            Verification::against(store, &earlier).await.unwrap()
        });
        assert_eq!((found.faults.listed, found.unsealed.entries), (Vec::new(), 0));
    }

    /// Moves the clock on, and runs the jobs and delivers the messages that are then due.
    pub fn advance(&self, by: Duration) {
        self.clock.set(self.clock.now().plus(by));
        self.runtime.block_on(self.engine.run_due_jobs()).unwrap();
        while self.runtime.block_on(self.engine.work_inbox()).unwrap() {}
    }
}

struct Refusing;

impl Receiver for Refusing {
    const PAGE: u64 = 1000;

    fn wants(&self, _: &Event) -> bool {
        true
    }

    async fn deliver(&self, _: &Engine, deliveries: &[Delivery]) -> Vec<Fate> {
        vec![Fate::Refused { reason: "it takes none".into(), left: Vec::new(), in_part: false }; deliveries.len()]
    }
}

/// Asserts equality, except that the objects in `actual` may have more members.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    assert!(has(actual, &expected), "expected {expected:#}\nwithin {actual:#}");
}

fn has(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| actual.get(key).is_some_and(|actual| has(actual, expected)))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(actual, expected)| has(actual, expected))
        }
        _ => actual == expected,
    }
}
