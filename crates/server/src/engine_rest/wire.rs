//! How Camunda writes ids, tenants and dates.

use axum::http::header::{HOST, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use paraf_engine::{Code, Error, Id, RootId, Time};
use serde_json::{Value, json};

/// As `2025-01-31T10:00:00.000+0000`. Clients need the milliseconds and the offset.
pub(super) fn date(time: Time) -> String {
    time.to_string().replace('Z', "+0000")
}

/// Clients write the offset with or without a colon, or leave it out for UTC.
pub(super) fn parse_date(text: &str) -> Result<Time, Error> {
    let in_utc = |_| text.parse::<DateTime>().and_then(|civil| TimeZone::UTC.to_timestamp(civil)).map(Time::from);
    let expected =
        |_| Code::InvalidRequest.because(format!("'{text}' is not a date such as 2025-01-31T10:00:00.000+0000"));
    text.parse().or_else(in_utc).map_err(expected)
}

/// The default tenant is Camunda's lack of one.
pub(super) fn tenant(tenant: &str) -> Option<&str> {
    Some(tenant).filter(|tenant| !tenant.is_empty())
}

/// Takes `key:version:id` or the bare id.
pub(super) fn definition_id(text: &str) -> Result<RootId, Error> {
    text.rsplit(':').next().unwrap_or(text).parse().map_err(|_| Error::not_found("process definition", text))
}

pub(super) fn activity_instance_id(node: &str, token: Id) -> String {
    format!("{node}:{token}")
}

/// One object with the fields of both.
pub(super) fn merged(mut object: Value, mut more: Value) -> Value {
    if let Some((fields, more)) = object.as_object_mut().zip(more.as_object_mut()) {
        fields.append(more);
    }
    object
}

/// Text that no browser takes for a page, or no content.
pub(super) fn plain_text(text: Option<String>) -> Response {
    text.map_or(StatusCode::NO_CONTENT.into_response(), |text| {
        ([(X_CONTENT_TYPE_OPTIONS, "nosniff")], text).into_response()
    })
}

/// The `links` of a reply that has made something. `path` is within the API.
pub(super) fn self_link(headers: &HeaderMap, path: &str) -> Value {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    json!([{ "method": "GET", "href": format!("http://{host}/engine-rest/{path}"), "rel": "self" }])
}
