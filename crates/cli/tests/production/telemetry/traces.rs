//! Spans, as a receiver decodes them with OpenTelemetry's own protobuf classes.

use std::fs::{self, File};
use std::process::Command;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Client, Daemon, Kafka, free_port};
use serde_json::Value;

use super::python_tools;
use super::stage::{MARKER, Stage};
use crate::program::{Folder, Running, assert_says, exits_with};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "b7ad6b7169203331";

#[test]
fn a_callers_trace_goes_on_through_the_commit_to_the_jobs() {
    let (spans, log) = traced(&[("PARAF_OTLP_ENDPOINT", "{url}")], |stage| {
        stage.complete_tasks(&stage.start("B-1", "accounting"));
        let continuing = stage.admin.with_header("traceparent", &format!("00-{TRACE}-{CALLER}-01"));
        let plain = std::mem::replace(&mut stage.admin, continuing.with_header("X-Correlation-Id", "gateway-7"));
        assert_eq!([stage.pay("B-1"), stage.pay("B-2")], [200, 409]);
        stage.admin = plain;
        stage.suffer_three_incidents();
    });
    assert!(spans.iter().all(|span| span["service"] == "paraf" && !span.to_string().contains(MARKER)), "{spans:#?}");
    let child = |parent: &Value, name: &str| {
        let mut children = spans.iter().filter(|span| span["trace"] == TRACE && span["parent"] == *parent);
        children.find(|span| span["name"] == name).unwrap_or_else(|| panic!("no {name} under {parent} in {spans:#?}"))
    };
    let request = |status: u16| {
        let mut requests =
            spans.iter().filter(|span| span["parent"] == CALLER && span["name"] == "POST /api/v1/messages");
        requests.find(|span| span["attributes"]["http.response.status_code"] == status).expect("the request's span")
    };
    let command = child(&request(200)["id"], "SendMessage");
    assert_eq!(command["attributes"]["paraf.business_key"], "B-1");
    assert_eq!(command["attributes"]["paraf.message_name"], "paid");
    assert_eq!(command["failed"], false);
    let job = child(&child(&command["id"], "commit")["id"], "job");
    assert_eq!(child(&job["id"], "RunJob")["failed"], true);
    child(&child(&job["id"], "FailJob")["id"], "commit");
    assert_eq!(child(&request(409)["id"], "SendMessage")["failed"], true);
    assert_says(log.lines().find(|line| line.contains("NO_SUBSCRIBER")).expect(&log), &[TRACE, "gateway-7"]);
}

#[test]
fn it_goes_on_to_the_delivery_of_the_events() {
    let kafka = Kafka::start();
    let variables = [("PARAF_OTLP_ENDPOINT", "{url}"), ("PARAF_KAFKA_BROKERS", &kafka.address())];
    let (spans, _) = traced(&variables, |stage| {
        stage.admin = stage.admin.with_header("traceparent", &format!("00-{TRACE}-{CALLER}-01"));
        stage.start("B-1", "accounting");
        crate::outbox::kafka::assert_all_events_reach(&kafka, "paraf.events", &stage.admin);
    });
    let delivery = spans.iter().find(|span| span["name"] == "deliver").expect("a delivery's span");
    let lineage =
        std::iter::successors(Some(delivery), |child| spans.iter().find(|span| span["id"] == child["parent"]));
    let (names, traces): (Vec<_>, Vec<_>) = lineage.map(|span| (&span["name"], &span["trace"])).unzip();
    assert_eq!(names[..3], ["deliver", "commit", "StartProcess"]);
    assert_eq!(traces, [TRACE; 4]);
}

#[test]
fn the_standard_variables_switch_traces_on_and_choose_the_sampler() {
    let variables = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "{url}"),
        ("OTEL_TRACES_SAMPLER", "parentbased_always_off"),
        ("OTEL_SERVICE_NAME", "approvals"),
    ];
    let (spans, _) = traced(&variables, |stage| {
        stage.start("B-1", "accounting");
        stage.admin = stage.admin.with_header("traceparent", &format!("00-{TRACE}-{CALLER}-01"));
        stage.start("B-2", "accounting");
    });
    assert_eq!(spans.len(), 3, "{spans:#?}");
    assert!(spans.iter().all(|span| span["trace"] == TRACE && span["service"] == "approvals"), "{spans:#?}");
}

#[test]
fn an_endpoint_that_is_no_url_is_refused_without_being_quoted() {
    let folder = Folder::with(&[]);
    let said = exits_with(1, folder.paraf(&["serve", "--otlp-endpoint", MARKER]).env("PARAF_LISTEN", "127.0.0.1:0"));
    assert_says(&said, &["otlp-endpoint is a URL"]);
    assert!(!said.contains(MARKER));
}

/// Gives the spans and the log. No batch is sent by time, so all of them come with the flush at the end.
fn traced(variables: &[(&str, &str)], act: impl FnOnce(&mut Stage)) -> (Vec<Value>, String) {
    let (folder, tools, port) = (Folder::with(&[]), python_tools(), free_port());
    let mut collector = Command::new(tools.join("venv/bin/python"));
    let _collector =
        Daemon::start(collector.arg(tools.join("collector.py")).arg(port.to_string()), port, &folder.path("spans"));
    let mut serve = folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--log-format", "json"]);
    serve.envs(
        variables.iter().map(|(name, value)| (name, value.replace("{url}", &format!("http://127.0.0.1:{port}")))),
    );
    serve.env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD).env("OTEL_BSP_SCHEDULE_DELAY", "3600000");
    let server = Running::start(serve.stderr(File::create(folder.path("log")).unwrap()));
    act(&mut Stage::at(Client::basic(&server.url, ADMIN_USER, ADMIN_PASSWORD), &server.url));
    server.stop("TERM");
    let [spans, log] = ["spans", "log"].map(|name| fs::read_to_string(folder.path(name)).unwrap());
    (spans.lines().filter(|line| line.starts_with('{')).map(|line| serde_json::from_str(line).unwrap()).collect(), log)
}
