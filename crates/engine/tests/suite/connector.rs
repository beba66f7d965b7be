//! The `http-connector`, against servers on loopback that each test starts.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use paraf_engine::commands::AdjustWork;
use paraf_engine::rows::{ExternalTaskRow, JobRow};
use paraf_engine::{Caller, Code, ConnectorSettings, Leased};
use paraf_testkit::{Database, on_both_databases};
use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::bpmn::{self, boundary, extended, retry_cycle, task};
use crate::world::*;

on_both_databases!(
    async parameters_make_the_request_and_read_the_response,
    each_answer_ends_as_it_should,
    a_host_is_refused_until_it_is_allowed,
    a_failed_request_follows_the_cycle_under_one_key,
    a_script_turns_a_status_into_a_bpmn_error,
);

const PATIENT: Duration = Duration::from_secs(3600);

/// A server, and the requests that it has had, with their bodies.
struct Site {
    host: String,
    seen: Arc<Mutex<Vec<Request<String>>>>,
}

impl Site {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Self { host: listener.local_addr().unwrap().to_string(), seen: Arc::default() };
        let seen = site.seen.clone();
        let app = Router::new().fallback(async move |request: Request| {
            let (uri, (head, body)) = (request.uri().clone(), request.into_parts());
            let body = axum::body::to_bytes(body, 1000).await.unwrap();
            seen.lock().push(Request::from_parts(head, String::from_utf8(body.into()).unwrap()));
            answer(uri.path(), uri.query().unwrap_or_default()).await
        });
        tokio::spawn(axum::serve(listener, app).into_future());
        site
    }

    fn header(&self, name: &str) -> Vec<String> {
        self.seen.lock().iter().map(|request| request.headers()[name].to_str().unwrap().to_owned()).collect()
    }
}

async fn answer(path: &str, query: &str) -> Response {
    match path {
        "/order" => (StatusCode::CREATED, [("x-order-id", "7")], r#"{"state":"bereit"}"#).into_response(),
        "/latin" => ([(header::CONTENT_TYPE, "text/plain; charset=ISO-8859-1")], &b"f\xfcr"[..]).into_response(),
        "/large" => "x".repeat(101).into_response(),
        "/go" => Redirect::to(query).into_response(),
        "/circle" => Redirect::to("/circle").into_response(),
        "/silent" => std::future::pending().await,
        _ => (StatusCode::SERVICE_UNAVAILABLE, "later").into_response(),
    }
}

fn parameters(direction: &str, pairs: &[(&str, &str)]) -> String {
    let tag = format!("camunda:{direction}Parameter");
    pairs.iter().map(|(name, value)| format!("<{tag} name='{name}'>{value}</{tag}>")).collect()
}

fn entry(key: &str, value: &str) -> String {
    format!("<camunda:entry key='{key}'>{value}</camunda:entry>")
}

/// Posts to the variable `url`, unless `inputs` say otherwise.
fn connector(inputs: &[(&str, &str)], outputs: &[(&str, &str)], cycle: &str) -> String {
    let inputs = [&[("url", "${url}"), ("method", "POST")], inputs].concat();
    let (inputs, outputs) = (parameters("input", &inputs), parameters("output", outputs));
    let connector = format!(
        "<camunda:connector><camunda:connectorId>http-connector</camunda:connectorId>\
         <camunda:inputOutput>{inputs}{outputs}</camunda:inputOutput></camunda:connector>"
    );
    extended("serviceTask id='call'", &[connector, retry_cycle(cycle)].concat())
}

fn allow(world: &World, site: &Site, timeout: Duration) {
    let hosts = vec![site.host.parse().unwrap()];
    world.engine.configure_connector(ConnectorSettings { hosts, timeout, max_response_bytes: 100 }).unwrap();
}

/// An engine that may call the site, and an instance that is about to.
async fn calling(database: Database, path: &str, elements: &[String]) -> (World, Site) {
    let (world, site) = (World::new(database).await, Site::start().await);
    allow(&world, &site, PATIENT);
    world.deploy(SYSTEM, &[&[bpmn::start()], elements].concat()).await;
    let mut start = start("");
    start.variables.insert("url".into(), format!("http://{}{path}", site.host).into());
    world.ok(SYSTEM, start).await;
    (world, site)
}

async fn parameters_make_the_request_and_read_the_response(database: Database) {
    let headers = [entry("X-Sum", "${1 + 1}"), entry("Host", "other.test"), entry("Idempotency-Key", "mine")].concat();
    let inputs = [("headers", &*format!("<camunda:map>{headers}</camunda:map>")), ("payload", "Größe ${2 * 3}")];
    let outputs = [
        ("a", "${statusCode}"),
        ("b", "${headers.get('X-Order-Id')}"),
        ("c", "${S(connector.getVariable('response')).prop('state').stringValue()}"),
    ];
    let (world, site) = calling(database, "/order", &[connector(&inputs, &outputs, ""), task("after")]).await;
    assert_eq!(world.rows::<ExternalTaskRow>().await, []);
    assert_eq!(site.seen.lock().len(), 0);
    assert_eq!(world.run_after(0).await, 1);

    assert_eq!(world.shown_variables().await, format!("a=201 b=7 c=bereit url=http://{}/order", site.host));
    assert_eq!(words(site.seen.lock().iter().map(|seen| format!("{} {}", seen.method(), seen.body()))), "POST Größe 6");
    let sent = ["x-sum", "host", "idempotency-key"].map(|name| site.header(name)).concat();
    assert_eq!(sent, ["2", &site.host, "mine"]);
    assert_eq!(world.waiting().await, "after");
    world.verify().await;
}

async fn each_answer_ends_as_it_should(database: Database) {
    let (world, site, other) = (World::new(database).await, Site::start().await, Site::start().await);
    let outputs = [("out", "${statusCode} ${response}")];
    world.deploy(SYSTEM, &[bpmn::start(), connector(&[("method", "get")], &outputs, "R1/PT1M")]).await;
    let paraf = world.engine.session(SYSTEM.clone());
    world.engine.start_jobs();
    let cases = [
        ("http://SITE/down", "503 later"),
        ("http://SITE/latin", "200 für"),
        ("http://SITE/go?/latin", "200 für"),
        ("http://SITE/go?http://OTHER/latin", "303"),
        ("http://SITE/circle", "there are too many redirects"),
        ("http://SITE/large?secret", "the response of SITE is larger than the limit of 100 bytes"),
        ("http://SITE/silent?secret", "timed out"),
        ("http://SITE@OTHER/", "may not hold a user or a password; send an Authorization header"),
        ("ftp://SITE/", "must begin with http:// or https://"),
        ("/order", "the `url` cannot be read: relative URL without a base"),
    ];
    for (url, expected) in cases {
        allow(&world, &site, if url.contains("silent") { Duration::from_millis(1) } else { PATIENT });
        let [url, expected] =
            [url, expected].map(|text| text.replace("SITE", &site.host).replace("OTHER", &other.host));
        let instance = paraf.start("p", None, &[("url", url.as_str().into())]).await.unwrap();
        let seen = paraf.wait_for_end(instance).await.map_or_else(|error| error.message, |all| all["out"].to_string());
        assert!(seen.trim().ends_with(&expected) && !seen.contains("secret"), "{url}: {seen}");
    }
    assert_eq!(other.seen.lock().len(), 0);
    world.engine.stop_jobs().await;
}

async fn a_host_is_refused_until_it_is_allowed(database: Database) {
    let (here, site) = calling(database, "/order", &[connector(&[], &[], "R5/PT1M"), task("after")]).await;
    let (by_default, job) = (here.replica().await, here.rows::<JobRow>().await[0].id());
    assert_eq!(by_default.run_after(0).await, 1);
    let refusal = format!("http-connector: the host {} is not allowed; add it to `connector-hosts`", site.host);
    assert!(here.incident_messages().await.starts_with(&refusal));

    allow(&by_default, &Site::start().await, PATIENT);
    here.ok(SYSTEM, AdjustWork::retries(Leased::Job, job, 3)).await;
    assert_eq!(by_default.run_after(60).await, 1);
    assert!(here.incident_messages().await.starts_with(&refusal), "another port is another host");

    here.organise(SYSTEM).await;
    assert_eq!(code(here.engine.execute_job(&Caller::user("worker"), job).await), Some(Code::NotPermitted));
    assert_eq!(site.seen.lock().len(), 0);
    here.engine.execute_job(&Caller::user("operator"), job).await.unwrap();
    assert_eq!((here.waiting().await, here.incident_messages().await), ("after".into(), String::new()));
}

async fn a_failed_request_follows_the_cycle_under_one_key(database: Database) {
    let strict = format!("<camunda:map>{}</camunda:map>", entry("throw-http-error", "TRUE"));
    let (world, site) = calling(database, "/down", &[connector(&[("request-config", &strict)], &[], "R2/PT1M")]).await;
    for (seconds, runs) in [(0, 1), (59, 0), (1, 1), (999, 0)] {
        assert_eq!(world.run_after(seconds).await, runs);
    }
    assert!(world.incident_messages().await.ends_with("answered 503 Service Unavailable"));

    let job = world.rows::<JobRow>().await.remove(0);
    world.ok(SYSTEM, set(job.instance_id().unwrap(), &format!("url=http://{}/order", site.host))).await;
    world.ok(SYSTEM, AdjustWork::retries(Leased::Job, job.id(), 1)).await;
    assert_eq!((world.run_after(0).await, world.waiting().await), (1, String::new()));
    let keys = site.header("idempotency-key");
    assert!(keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

async fn a_script_turns_a_status_into_a_bpmn_error(database: Database) {
    let script = "<camunda:script scriptFormat='javascript'>if (connector.getVariable('statusCode') > 499) \
                  throw new org.camunda.bpm.engine.delegate.BpmnError('a', response)</camunda:script>";
    let catcher = boundary("call", true, "<errorEventDefinition errorRef='error-a' camunda:errorMessageVariable='a'/>");
    let (world, _site) =
        calling(database, "/down", &[connector(&[], &[("out", script)], ""), catcher, task("caught")]).await;
    assert_eq!((world.run_after(0).await, world.waiting().await), (1, "caught".into()));
    assert!(world.shown_variables().await.starts_with("a=later url="));
    world.verify().await;
}
