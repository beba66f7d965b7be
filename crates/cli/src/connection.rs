//! Calls to a running server, in the name of whoever runs the command.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use paraf_engine::access::FIRST_USER;

use reqwest::{Client, Method, RequestBuilder, Url};
use serde_json::Value;

pub const SIGN_IN_HELP: &str = "It signs in with the token in PARAF_TOKEN, or as --user with PARAF_PASSWORD.";

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Args)]
pub struct Connection {
    /// The server
    #[arg(long, global = true, env = "PARAF_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// Whose password PARAF_PASSWORD is: ID, or TENANT/ID
    #[arg(long, global = true, env = "PARAF_USER", default_value = FIRST_USER)]
    user: String,
}

impl Connection {
    /// `path` has the segments after `/api/v1`.
    pub fn address(&self, path: &[&str]) -> Result<Url> {
        self.within(&["api", "v1"], path)
    }

    fn within(&self, base: &[&str], path: &[&str]) -> Result<Url> {
        let mut url = self.url.clone();
        url.path_segments_mut().ok().context("--url must be an HTTP address")?.pop_if_empty().extend(base).extend(path);
        Ok(url)
    }

    pub fn post(&self, path: &[&str], body: &Value) -> Result<RequestBuilder> {
        Ok(self.request(Method::POST, path, &[])?.json(body))
    }

    pub fn request(&self, method: Method, path: &[&str], query: &[(String, String)]) -> Result<RequestBuilder> {
        self.signed(method, self.address(path)?, query)
    }

    /// `path` has the segments after `/engine-rest`.
    pub fn camunda(&self, method: Method, path: &[&str], query: &[(String, String)]) -> Result<RequestBuilder> {
        self.signed(method, self.within(&["engine-rest"], path)?, query)
    }

    fn signed(&self, method: Method, mut url: Url, query: &[(String, String)]) -> Result<RequestBuilder> {
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let request = Client::builder().timeout(PATIENCE).build()?.request(method, url);
        match (env::var("PARAF_TOKEN"), env::var("PARAF_PASSWORD")) {
            (Ok(token), _) => Ok(request.bearer_auth(token.trim())),
            (_, Ok(password)) => Ok(request.basic_auth(&self.user, Some(password))),
            _ => bail!("set PARAF_TOKEN to a token, or PARAF_PASSWORD to the password of --user"),
        }
    }

    /// The reply, or else the problem that the server names.
    pub async fn send(&self, request: RequestBuilder) -> Result<Result<Value, Value>> {
        let unreachable =
            || format!("no reply from {} (--url names a running server)", self.url.origin().ascii_serialization());
        let response = request.send().await.with_context(unreachable)?;
        let (status, body) = (response.status(), response.bytes().await.with_context(unreachable)?);
        let json: Option<Value> = if status == 204 { Some(Value::Null) } else { serde_json::from_slice(&body).ok() };
        let json =
            json.filter(|json| status.is_success() || json["detail"].is_string() || json["parafCode"].is_string());
        let json = json.with_context(|| format!("the reply, with status {status}, is not Paraf's; check --url"))?;
        Ok(if status.is_success() { Ok(json) } else { Err(json) })
    }
}
