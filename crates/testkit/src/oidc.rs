//! A real OpenID provider, and a person's way through its pages.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Client, Daemon, Installer, free_port};

const FORM: &str = "application/x-www-form-urlencoded";

/// npm's `oidc-provider`, with the clients that `tools/oidc/provider.mjs` lists.
pub struct IdentityProvider {
    running: Option<Daemon>,
    folder: TempDir,
    port: u16,
    callbacks: Vec<String>,
}

impl IdentityProvider {
    /// It does not run until [`Self::resume`].
    pub fn stopped(callbacks: Vec<String>) -> Self {
        Self { running: None, folder: TempDir::new().expect("a folder"), port: free_port(), callbacks }
    }

    /// Starts it, with a new signing key in place of any earlier one.
    pub fn resume(&mut self) {
        self.kill();
        let tools = Installer::NPM.install(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/oidc"), "oidc");
        let mut node = Command::new("node");
        node.arg(tools.join("provider.mjs")).arg(self.port.to_string()).args(&self.callbacks);
        let folder = self.folder.path();
        self.running = Some(Daemon::start(node.current_dir(folder), self.port, &folder.join("log")));
    }

    pub fn kill(&mut self) {
        self.running = None;
    }

    pub fn issuer(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Logs in and consents, beginning at `url`. Gives the callback to which the provider then sends the browser.
    pub fn log_in(&self, url: &str, subject: &str, claims: Value) -> String {
        let people = serde_json::json!({ subject: claims });
        fs::write(self.folder.path().join("people.json"), people.to_string()).expect("write the claims");
        let (issuer, mut url, mut jar) = (self.issuer(), url.to_owned(), BTreeMap::<String, String>::new());
        let mut forms = [format!("prompt=login&login={subject}&password=any"), "prompt=consent".to_owned()].into_iter();
        while let Some(path) = url.strip_prefix(&issuer).or(url.starts_with('/').then_some(url.as_str())) {
            let cookies: Vec<_> = jar.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let browser = Client::anonymous(&issuer).with_header("Cookie", &cookies.join("; "));
            let reply = match path.starts_with("/interaction/") {
                true => browser.send("POST", path, FORM, forms.next().expect("no third page").as_bytes()),
                false => browser.get(path),
            };
            jar.extend(reply.cookies());
            url = reply.header("location").unwrap_or_else(|| panic!("{path} answered {}", reply.text)).to_owned();
        }
        url
    }

    /// The token endpoint's reply to a client, whose id is given percent-encoded.
    pub fn tokens(&self, client: &str, form: &str) -> Value {
        let client = Client::basic(&self.issuer(), client, &format!("{client}%20%2Bsecret"));
        client.send("POST", "/token", FORM, form.as_bytes()).ok()
    }
}
