//! From the parameters of Camunda's `http-connector` to a request, and from a response back to them.

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};
use paraf_expr::{Name, Value};
use paraf_kernel::Id;
use paraf_kernel::chain::Digest;
use paraf_kernel::process::Variables;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request, StatusCode, Url};

const METHODS: [Method; 8] = [
    Method::GET,
    Method::POST,
    Method::PUT,
    Method::PATCH,
    Method::DELETE,
    Method::HEAD,
    Method::OPTIONS,
    Method::TRACE,
];

/// These follow from the URL, the payload and what the client can decode. A `Host` could also reach a site that is
/// not allowed through one that is.
const NOT_THE_MODELS: [HeaderName; 4] =
    [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING];

pub(super) fn request(job: Id, inputs: &Variables) -> Result<Request, String> {
    let required =
        |name| given(inputs, name).map(text).ok_or_else(|| format!("the input parameter `{name}` is missing"));
    let url = Url::parse(required("url")?.trim()).map_err(|error| format!("the `url` cannot be read: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("the `url` must begin with http:// or https://".to_owned());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the `url` may not hold a user or a password; send an Authorization header".to_owned());
    }
    let name = required("method")?;
    let method = METHODS.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(name.trim()));
    let mut request = Request::new(method.ok_or_else(|| format!("`{name}` is not an HTTP method"))?, url);
    *request.headers_mut() = headers(given(inputs, "headers"))?;

    let takes_payload = !matches!(*request.method(), Method::GET | Method::HEAD | Method::TRACE);
    let payload = given(inputs, "payload").filter(|_| takes_payload).map(text);
    if matches!(*request.method(), Method::POST | Method::PATCH) {
        // Servers refuse a key that returns with another request, so a request that was put right gets a new one.
        let parts = [&job.to_string(), request.url().as_str(), payload.as_deref().unwrap_or_default()];
        let key = hex::encode(&Digest::of_fields(&parts.map(str::as_bytes)).0[..16]);
        request.headers_mut().entry("idempotency-key").or_insert(key.parse().expect("digits make a header"));
    }
    if matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH) {
        // Some servers insist on a length, also where there is no payload.
        request.headers_mut().insert(header::CONTENT_LENGTH, payload.as_ref().map_or(0, String::len).into());
    }
    *request.body_mut() = payload.map(Into::into);
    Ok(request)
}

/// Camunda's switch for treating a status of 400 or more as a failure.
pub(super) fn fails_on_error_status(inputs: &Variables) -> bool {
    let Some(Value::Map(options)) = inputs.get("request-config") else { return false };
    options.iter().any(|(name, value)| name == "throw-http-error" && text(value).trim().eq_ignore_ascii_case("true"))
}

pub(super) fn response(status: StatusCode, received: &HeaderMap, body: &[u8]) -> Variables {
    let mut headers = BTreeMap::<Name, Value>::new();
    for (name, value) in received {
        // The case in which a name was sent is lost, so it is given in both of the usual ones.
        let value = Value::from(&*String::from_utf8_lossy(value.as_bytes()));
        headers.extend([(capitalised(name.as_str()).into(), value.clone()), (name.as_str().into(), value)]);
    }
    let media_type = received.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let (body, ..) = media_type.and_then(charset).unwrap_or(UTF_8).decode(body);
    Variables::from([
        ("statusCode".into(), Value::Integer(status.as_u16().into())),
        ("headers".into(), Value::Map(headers.into_iter().collect())),
        ("response".into(), Value::from(&*body)),
    ])
}

/// The host, and the port unless it is the scheme's own.
pub(super) fn authority(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

pub(super) fn headers(given: Option<&Value>) -> Result<HeaderMap, String> {
    let entries = match given {
        None => &[][..],
        Some(Value::Map(entries)) => entries,
        Some(other) => return Err(format!("`headers` must be a map, not {}", other.type_name())),
    };
    let mut headers = HeaderMap::new();
    for (name, value) in entries.iter().filter(|(_, value)| *value != Value::Null) {
        let header = HeaderName::from_bytes(name.trim().as_bytes()).ok().zip(HeaderValue::try_from(text(value)).ok());
        let (name, value) = header.ok_or_else(|| format!("the header `{name}` has a character that HTTP forbids"))?;
        if !NOT_THE_MODELS.contains(&name) {
            headers.try_insert(name, value).map_err(|_| "there are too many `headers`")?;
        }
    }
    Ok(headers)
}

fn given<'v>(inputs: &'v Variables, name: &str) -> Option<&'v Value> {
    inputs.get(name).filter(|value| **value != Value::Null)
}

fn text(value: &Value) -> String {
    match value {
        Value::List(_) | Value::Map(_) => value.to_json().to_string(),
        other => other.to_string(),
    }
}

fn charset(media_type: &str) -> Option<&'static Encoding> {
    let mut parameters = media_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label(label.trim().trim_matches('"').as_bytes())
}

fn capitalised(name: &str) -> String {
    let word = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    name.split_inclusive('-').map(word).collect()
}
