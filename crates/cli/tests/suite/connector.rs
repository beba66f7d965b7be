//! The `http-connector` in `paraf serve`. The host that it calls is a second server.

use std::io::ErrorKind;
use std::net::TcpListener;

use paraf_testkit::Client;
use serde_json::json;

use crate::program::{Folder, Running, assert_says};

const MODEL: &str = "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' \
    xmlns:c='http://camunda.org/schema/1.0/bpmn' targetNamespace='tests'><process id='p' isExecutable='true'>\
    <startEvent id='start'/><sequenceFlow id='a' sourceRef='start' targetRef='call'/>\
    <serviceTask id='call'><extensionElements><c:connector><c:connectorId>http-connector</c:connectorId><c:inputOutput>\
    <c:inputParameter name='url'>${site}/engine-rest/task</c:inputParameter>\
    <c:inputParameter name='method'>GET</c:inputParameter>\
    <c:outputParameter name='status'>${statusCode}</c:outputParameter>\
    </c:inputOutput></c:connector></extensionElements></serviceTask>\
    <sequenceFlow id='b' sourceRef='call' targetRef='after'/><userTask id='after'/></process></definitions>";

#[test]
fn only_configured_hosts_are_called_and_never_through_a_proxy() {
    let elsewhere = Folder::with(&[]);
    let site = Running::start(&mut elsewhere.paraf(&["serve", "--listen", "127.0.0.1:0"]));
    let hosts = format!("connector-hosts = ['{}']\nconnector-timeout = 20", site.url.trim_start_matches("http://"));
    let (folder, proxy) = (Folder::with(&[("paraf.toml", &hosts)]), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut serve = folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--job-executor", "off"]);
    let proxy_url = format!("http://{}", proxy.local_addr().unwrap());
    serve.envs([("PARAF_ADMIN_PASSWORD", "secret"), ("http_proxy", &proxy_url), ("no_proxy", ""), ("NO_PROXY", "")]);
    let client = |server: &Running| Client::basic(&server.url, "admin", "secret");

    let by_default = Running::start(&mut serve);
    let admin = client(&by_default);
    admin.deploy(&[("p.bpmn", MODEL)]).ok();
    let start = json!({ "variables": { "site": { "value": site.url } } });
    let instance = admin.post("/engine-rest/process-definition/key/p/start", start).ok();
    let execute = format!("/engine-rest/job/{}/execute", admin.get("/engine-rest/job").ok()[0]["id"].as_str().unwrap());
    assert_eq!(admin.post(&execute, json!({})).status, 500);
    let incident = &admin.get("/engine-rest/incident?incidentType=failedJob").ok()[0];
    assert_says(incident["incidentMessage"].as_str().unwrap(), &["is not allowed", "PARAF_CONNECTOR_HOSTS"]);
    by_default.stop("TERM");

    let configured = Running::start(serve.env("PARAF_CONFIG", "paraf.toml"));
    let admin = client(&configured);
    assert_eq!(admin.post(&execute, json!({})).status, 204);
    let variables = format!("/engine-rest/process-instance/{}/variables", instance["id"].as_str().unwrap());
    assert_eq!(admin.get(&variables).ok()["status"]["value"], 401);
    proxy.set_nonblocking(true).unwrap();
    assert_eq!(proxy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
