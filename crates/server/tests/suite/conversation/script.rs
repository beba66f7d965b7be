//! Reads a conversation, and holds one side of it.

use std::collections::BTreeMap;
use std::fs;

use paraf_testkit::{Client, Reply};
use serde_json::Value;

const BOUNDARY: &str = "conversation-boundary";

pub enum Step {
    As(String),
    Wait(u64),
    Receiver(String),
    Sealing,
    Differs(Vec<String>),
    OnlyParaf,
    Exchange(Exchange),
}

pub struct Exchange {
    pub only_paraf: bool,
    pub method: String,
    pub path: String,
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: String,
    expected: String,
}

/// A client, with the names that its replies have bound.
pub struct Party {
    pub client: Client,
    pub bound: BTreeMap<String, String>,
    deployments: Vec<String>,
    tidies: bool,
}

/// Each step comes with its line's number.
pub fn read(text: &str) -> Vec<(usize, Step)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        match lines.last_mut().filter(|_| line.starts_with(' ')) {
            Some((_, begun)) => *begun += &format!(" {}", line.trim()),
            None => lines.push((number, line.to_owned())),
        }
    }
    let (mut steps, mut headers) = (Vec::new(), Vec::new());
    for (number, line) in lines {
        let step = match word(&line) {
            ("header", header) => {
                headers.extend(header.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned())));
                continue;
            }
            ("as", user) => Step::As(user.to_owned()),
            ("wait", seconds) => Step::Wait(seconds.parse().unwrap()),
            ("receiver", name) => Step::Receiver(name.to_owned()),
            ("sealing", "on") => Step::Sealing,
            ("differs", fields) => Step::Differs(fields.split(' ').map(str::to_owned).collect()),
            ("paraf", "only") => Step::OnlyParaf,
            ("paraf", rest) => Step::Exchange(exchange(rest, true, std::mem::take(&mut headers))),
            _ => Step::Exchange(exchange(&line, false, std::mem::take(&mut headers))),
        };
        steps.push((number, step));
    }
    steps
}

fn word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

fn exchange(line: &str, only_paraf: bool, headers: Vec<(String, String)>) -> Exchange {
    let line =
        line.strip_prefix("deploy ").map_or(line.to_owned(), |parts| format!("POST /deployment/create form {parts}"));
    let (request, reply) = line.split_once(" => ").unwrap_or_else(|| panic!("no ` => ` in {line}"));
    let ((method, rest), (status, expected)) = (word(request), word(reply));
    let [method, path, body, expected] = [method, word(rest).0, word(rest).1, expected].map(str::to_owned);
    Exchange { only_paraf, method, path, status: status.parse().unwrap(), headers, body, expected }
}

impl Exchange {
    /// Another request of the same method, without headers, whose reply binds no name.
    pub fn variant(&self, path: String, body: String) -> Self {
        let (method, expected) = (self.method.clone(), String::new());
        Self { only_paraf: true, method, path, status: self.status, headers: Vec::new(), body, expected }
    }

    /// The one whose path fits with the fewest placeholders.
    pub fn operation<'o, M: AsRef<str>>(&self, all: &'o [(M, String)]) -> Option<&'o (M, String)> {
        let own: Vec<_> = self.path.split('?').next()?.split('/').collect();
        let fits = |path: &str| {
            path.split('/').count() == own.len()
                && path.split('/').zip(&own).all(|(it, own)| it == *own || it.starts_with('{'))
        };
        let fitting = all.iter().filter(|(method, path)| method.as_ref() == self.method && fits(path));
        fitting.min_by_key(|(_, path)| path.split('/').map(|it| it.starts_with('{')).collect::<Vec<_>>())
    }
}

impl Party {
    pub fn new(client: Client, tidies: bool) -> Self {
        Self { client, bound: BTreeMap::new(), deployments: Vec::new(), tidies }
    }

    /// Another client with the same names.
    pub fn played_by(&self, client: Client) -> Self {
        Self { client, bound: self.bound.clone(), deployments: Vec::new(), tidies: false }
    }

    /// The reply, and how it is not as expected.
    pub fn ask(&mut self, exchange: &Exchange) -> (Reply, Vec<String>) {
        let client = exchange
            .headers
            .iter()
            .fold(self.client.clone(), |client, (name, value)| client.with_header(name, &self.filled(value)));
        let base =
            if exchange.path.starts_with("/api/") || exchange.path.starts_with("/rest/") { "" } else { "/engine-rest" };
        let (path, body) = (format!("{base}{}", self.filled(&exchange.path)), self.filled(&exchange.body));
        let reply = match body.strip_prefix("form ") {
            Some(parts) => {
                client.send(&exchange.method, &path, &format!("multipart/form-data; boundary={BOUNDARY}"), &form(parts))
            }
            None if body.is_empty() && exchange.method == "POST" => client.post(&path, serde_json::json!({})),
            None => client.send(&exchange.method, &path, "application/json", body.as_bytes()),
        };
        if exchange.path == "/deployment/create" && reply.status == 200 {
            self.deployments.extend(reply.json()["id"].as_str().map(str::to_owned));
        }
        let fits = match exchange.expected.strip_prefix("text ") {
            Some(text) => reply.text.contains(&self.filled(text)),
            None if exchange.expected.is_empty() => true,
            None => {
                let expected =
                    exchange.expected.parse().unwrap_or_else(|error| panic!("{error}: {}", exchange.expected));
                reply.text.parse().is_ok_and(|actual| self.fits(&actual, &expected))
            }
        };
        let fault =
            (reply.status != exchange.status || !fits).then(|| format!("got {} {:.1500}", reply.status, reply.text));
        (reply, Vec::from_iter(fault))
    }

    pub fn filled(&self, text: &str) -> String {
        // In reverse, so that a name is replaced before any that it begins with.
        self.bound.iter().rev().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    fn fits(&mut self, actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Object(actual), Value::Object(expected)) => {
                expected.iter().all(|(key, expected)| match key.starts_with('$') {
                    true => actual.iter().any(|(own, actual)| {
                        self.fits(actual, expected) && self.fits(&own.as_str().into(), &key.as_str().into())
                    }),
                    false => actual.get(key).is_some_and(|actual| self.fits(actual, expected)),
                })
            }
            (Value::Array(actual), Value::Array(expected)) => {
                actual.len() == expected.len()
                    && actual.iter().zip(expected).all(|(actual, expected)| self.fits(actual, expected))
            }
            (Value::String(actual), Value::String(name)) if name.starts_with('$') && !name.contains('{') => {
                self.bound.entry(name.clone()).or_insert_with(|| actual.clone()) == actual
            }
            (Value::String(actual), Value::String(part)) if part.starts_with('~') => actual.contains(&part[1..]),
            _ => actual == expected,
        }
    }
}

/// Camunda is left as it was found.
impl Drop for Party {
    fn drop(&mut self) {
        for id in self.deployments.iter().rev().filter(|_| self.tidies) {
            drop(self.client.try_send(
                "DELETE",
                &format!("/engine-rest/deployment/{id}?cascade=true&skipCustomListeners=true"),
                "",
                &[],
            ));
        }
    }
}

/// Of `name=value`, `name=@file` and bare files.
fn form(parts: &str) -> Vec<u8> {
    let mut form = Vec::new();
    for part in parts.split(' ') {
        let (name, file, text) = match part.split_once('=') {
            Some((name, value)) => (name, value.strip_prefix('@'), value),
            None => (part, Some(part), ""),
        };
        let filename =
            file.map(|file| format!("; filename=\"{}\"", file.rsplit('/').next().unwrap())).unwrap_or_default();
        form.extend(
            format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"{filename}\r\n\r\n").bytes(),
        );
        form.extend(file.map_or(text.into(), |file| fs::read(super::folder().join("models").join(file)).unwrap()));
        form.extend(b"\r\n");
    }
    form.extend(format!("--{BOUNDARY}--\r\n").bytes());
    form
}
