//! Programs that a package manager installs under `target` on first use.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::programs::run;
use crate::workspace_root;

const PATIENCE: Duration = Duration::from_secs(180);

pub struct Installer {
    /// The file that names the versions.
    pub pins: &'static str,
    pub command: &'static str,
}

impl Installer {
    pub const MAVEN: Self = Self {
        pins: "pom.xml",
        command: "rm -rf jars && mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=jars",
    };
    pub const NPM: Self = Self { pins: "package-lock.json", command: "npm ci --no-audit --no-fund" };
    pub const PIP: Self = Self {
        pins: "requirements.txt",
        command: "python3 -m venv --clear venv && venv/bin/pip install --quiet --requirement requirements.txt",
    };

    /// Gives a copy of the folder `source`, in which its packages stay installed until their pins change.
    pub fn install(&self, source: &Path, name: &str) -> PathBuf {
        let folder = workspace_root().join("target/tools").join(name);
        fs::create_dir_all(&folder).expect("create a folder under target");
        let turn = File::create(folder.join("lock")).expect("create a lock file");
        turn.lock().expect("take the lock");
        run(Command::new("cp").arg("-Ru").arg(source.join(".")).arg(&folder));
        self.install_in_place(&folder);
        folder
    }

    pub fn install_in_place(&self, folder: &Path) {
        let (pins, installed) = (fs::read(folder.join(self.pins)).expect("read the pins"), folder.join("installed"));
        if !fs::read(&installed).is_ok_and(|earlier| earlier == pins) {
            run(Command::new("sh").args(["-c", self.command]).current_dir(folder));
            fs::write(&installed, pins).expect("note what is installed");
        }
    }
}

/// A program that is killed when this is dropped, or when this process ends in whatever way.
pub struct Daemon(Child);

impl Daemon {
    /// Runs what `command` describes with its output in `log`, and waits until it listens on the loopback port.
    pub fn start(command: &Command, port: u16, log: &Path) -> Self {
        let output = File::options().create(true).append(true).open(log).expect("open the log");
        let mut watched = Command::new("sh");
        watched.args(["-c", r#""$@" & read -r _; kill -9 $!; wait"#, "watchdog"]);
        watched.arg(command.get_program()).args(command.get_args());
        watched.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        watched.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
        watched.stdin(Stdio::piped()).stderr(output.try_clone().expect("share the log")).stdout(output);
        let (daemon, began) = (Self(watched.spawn().expect("start sh")), Instant::now());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let said = || fs::read_to_string(log).unwrap_or_default();
            assert!(began.elapsed() < PATIENCE, "{:?} does not listen:\n{}", command.get_program(), said());
            thread::sleep(Duration::from_millis(50));
        }
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input first.
        let _ = self.0.wait();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a free port").port()
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(began.elapsed() < PATIENCE, "waited in vain until {what}"),
        }
        thread::sleep(Duration::from_millis(50));
    }
}
