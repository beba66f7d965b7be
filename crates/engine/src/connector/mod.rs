//! The `http-connector`. Its job is leased like any other, and its request is made between two commands.

mod hosts;
mod simulation;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{FailJob, PrepareRequest, TakeResponse};
use paraf_kernel::process::Variables;
use paraf_kernel::{Code, Error, Id};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, ClientBuilder, Request, Response, StatusCode};

pub use hosts::AllowedHost;
pub use simulation::SiteAnswer;
pub(crate) use simulation::Sites;

use crate::Engine;
use crate::delegates::causes;
use crate::executor::{Verdict, judge};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 10;

/// What the `http-connector` may do. By default it may call nobody.
#[derive(Clone, Debug)]
pub struct ConnectorSettings {
    pub hosts: Vec<AllowedHost>,
    /// For the whole exchange, with the body of the response.
    pub timeout: Duration,
    pub max_response_bytes: usize,
}

pub(crate) struct Connector {
    settings: ConnectorSettings,
    client: Client,
}

impl Default for ConnectorSettings {
    fn default() -> Self {
        Self { hosts: Vec::new(), timeout: Duration::from_secs(60), max_response_bytes: 8 << 20 }
    }
}

impl Engine {
    /// Replaces the settings of the `http-connector`. It fails if TLS cannot be set up.
    pub fn configure_connector(&self, settings: ConnectorSettings) -> Result<(), Error> {
        let connector = (!settings.hosts.is_empty()).then(|| Connector::new(settings)).transpose()?;
        *self.0.connector.write() = connector.map(Arc::new);
        Ok(())
    }

    pub(crate) async fn make_request(&self, caller: &Caller, job: Id, lease: &Name) -> Verdict {
        let mut refused = false;
        let result = async {
            let Some(inputs) = self.execute(caller, PrepareRequest { job, lease: lease.clone() }).await? else {
                return Ok(());
            };
            let request = wire::request(job, &inputs).map_err(failed)?;
            let admits =
                |connector: &Arc<Connector>| connector.settings.hosts.iter().any(|host| host.admits(request.url()));
            let (host, simulated) = (wire::authority(request.url()), self.0.simulated_sites.read().clone());
            let connector = self.0.connector.read().clone().filter(admits);
            let response = match (simulated, connector) {
                (Some(sites), _) => simulation::exchange(&sites, &host, &inputs)?,
                (None, Some(connector)) => connector.exchange(request, wire::fails_on_error_status(&inputs)).await?,
                (None, None) => {
                    refused = true;
                    let remedy = "add it to `connector-hosts` (--connector-hosts, PARAF_CONNECTOR_HOSTS)";
                    return Err(failed(format!("the host {host} is not allowed; {remedy}")));
                }
            };
            self.execute(caller, TakeResponse { job, lease: lease.clone(), response }).await
        };
        let result = result.await;
        let record =
            |message| self.execute(caller, FailJob { job, lease: Some(lease.clone()), message, hopeless: refused });
        judge(result, record).await
    }
}

impl Connector {
    fn new(settings: ConnectorSettings) -> Result<Self, Error> {
        let hosts = settings.hosts.clone();
        let redirect = move |attempt: Attempt<'_>| {
            let (first, next) = (&attempt.previous()[0], attempt.url());
            let stays = next.host_str() == first.host_str() && (next.scheme() == "https" || first.scheme() == "http");
            match stays && hosts.iter().any(|host| host.admits(next)) {
                true if attempt.previous().len() > MOST_REDIRECTS => attempt.error("there are too many redirects"),
                true => attempt.follow(),
                false => attempt.stop(),
            }
        };
        let client = client(Policy::custom(redirect)).timeout(settings.timeout);
        let unusable =
            |error| Code::Internal.because(format!("the http-connector cannot be set up: {}", causes(&error)));
        Ok(Self { settings, client: client.build().map_err(unusable)? })
    }

    /// Messages name only the host, because the rest of a URL may hold a secret.
    async fn exchange(&self, request: Request, fail_on_error_status: bool) -> Result<Variables, Error> {
        let (host, limit) = (wire::authority(request.url()), self.settings.max_response_bytes);
        let broken = |error: reqwest::Error| failed(format!("{host}: {}", causes(&error.without_url())));
        let mut response = self.client.execute(request).await.map_err(broken)?;
        check_status(&host, response.status(), fail_on_error_status)?;
        let too_large = || failed(format!("the response of {host} is larger than the limit of {limit} bytes"));
        let body = body_within(&mut response, limit).await.map_err(broken)?.ok_or_else(too_large)?;
        Ok(wire::response(response.status(), response.headers(), &body))
    }
}

/// What all of the engine's HTTP clients share.
pub(crate) fn client(redirects: Policy) -> ClientBuilder {
    Client::builder()
        .no_proxy()
        .referer(false)
        .redirect(redirects)
        .user_agent(concat!("paraf/", env!("CARGO_PKG_VERSION")))
        .http1_title_case_headers()
        .connect_timeout(CONNECT_TIMEOUT)
}

/// None as soon as it is known to have more than `limit` bytes.
pub(crate) async fn body_within(response: &mut Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

fn check_status(host: &str, status: StatusCode, fail_on_error: bool) -> Result<(), Error> {
    if fail_on_error && status.as_u16() >= 400 { Err(failed(format!("{host} answered {status}"))) } else { Ok(()) }
}

fn failed(cause: String) -> Error {
    Code::ExecutionFailed.because(format!("http-connector: {cause}"))
}
