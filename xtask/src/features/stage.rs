//! A server on an empty database, and the stopwatch. CPU time and memory are read from Linux's `/proc`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server, state_home};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::http;

const PATIENCE: Duration = Duration::from_secs(600);
/// The unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub struct Stage {
    pub admin: Client,
    pub measures: Vec<Measure>,
    server: Server,
    database: Database,
    binary: PathBuf,
    folder: TempDir,
}

pub struct Measure {
    pub step: String,
    pub time: Duration,
    /// Of the server and of the commands that were run.
    pub cpu: Duration,
    /// Of the server during the step.
    pub peak_bytes: u64,
}

impl Stage {
    pub fn new(binary: &Path, backend: Backend) -> Result<Self> {
        let (database, binary) = (Database::new(backend), binary.canonicalize()?);
        let server = Server::start(&binary, database.location(), &[]);
        Ok(Self { admin: sign_in(&server), measures: Vec::new(), server, database, binary, folder: TempDir::new()? })
    }

    pub fn restart(&mut self, options: &[&str]) {
        self.server.kill();
        self.server = Server::start(&self.binary, self.database.location(), options);
        self.admin = sign_in(&self.server);
    }

    pub fn time<T>(&mut self, step: &str, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let server = format!("/proc/{}", self.server.pid());
        // This sets the peak back to what is resident now.
        fs::write(format!("{server}/clear_refs"), "5")?;
        let cpu = || anyhow::Ok(cpu_time(&server, 11)? + cpu_time("/proc/self", 13)?);
        let (cpu_before, began) = (cpu()?, Instant::now());
        let result = work(self).context(step.to_owned())?;
        let (time, cpu) = (began.elapsed(), cpu()? - cpu_before);
        let status = fs::read_to_string(format!("{server}/status"))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        let peak_bytes = 1024 * peak.context("the server has no peak of memory")?.trim().parse::<u64>()?;
        self.measures.push(Measure { step: step.to_owned(), time, cpu, peak_bytes });
        Ok(result)
    }

    /// Gives the path.
    pub fn write(&self, name: &str, content: &str) -> Result<String> {
        let path = self.folder.path().join(name);
        fs::write(&path, content)?;
        Ok(path.display().to_string())
    }

    /// Runs the CLI, on this server and its database.
    pub fn paraf(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.binary);
        command.args(arguments).env_clear().env("XDG_STATE_HOME", state_home(&self.binary));
        command.env("PARAF_URL", self.server.url()).env("PARAF_PASSWORD", ADMIN_PASSWORD);
        let output = command.env("PARAF_DATABASE", self.database.location()).output()?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "paraf {arguments:?} failed: {said:.2000}");
        Ok(said)
    }

    pub fn client_of(&self, user: &str) -> Result<Client> {
        Ok(Client::bearer(self.server.url(), &self.token_of(user)?))
    }

    fn token_of(&self, user: &str) -> Result<String> {
        let token = self.admin.post(&format!("/api/v1/users/{user}/tokens"), json!({ "label": "bench" })).ok();
        Ok(text(&token["secret"])?.to_owned())
    }

    pub fn post_many(&self, user: &str, path: &str, count: usize, body: impl Fn(usize) -> Value + Sync) -> Result<()> {
        http::post_many((self.server.address(), &self.token_of(user)?), path, count, body)
    }

    /// Gives the id of the process's new version.
    pub fn deploy_version(&self, key: &str, model: &str) -> Result<String> {
        self.admin.deploy(&[("model.bpmn", model)]).ok();
        Ok(text(&self.admin.get(&format!("/engine-rest/process-definition/key/{key}")).ok()["id"])?.to_owned())
    }

    pub fn start(&self, process: &str, variables: Value) -> Result<String> {
        let body = json!({ "process": process, "variables": variables });
        Ok(text(&self.admin.post("/api/v1/instances", body).ok()["id"])?.to_owned())
    }

    pub fn start_many(&self, process: &str, count: usize) -> Result<()> {
        let path = format!("/engine-rest/process-definition/key/{process}/start");
        self.post_many(ADMIN_USER, &path, count, |n| json!({ "variables": { "n": { "value": n } } }))
    }

    /// Finds and completes one at a time.
    pub fn complete_tasks(&self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| {
            let tasks = self.admin.get("/engine-rest/task?maxResults=1").ok();
            self.admin.post(&format!("/engine-rest/task/{}/complete", text(&tasks[0]["id"])?), json!({})).ok();
            Ok(())
        })
    }

    /// Checks a count of Camunda's API, such as `task/count`.
    pub fn expect(&self, query: &str, wanted: usize) -> Result<()> {
        let found = &self.admin.get(&format!("/engine-rest/{query}")).ok()["count"];
        ensure!(*found == wanted, "{query} gave {found}, not {wanted}");
        Ok(())
    }
}

/// The first call hashes the password, which no step should pay for.
fn sign_in(server: &Server) -> Client {
    let admin = Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD);
    admin.get("/api/v1/me").ok();
    admin
}

/// The user and system time that begin at this field after the program's name.
fn cpu_time(process: &str, field: usize) -> Result<Duration> {
    let stat = fs::read_to_string(format!("{process}/stat"))?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(field).take(2);
    Ok(TICK * fields.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}

pub fn text(value: &Value) -> Result<&str> {
    value.as_str().with_context(|| format!("expected text, got {value}"))
}

/// Looks less often as time passes, so that looking costs little and adds at most a twentieth.
pub fn wait_until(mut is_done: impl FnMut() -> bool) -> Result<()> {
    let began = Instant::now();
    while !is_done() {
        ensure!(began.elapsed() < PATIENCE, "it was not done after {PATIENCE:?}");
        thread::sleep(began.elapsed() / 20);
    }
    Ok(())
}
