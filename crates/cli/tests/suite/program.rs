//! Runs the binary in a folder of its own.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub fn binary() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_paraf"))
}

pub fn example(name: &str) -> String {
    fs::read_to_string(paraf_testkit::workspace_root().join("examples").join(name)).unwrap()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (path, text) in files.iter().map(|(name, text)| (folder.path(name), text)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Without the developer's own `PARAF_*` variables.
    pub fn paraf(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("PARAF_")) {
            command.env_remove(name);
        }
        command.env("XDG_STATE_HOME", paraf_testkit::state_home(binary()));
        command.args(args).current_dir(self.0.path());
        command
    }
}

/// Runs a command to its end, asserts its exit status, and gives its stdout and then its stderr.
#[track_caller]
pub fn exits_with(status: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[track_caller]
pub fn assert_says(output: &str, parts: &[&str]) {
    for part in parts {
        assert!(output.contains(part), "expected {part:?} in:\n{output}");
    }
}

/// A server whose stdout matters, which [`paraf_testkit::Server`] does not keep.
pub struct Running {
    child: Child,
    pub url: String,
    /// What it printed before it was ready.
    pub preamble: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut running = Self { child, url: String::new(), preamble: String::new() };
        let mut lines = BufReader::new(running.child.stdout.as_mut().unwrap()).lines();
        while running.url.is_empty() {
            let line = lines.next().expect("the server ended before it was ready").unwrap();
            match line.strip_prefix("Paraf is listening on ") {
                Some(url) => running.url = url.to_owned(),
                None => running.preamble += &(line + "\n"),
            }
        }
        running
    }

    /// Sends a signal such as `TERM`, and asserts an orderly exit.
    pub fn stop(mut self, signal: &str) {
        exits_with(0, Command::new("sh").args(["-c", &format!("kill -s {signal} {}", self.child.id())]));
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
