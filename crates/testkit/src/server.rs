//! A server in a process of its own.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs, thread};

use tempfile::NamedTempFile;

pub const ADMIN_USER: &str = "admin";
pub const ADMIN_PASSWORD: &str = "throwaway-admin-password";

const START_LIMIT: Duration = Duration::from_secs(180);

/// Where this test run's servers keep their signing keys, in place of the developer's home folder.
pub fn state_home(binary: &Path) -> PathBuf {
    static STARTED: LazyLock<u128> = LazyLock::new(|| UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    binary.with_file_name("state").join(STARTED.to_string())
}

/// A running server, killed when dropped.
pub struct Server {
    process: Process,
    address: SocketAddr,
    url: String,
}

impl Server {
    /// Runs `paraf serve` on a free loopback port, and waits until it listens.
    pub fn start(binary: &Path, database: &str, extra_args: &[&str]) -> Self {
        Self::start_on(0, binary, database, extra_args)
    }

    pub fn start_on(port: u16, binary: &Path, database: &str, extra_args: &[&str]) -> Self {
        let mut command = Command::new(binary);
        // A developer's own settings must not change what is tested.
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("PARAF_")) {
            command.env_remove(name);
        }
        command.env("XDG_STATE_HOME", state_home(binary));
        command.args(["serve", "--listen", &format!("127.0.0.1:{port}"), "--database", database]).args(extra_args);
        Self::spawn("Paraf", command.env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD))
    }

    /// Runs any command, and waits until it prints `NAME is listening on http://ADDRESS`.
    pub fn spawn(name: &str, command: &mut Command) -> Self {
        let log = NamedTempFile::with_prefix("paraf-log-").expect("create a temporary file");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen().expect("open the log"));
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        let mut process = Process { child, log };

        let stdout = BufReader::new(process.child.stdout.take().expect("a piped stdout"));
        let announcement = format!("{name} is listening on http://");
        let (sender, addresses) = mpsc::channel();
        // Reads to the end, so that the server never blocks on a full pipe.
        thread::spawn(move || {
            for line in stdout.split(b'\n').map_while(Result::ok) {
                if let Some(address) = String::from_utf8_lossy(&line).strip_prefix(&announcement) {
                    let _ = sender.send(address.trim().to_owned());
                }
            }
        });
        let Ok(address) = addresses.recv_timeout(START_LIMIT) else {
            process.kill();
            panic!("{name} did not start listening. Its stderr:\n{}", process.stderr());
        };
        let address = address.parse().unwrap_or_else(|_| panic!("{name} announced {address:?}, expected IP:PORT"));
        Self { process, address, url: format!("http://{address}") }
    }

    /// `http://127.0.0.1:PORT`, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }

    /// What the server has written to its stderr so far.
    pub fn stderr(&self) -> String {
        self.process.stderr()
    }

    /// Sends a signal such as `TERM` or `STOP`.
    pub fn signal(&self, name: &str) {
        crate::programs::run(Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.pid())]));
    }

    /// Waits until the process has ended by itself.
    pub fn exit_code(&mut self) -> Option<i32> {
        crate::eventually("the server ends", || self.process.child.try_wait().expect("ask after the process")).code()
    }

    /// Sends SIGKILL and waits until the process is gone.
    pub fn kill(&mut self) {
        self.process.kill();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("stderr of the server at {}:\n{}", self.url, self.stderr());
        }
    }
}

struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
