//! Serves the web app. Its files are embedded, and all but the page itself are compressed already.

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use rust_embed::Embed;

/// The first segments of the app's own routes.
const SECTIONS: [&str; 9] = ["tasks", "requests", "new", "me", "cockpit", "operations", "cases", "audit", "admin"];

const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; font-src 'self' data:; \
                      base-uri 'none'; form-action 'self'; frame-ancestors 'none'; style-src 'self'";

const WITHOUT_APP: &str = "<!doctype html><html lang=en><meta charset=utf-8><title>Paraf</title>\
    <h1>This build of Paraf has no web app</h1>\
    <p>Install Node.js 20.19 or later with npm, and build again with <code>PARAF_WEB=on</code>.\
    <p>The APIs at <a href=/api/v1/openapi.json>/api/v1</a> and /engine-rest work without it.";

#[derive(Embed)]
#[folder = "$OUT_DIR/dist"]
struct Files;

/// `demo` is handed to the page, which then offers those logins.
pub fn router(demo: Option<&serde_json::Value>) -> Router {
    let html =
        Files::get("index.html").map_or(WITHOUT_APP.into(), |file| String::from_utf8_lossy(&file.data).into_owned());
    let demo = demo.map_or_else(|| "null".to_owned(), |demo| demo.to_string().replace('<', "\\u003c"));
    let html: Arc<str> = html.replace("\"DEMO\"", &demo).into();
    let page = get(move || std::future::ready(page(&html)));
    let paths = SECTIONS.iter().flat_map(|section| [format!("/{section}"), format!("/{section}/{{*rest}}")]);
    let router = Router::new().route("/assets/{name}", get(asset)).route("/", page.clone());
    paths.fold(router, |router, path| router.route(&path, page.clone()))
}

/// The component library writes style elements, which only this reply's nonce admits.
fn page(html: &str) -> Response {
    let mut nonce = [0; 16];
    getrandom::fill(&mut nonce).expect("the system has randomness");
    let nonce = hex::encode(nonce);
    let headers = [(CACHE_CONTROL, "no-store"), (REFERRER_POLICY, "same-origin"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    let policy = [(CONTENT_SECURITY_POLICY, format!("{POLICY} 'nonce-{nonce}'"))];
    (headers, policy, Html(html.replace("NONCE", &nonce))).into_response()
}

/// A file's name has its content's hash, so it never changes.
async fn asset(Path(name): Path<String>) -> Response {
    let Some(file) = Files::get(&format!("assets/{name}")) else { return StatusCode::NOT_FOUND.into_response() };
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype()),
        (CONTENT_ENCODING, "gzip"),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, file.data.clone()).into_response()
}
