//! Answers the `http-connector` without a network, for testing models.

use std::sync::Arc;

use paraf_kernel::Error;
use paraf_kernel::process::Variables;
use reqwest::StatusCode;

use super::{check_status, failed, wire};
use crate::Engine;

/// What a simulated site answers.
#[derive(Clone, Debug)]
pub struct SiteAnswer {
    pub status: u16,
    pub headers: Variables,
    pub body: String,
}

/// Is given the connector's inputs. Its error stands for a site that cannot be reached.
pub(crate) type Sites = Arc<dyn Fn(&Variables) -> Result<SiteAnswer, String> + Send + Sync>;

impl Engine {
    /// From now on no request leaves the engine. Each waits for [`Self::execute_job`], and is then put to `sites`.
    pub fn simulate_sites(&self, sites: impl Fn(&Variables) -> Result<SiteAnswer, String> + Send + Sync + 'static) {
        *self.0.simulated_sites.write() = Some(Arc::new(sites));
    }
}

pub(super) fn exchange(sites: &Sites, host: &str, inputs: &Variables) -> Result<Variables, Error> {
    let SiteAnswer { status, headers, body } = sites(inputs).map_err(|cause| failed(format!("{host}: {cause}")))?;
    let status = StatusCode::from_u16(status).map_err(|_| failed(format!("{status} is not an HTTP status")))?;
    check_status(host, status, wire::fails_on_error_status(inputs))?;
    let headers = wire::headers(Some(&paraf_expr::Value::Map(headers.into_iter().collect()))).map_err(failed)?;
    let mut response = wire::response(status, &headers, &[]);
    // It is text already, whatever charset the headers declare.
    response.insert("response".into(), body.into());
    Ok(response)
}
