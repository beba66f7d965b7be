//! The dialogue with the SMTP server. No message here quotes its URL or a recipient's address.
//!
//! It is led step by step, because only the step at which the server objects tells whose fault that is.

use std::net::IpAddr;
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::join_all;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection as Connection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, Extension, MailBodyParameter, MailParameter};
use lettre::transport::smtp::{Error as SmtpError, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use lettre::{Address, Message};
use paraf_kernel::{Code, Error};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use url::{Host, Url};

/// For connecting, and again for the envelope.
const PATIENCE: Duration = Duration::from_secs(30);
/// For the reply to the text (RFC 5321, 4.5.3.2.6). The server has the mail by then, so each try would deliver it.
const PATIENCE_FOR_RECEIPT: Duration = Duration::from_mins(10);
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) struct Smtp {
    host: String,
    port: u16,
    security: Security,
    hello: ClientId,
    credentials: Option<Credentials>,
    idle: Mutex<Vec<Connection>>,
}

enum Security {
    None,
    StartTls(TlsParameters),
    Tls(TlsParameters),
}

pub(super) enum Trouble {
    Recipient(String),
    Server(String),
}

impl Smtp {
    pub fn at(url: &str, public_url: &Url) -> Result<Self, Error> {
        let advice = "smtp-url must be smtp://[USER:PASSWORD@]HOST[:PORT][?tls=required|none] or smtps://…";
        Self::read(url, public_url).ok_or_else(|| Code::InvalidRequest.because(advice))
    }

    /// Off loopback, `smtp://` needs STARTTLS unless it says `tls=none`.
    fn read(url: &str, public_url: &Url) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| url.fragment().is_none())?;
        let host = url.host_str()?.trim_matches(['[', ']']).to_owned();
        let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let tls = || TlsParameters::new(host.clone()).ok();
        let (security, port) = match (url.scheme(), url.query()) {
            ("smtps", None) => (Security::Tls(tls()?), SUBMISSIONS_PORT),
            ("smtp", Some("tls=none")) => (Security::None, SMTP_PORT),
            ("smtp", None) if is_loopback => (Security::None, SMTP_PORT),
            ("smtp", None | Some("tls=required")) => (Security::StartTls(tls()?), SUBMISSION_PORT),
            _ => return None,
        };
        let decoded = |text| percent_decode_str(text).decode_utf8().ok().map(String::from);
        let credentials = match url.password() {
            Some(password) => Some(Credentials::new(decoded(url.username())?, decoded(password)?)),
            None => None,
        };
        // Relays turn away a client that calls itself 127.0.0.1, as the library would.
        let hello = match (url.path().trim_matches('/'), public_url.host()?) {
            ("", Host::Ipv4(address)) => ClientId::Ipv4(address),
            ("", Host::Ipv6(address)) => ClientId::Ipv6(address),
            ("", Host::Domain(name)) | (name, _) => ClientId::Domain(name.to_owned()),
        };
        Some(Self { host, port: url.port().unwrap_or(port), security, hello, credentials, idle: Mutex::default() })
    }

    pub async fn send(&self, message: Message) -> Result<(), Trouble> {
        let mut connection = within(PATIENCE, self.connection().map_err(Trouble::of_server)).await?;
        let sent = transact(&mut connection, &message).await;
        match sent {
            Ok(()) => self.idle.lock().push(connection),
            Err(_) => close(connection).await,
        }
        sent
    }

    pub async fn hang_up(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        join_all(idle.into_iter().map(close)).await;
    }

    async fn connection(&self) -> Result<Connection, SmtpError> {
        let idle = self.idle.lock().pop();
        if let Some(mut connection) = idle
            && connection.test_connected().await
        {
            return Ok(connection);
        }
        let at_once = if let Security::Tls(tls) = &self.security { Some(tls.clone()) } else { None };
        let address = (self.host.as_str(), self.port);
        let mut connection = Connection::connect_tokio1(address, Some(PATIENCE), &self.hello, at_once, None).await?;
        if let Security::StartTls(tls) = &self.security {
            connection.starttls(tls.clone(), &self.hello).await?;
        }
        if let Some(credentials) = &self.credentials {
            connection.auth(DEFAULT_MECHANISMS, credentials).await?;
        }
        Ok(connection)
    }
}

async fn transact(connection: &mut Connection, message: &Message) -> Result<(), Trouble> {
    let (envelope, text) = (message.envelope(), message.formatted());
    let is_ascii = |address: &Address| AsRef::<str>::as_ref(address).is_ascii();
    let (plain_sender, plain_recipients) = (envelope.from().is_none_or(is_ascii), envelope.to().iter().all(is_ascii));
    let mut options = Vec::new();
    if !(plain_sender && plain_recipients && text.is_ascii()) {
        if !connection.server_info().supports_feature(Extension::SmtpUtfEight) {
            let blamed = if plain_sender { Trouble::Recipient } else { Trouble::Server };
            return Err(blamed("the SMTP server takes only ASCII addresses".to_owned()));
        }
        options = vec![MailParameter::SmtpUtfEight, MailParameter::Body(MailBodyParameter::EightBitMime)];
    }
    let out_of_turn = || Trouble::Server("the SMTP server answered out of turn".to_owned());
    let announce = async {
        connection.command(Mail::new(envelope.from().cloned(), options)).await.map_err(Trouble::of_server)?;
        for to in envelope.to() {
            connection.command(Rcpt::new(to.clone(), Vec::new())).await.map_err(Trouble::of_mail)?;
        }
        connection.command(Data).await.map_err(Trouble::of_mail)
    };
    within(PATIENCE, announce).await?.has_code(354).then_some(()).ok_or_else(out_of_turn)?;
    let receipt = within(PATIENCE_FOR_RECEIPT, connection.message(&text).map_err(Trouble::of_mail)).await?;
    receipt.has_code(250).then_some(()).ok_or_else(out_of_turn)
}

async fn within<T>(patience: Duration, step: impl Future<Output = Result<T, Trouble>>) -> Result<T, Trouble> {
    timeout(patience, step).await.unwrap_or_else(|_| Err(Trouble::Server("the SMTP server took too long".to_owned())))
}

async fn close(mut connection: Connection) {
    let _ = timeout(FAREWELL, connection.abort()).await;
}

impl Trouble {
    /// For the steps before a recipient is named.
    fn of_server(error: SmtpError) -> Self {
        Self::Server(error.to_string())
    }

    fn of_mail(error: SmtpError) -> Self {
        match error.status().map(u16::from) {
            // It is closing, or objects to the connection or the credentials.
            None | Some(421 | 454 | 521 | 530 | 534 | 535 | 538) => Self::of_server(error),
            Some(status) => Self::Recipient(format!("the SMTP server answered {status}")),
        }
    }
}
