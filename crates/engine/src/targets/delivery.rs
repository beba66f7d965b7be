//! The one call that acts on an approval, and what its reply means. In doubt, the outcome is unknown.

use paraf_kernel::approval::Outcome;
use paraf_kernel::commands::{Order, Report};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::{Failure, Reply};
use crate::Engine;

impl Engine {
    pub(crate) async fn deliver(&self, order: &Order) -> Report {
        let (outcome, reason, status, result) = match self.call(&order.call, Some(order.operation_id)).await {
            Ok(Reply { status, media_type, body }) => {
                let text = String::from_utf8_lossy(&body);
                let text = text.trim_start_matches('\u{feff}').trim();
                let json = paraf_expr::read_json(text).ok();
                let outcome = meaning(status, &media_type, text, json.as_ref());
                let reason = (outcome != Outcome::Done).then(|| Failure::Status(status).to_string());
                (outcome, reason, Some(status.as_u16()), json.or_else(|| (!text.is_empty()).then(|| text.into())))
            }
            Err(failure) if failure.was_unsent() => {
                (Outcome::NoEffect, Some(format!("nothing was sent: {failure}")), None, None)
            }
            Err(failure) => (Outcome::Unknown, Some(format!("no whole reply came: {failure}")), None, None),
        };
        Report { attempt: order.attempt, outcome, reason, status, result }
    }
}

fn meaning(status: StatusCode, media_type: &str, text: &str, json: Option<&Value>) -> Outcome {
    if let Some(said) = json.map(|json| &json["outcome"]).filter(|said| said.is_string()) {
        return Outcome::deserialize(said).unwrap_or(Outcome::Unknown);
    }
    match status.as_u16() {
        // It meant to overrule its status, and cannot be read.
        _ if json.is_none() && text.contains(r#""outcome""#) => Outcome::Unknown,
        200 | 201 | 204 if json.is_some() || !is_garbled(media_type, text) => Outcome::Done,
        429 => Outcome::NoEffect,
        400..=405 | 410..=415 | 422 => Outcome::Refused,
        _ => Outcome::Unknown,
    }
}

/// Of a body that is not JSON. A web page or broken JSON is what a proxy's sign-in or a crashed script gives, often with
/// the status 200.
fn is_garbled(media_type: &str, text: &str) -> bool {
    let by_type = ["html", "json"].iter().any(|kind| media_type.contains(kind));
    let by_start = ["{", "[", "<html", "<!doctype html"]
        .iter()
        .any(|start| text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start)));
    by_start || by_type && !text.is_empty()
}
