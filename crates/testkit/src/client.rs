//! A blocking HTTP client that keeps its connections alive.

use std::borrow::Borrow;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

/// Why a request got no reply.
pub type ConnectionError = ureq::Error;

const JSON: &str = "application/json";
const BOUNDARY: &str = "paraf-testkit-7f3a9c1e5b";
const REPLY_LIMIT: Duration = Duration::from_secs(120);

/// Sends requests to one server. Any status is a [`Reply`]. No reply at all is a panic, except in the `try_` methods.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
    headers: HeaderMap,
}

impl Client {
    pub fn anonymous(url: &str) -> Self {
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(REPLY_LIMIT));
        Self { agent: config.build().into(), url: url.to_owned(), headers: HeaderMap::new() }
    }

    pub fn basic(url: &str, user: &str, password: &str) -> Self {
        let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
        Self::anonymous(url).with_header("Authorization", &format!("Basic {credentials}"))
    }

    pub fn bearer(url: &str, token: &str) -> Self {
        Self::anonymous(url).with_header("Authorization", &format!("Bearer {token}"))
    }

    /// A client that shares this one's connections and also sends the header, in place of any of that name.
    #[must_use]
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        let name: ureq::http::HeaderName = name.parse().expect("a valid header name");
        client.headers.insert(name, value.parse().expect("a valid header value"));
        client
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        answered(path, self.try_get(path))
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: impl Borrow<Value>) -> Reply {
        answered(path, self.try_post(path, body))
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: impl Borrow<Value>) -> Reply {
        self.send("PUT", path, JSON, body.borrow().to_string().as_bytes())
    }

    #[track_caller]
    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "", &[])
    }

    /// Sends any request. An empty `content_type` leaves that header out.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &[u8]) -> Reply {
        answered(path, self.try_send(method, path, content_type, body))
    }

    /// Deploys files, each given by its name and content.
    #[track_caller]
    pub fn deploy(&self, files: &[(&str, impl AsRef<[u8]>)]) -> Reply {
        self.upload("/engine-rest/deployment/create", files)
    }

    /// Posts files as a form, each under its own name.
    #[track_caller]
    pub fn upload(&self, path: &str, files: &[(&str, impl AsRef<[u8]>)]) -> Reply {
        let mut form = Vec::new();
        for (name, content) in files {
            let disposition = format!("Content-Disposition: form-data; name=\"{name}\"; filename=\"{name}\"");
            form.extend(format!("--{BOUNDARY}\r\n{disposition}\r\n\r\n").bytes());
            form.extend(content.as_ref());
            form.extend(b"\r\n");
        }
        form.extend(format!("--{BOUNDARY}--\r\n").bytes());
        let content_type = format!("multipart/form-data; boundary={BOUNDARY}");
        self.send("POST", path, &content_type, &form)
    }

    pub fn try_get(&self, path: &str) -> Result<Reply, ConnectionError> {
        self.try_send("GET", path, "", &[])
    }

    pub fn try_post(&self, path: &str, body: impl Borrow<Value>) -> Result<Reply, ConnectionError> {
        self.try_send("POST", path, JSON, body.borrow().to_string().as_bytes())
    }

    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: &[u8],
    ) -> Result<Reply, ConnectionError> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if !content_type.is_empty() {
            request = request.header("Content-Type", content_type);
        }
        // A request that cannot be built is the caller's mistake, and must not pass for a lost connection.
        let request = request.body(body).unwrap_or_else(|error| panic!("cannot send {method} {path}: {error}"));
        let response = if body.is_empty() && !matches!(method, "POST" | "PUT" | "PATCH") {
            self.agent.run(request.map(|_| ()))?
        } else {
            self.agent.run(request)?
        };
        let (head, mut body) = response.into_parts();
        let text = String::from_utf8_lossy(&body.with_config().read_to_vec()?).into_owned();
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, text })
    }
}

#[track_caller]
fn answered(path: &str, result: Result<Reply, ConnectionError>) -> Reply {
    match result {
        Ok(reply) => reply,
        Err(error) => panic!("no reply from {path}: {error}"),
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    /// The body, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.text) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}), got {} {:?}", self.status, self.text),
        }
    }

    /// Asserts a 2xx status, and returns the body as JSON, or null if there is none.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "expected success, got {} {}", self.status, self.text);
        if self.text.is_empty() { Value::Null } else { self.json() }
    }

    /// The names and values of the cookies that it sets.
    pub fn cookies(&self) -> impl Iterator<Item = (String, String)> {
        let lines = self.headers.get_all("set-cookie").iter().filter_map(|line| line.to_str().ok());
        let pairs = lines.filter_map(|line| line.split(';').next()?.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
