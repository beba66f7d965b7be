//! Requests at and past the limits of docs/limits.md, to a server that is killed if it takes too much memory or time.

mod pattern;

use std::process::Command;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server, on_both_databases, state_home};

use crate::program::binary;
use pattern::expand;

const MEMORY_KIB: u32 = 1 << 20;
/// Of processor time, for a whole table and a build that is not optimised.
const SECONDS: u32 = 120;
const FORM: &str = "multipart/form-data; boundary=part";
const LONGEST_REFUSAL: usize = 128 << 10;

on_both_databases!(requests_get_their_answers);

fn requests_get_their_answers(database: Database) {
    play(&database, include_str!("requests.txt"));
}

/// These are refused before a database is asked.
#[test]
fn files_get_their_answers() {
    play(&Database::new(Backend::Sqlite), include_str!("files.txt"));
}

fn serve(database: &Database) -> Server {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"ulimit -d {MEMORY_KIB} && ulimit -t {SECONDS} && exec "$@""#), "capped"]);
    command.arg(binary()).args(["serve", "--listen", "127.0.0.1:0", "--database", database.location()]);
    command.env_clear().env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD).env("XDG_STATE_HOME", state_home(binary()));
    // The cap counts what is only reserved: the allocator's first gigabyte, and each thread's stack.
    Server::spawn("Paraf", command.env("MIMALLOC_ARENA_RESERVE", "32MiB").env("TOKIO_WORKER_THREADS", "2"))
}

/// A row is `METHOD PATHS BODY => STATUS WORDS`, and indented lines continue it. `|` separates paths, and their statuses
/// where those differ. A body that begins with `@NAME` is uploaded as that file.
fn play(database: &Database, table: &str) {
    let (mut server, mut faults) = (serve(database), Vec::new());
    for row in table.replace("\n  ", " ").lines().filter(|row| !row.is_empty() && !row.starts_with("# ")) {
        let (request, expected) = row.rsplit_once(" => ").unwrap();
        let ((method, rest), (statuses, words)) = (word(request), word(expected));
        let (paths, body) = (expand(word(rest).0), expand(word(rest).1));
        for (path, status) in paths.split('|').zip(statuses.split('|').cycle()) {
            let fault = match send(&server, method, path, &body) {
                Err(error) => {
                    let fault = format!("no reply ({error}); the server said: {:.500}", server.stderr());
                    server.kill();
                    server = serve(database);
                    fault
                }
                Ok(reply) if reply.status.to_string() != status || !reply.text.contains(words) => {
                    format!("{} {:.400}", reply.status, reply.text)
                }
                Ok(reply) if reply.status >= 400 && reply.text.len() > LONGEST_REFUSAL => {
                    format!("a refusal of {} bytes", reply.text.len())
                }
                Ok(_) => continue,
            };
            faults.push(format!("{row}\n  {path:.80} gave {fault}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    assert!(!server.stderr().contains("panicked"));
}

fn send(server: &Server, method: &str, path: &str, body: &str) -> Result<paraf_testkit::Reply, String> {
    let (kind, body) = match body.strip_prefix('@').map(word) {
        Some((name, content)) => {
            let head = format!("Content-Disposition: form-data; name=\"file\"; filename=\"{name}\"");
            (FORM, format!("--part\r\n{head}\r\n\r\n{content}\r\n--part--\r\n"))
        }
        None if body.starts_with("--part") => (FORM, body.to_owned()),
        None if body.starts_with("users:") => ("application/yaml", body.to_owned()),
        None => ("application/json", body.to_owned()),
    };
    let client = Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD).with_header("Paraf-Csrf", "1");
    client.try_send(method, path, kind, body.as_bytes()).map_err(|error| error.to_string())
}

fn word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}
