//! A server with the sample organisation, the programs that run beside it, and the outside services that they call.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use paraf_testkit::{ADMIN_PASSWORD, Client, Server};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::office::{admin, id, last_task, token};
use crate::program::{Folder, example};

pub struct Stage {
    pub folder: Folder,
    pub server: Server,
    pub admin: Client,
}

impl Stage {
    pub fn new(definition: &str, config: &str) -> Self {
        let folder = Folder::with(&[("paraf.toml", config), ("definition.yaml", definition)]);
        let server = serve(&folder, "127.0.0.1:0");
        let stage = Self { admin: admin(&server), folder, server };
        stage.admin.send("PATCH", "/api/v1/directory", "application/yaml", example("org.yaml").as_bytes()).ok();
        let mut deploy = stage.folder.paraf(&["admin", "deploy", "definition.yaml"]);
        Job::start(stage.sign_in(&mut deploy, "admin")).ends_with(0);
        stage
    }

    /// At the same address, after `server.kill()`.
    pub fn restart(&mut self) {
        self.server = serve(&self.folder, &self.server.address().to_string());
        self.admin = admin(&self.server);
    }

    pub fn sign_in<'a>(&self, command: &'a mut Command, user: &str) -> &'a mut Command {
        command.env("PARAF_URL", self.server.url()).env("PARAF_TOKEN", token(&self.admin, user))
    }

    pub fn client(&self, user: &str) -> Client {
        Client::bearer(self.server.url(), &token(&self.admin, user))
    }

    pub fn request(&self, id: &str) -> Value {
        self.admin.get(&format!("/api/v1/requests/{id}")).ok()
    }

    pub fn decide(&self, user: &str, request: &str, verdict: &str) {
        let task = last_task(&self.request(request));
        self.client(user).post(&format!("{task}/{verdict}"), json!({ "revision": 1, "reason": "Seen." })).ok();
    }

    pub fn cancel(&self, request: &str) {
        self.client("operator").post(&format!("/api/v1/requests/{request}/cancel"), json!({ "reason": "No." })).ok();
    }

    /// The state, and then the outcome of each attempt.
    pub fn story(&self, request: &str) -> String {
        let request = self.request(request);
        let attempts = self.admin.get(&format!("/api/v1/requests/{}/attempts", id(&request))).ok();
        let outcomes = attempts["items"].as_array().unwrap().iter().map(|attempt| &attempt["outcome"]);
        let words = [&request["state"]].into_iter().chain(outcomes).map(|word| word.as_str().unwrap_or("running"));
        words.collect::<Vec<_>>().join(" ")
    }
}

fn serve(folder: &Folder, address: &str) -> Server {
    let mut serve = folder.paraf(&["serve", "--config", "paraf.toml", "--listen", address]);
    Server::spawn("Paraf", serve.env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD))
}

#[track_caller]
pub fn eventually<T>(what: impl Fn() -> String, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain for {}", what());
        thread::sleep(Duration::from_millis(20));
    }
}

/// A program in the background, killed when dropped.
pub struct Job {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Job {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdin(Stdio::piped()).stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().to_lowercase().ends_with("_proxy")) {
            command.env_remove(name);
        }
        let child = command.spawn().unwrap_or_else(|error| panic!("install {:?}: {error}", command.get_program()));
        Self { child, stdout, stderr }
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Waits until stderr has a line with this in it, and gives the rest of that line.
    #[track_caller]
    pub fn says(&self, part: &str) -> String {
        let rest = || Some(self.stderr().split_once(part)?.1.split_once('\n')?.0.to_owned());
        eventually(|| format!("{part:?} in:\n{}", self.stderr()), rest)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn status(&mut self) -> Option<i32> {
        let stderr = self.stderr.path().to_owned();
        let what = || format!("the end of a program that said:\n{}", fs::read_to_string(&stderr).unwrap());
        eventually(what, || self.child.try_wait().unwrap()).code()
    }

    #[track_caller]
    pub fn ends_with(&mut self, status: i32) {
        assert_eq!(self.status(), Some(status), "{}", self.stderr());
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// An HTTP request that a test answers by hand. Dropping it hangs up.
pub struct Call {
    stream: TcpStream,
    pub key: String,
    pub body: Value,
}

impl Call {
    #[track_caller]
    pub fn to(service: &TcpListener) -> Self {
        service.set_nonblocking(true).unwrap();
        Self::read(eventually(|| "a call".into(), || service.accept().ok()).0)
    }

    pub fn read(stream: TcpStream) -> Self {
        stream.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            let mut headers = head.iter().filter_map(|line| line.split_once(": "));
            headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value).to_owned()
        };
        let mut body = vec![0; header("Content-Length").parse().unwrap_or(0)];
        reader.read_exact(&mut body).unwrap();
        Self { key: header("Idempotency-Key"), body: serde_json::from_slice(&body).unwrap_or_default(), stream }
    }

    /// A redirect leads back to the same service.
    pub fn reply(mut self, status: u16, body: &str) {
        let head = format!("Location: /again\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(self.stream, "HTTP/1.1 {status} Reply\r\n{head}\r\n\r\n{body}").unwrap();
    }
}

/// Gives a service's socket and its URL.
pub fn service() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    (listener, url)
}
