//! The connection to the SMTP server. No message here quotes its URL or an address.

use std::net::IpAddr;
use std::time::Duration;

use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use paraf_kernel::{Code, Error};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Smtp(AsyncSmtpTransport<Tokio1Executor>);

pub(super) enum Trouble {
    Recipient(String),
    Server(String),
}

impl Smtp {
    pub fn at(url: &str) -> Result<Self, Error> {
        let builder = with_tls(url).and_then(|url| AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).ok());
        let advice = "smtp-url must be smtp://[USER:PASSWORD@]HOST[:PORT][?tls=required|none] or smtps://…";
        Ok(Self(builder.ok_or_else(|| Code::InvalidRequest.because(advice))?.build()))
    }

    pub async fn send(&self, message: Message) -> Result<(), Trouble> {
        let is_ascii = message.envelope().to().iter().all(|address| AsRef::<str>::as_ref(address).is_ascii());
        let error = match tokio::time::timeout(PATIENCE, self.0.send(message)).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => error,
            Err(_) => return Err(Trouble::Server("the SMTP server took too long".to_owned())),
        };
        Err(match error.status().map(u16::from) {
            // It is closing, or objects to the connection or the credentials.
            Some(421 | 454 | 521 | 530 | 534 | 535 | 538) => Trouble::Server(error.to_string()),
            Some(status) => Trouble::Recipient(format!("the SMTP server answered {status}")),
            None if error.is_client() && !is_ascii => Trouble::Recipient(error.to_string()),
            None => Trouble::Server(error.to_string()),
        })
    }
}

/// Off loopback, `smtp://` needs STARTTLS unless it says `tls=none`.
fn with_tls(url: &str) -> Option<Url> {
    let mut url = Url::parse(url).ok()?;
    let host = url.host_str()?.trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let query = match (url.scheme(), url.query()) {
        ("smtps", None) | ("smtp", Some("tls=none")) => None,
        ("smtp", None) if is_loopback => None,
        ("smtp", None | Some("tls=required")) => Some("tls=required"),
        _ => return None,
    };
    url.set_query(query);
    Some(url)
}
