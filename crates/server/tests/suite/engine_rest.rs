//! `/engine-rest`: typed variables, and refusals as Camunda's clients expect them.

use paraf_testkit::{Client, Database, Reply};
use serde_json::{Map, Value, json};

use crate::harness::{Paraf, assert_has};

paraf_testkit::on_both_databases!(
    variables_keep_their_types,
    files_and_bytes_can_be_downloaded,
    bad_requests_are_refused,
    a_broken_model_is_located,
    a_query_has_a_bounded_number_of_conditions,
);

const MODEL: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:camunda="http://camunda.org/schema/1.0/bpmn" targetNamespace="tests">
  <message id="ping" name="ping"/>
  <process id="p" isExecutable="true" camunda:historyTimeToLive="1">
    <startEvent id="start"/>
    <serviceTask id="work" camunda:type="external" camunda:topic="work"/>
    <receiveTask id="wait" messageRef="ping"/>
    <sequenceFlow id="first" sourceRef="start" targetRef="work"/>
    <sequenceFlow id="second" sourceRef="work" targetRef="wait"/>
  </process>
</definitions>"#;

/// A variable as it is given and, where that differs, as it is read back.
const VARIABLES: &str = r#"
{"type": "String", "value": "é \"quoted\""}
{"type": "Boolean", "value": true}
{"type": "Short", "value": -32768}
{"type": "Integer", "value": 2147483647}
{"type": "Long", "value": 9007199254740993}
{"type": "Double", "value": 0.25}
{"type": "Null", "value": null}
{"type": "Date", "value": "2027-01-31T10:00:00.123+0000"}
{"type": "Date", "value": "2027-01-31T10:00:00.000+0200"} => {"type": "Date", "value": "2027-01-31T08:00:00.000+0000"}
{"type": "Bytes", "value": "AP8Q"}
{"type": "Json", "value": "{\"total\": 1.10}"}
{"type": "Xml", "value": "<order id='1'/>"}
{"type": "Object", "value": "{\"n\": 1}", "valueInfo": {"objectTypeName": "shop.Order", "serializationDataFormat": "application/json"}}
{"type": "File", "value": "aGk=", "valueInfo": {"filename": "a.txt", "mimetype": "text/plain", "encoding": "UTF-8"}} => {"type": "File", "value": null, "valueInfo": {"filename": "a.txt", "mimeType": "text/plain", "encoding": "UTF-8"}}
{"value": 7} => {"type": "Integer", "value": 7}
{"value": [1, "two"]} => {"type": "Object", "value": "[1,\"two\"]", "valueInfo": {"objectTypeName": "java.util.ArrayList"}}
{"value": {"n": [true]}} => {"type": "Object", "value": "{\"n\":[true]}", "valueInfo": {"objectTypeName": "java.util.LinkedHashMap"}}
"#;

/// The request line, the body, the status, `type`, `parafCode` and words of the message. The worker `ann` holds `WORK`.
const BAD_REQUESTS: &str = r#"
GET /task?caseInstanceId=1 | | 400 | InvalidRequestException | INVALID_REQUEST | caseInstanceId
GET /filter | | 501 | RestException | NOT_IMPLEMENTED | GET /engine-rest/filter
DELETE /message | | 501 | RestException | NOT_IMPLEMENTED | DELETE /engine-rest/message
POST /message | {"messageName": | 400 | InvalidRequestException | INVALID_REQUEST | line 1
POST /message | {"messageName": "ping"} | 400 | RestException | NO_SUBSCRIBER | ping
POST /process-definition/key/lost/start | {} | 404 | InvalidRequestException | NOT_FOUND | lost
POST /process-definition/key/p/start | {"variables": {"n": {"type": "Short", "value": 32768}}} | 400 | InvalidRequestException | INVALID_REQUEST | 'n'
POST /external-task/WORK/complete | {"workerId": "bob"} | 400 | RestException | LEASE_NOT_HELD | bob
"#;

fn variables_keep_their_types(database: Database) {
    let paraf = with_model(database);
    for case in VARIABLES.trim().lines() {
        let (given, expected) = case.split_once(" => ").unwrap_or((case, case));
        let instance = start(&paraf, json!({ "v": given.parse::<Value>().unwrap() }));
        let read =
            paraf.admin.get(&format!("/engine-rest/process-instance/{instance}/variables?deserializeValues=false"));
        assert_has(&read.ok()["v"], expected.parse().unwrap());
    }
}

fn files_and_bytes_can_be_downloaded(database: Database) {
    let paraf = with_model(database);
    let file = json!({ "type": "File", "value": "aGk=", "valueInfo": { "filename": "é\n.txt", "mimetype": "a\nb" } });
    let instance =
        start(&paraf, json!({ "file": file, "bytes": { "type": "Bytes", "value": "aG8=" }, "n": { "value": 1 } }));
    let data = |name| paraf.admin.get(&format!("/engine-rest/process-instance/{instance}/variables/{name}/data"));
    assert_eq!([data("file").text, data("bytes").text], ["hi", "ho"]);
    assert_eq!([data("n").status, data("absent").status], [400, 404]);
}

fn bad_requests_are_refused(database: Database) {
    let paraf = with_model(database);
    start(&paraf, json!({}));
    let work = fetch(&paraf, json!({})).ok();
    for case in BAD_REQUESTS.trim().lines() {
        let cells: Vec<_> = case.split('|').map(str::trim).collect();
        let [line, body, status, kind, code, words] = cells[..] else { panic!("{case}") };
        let (method, path) = line.split_once(' ').unwrap();
        let path = format!("/engine-rest{}", path.replace("WORK", work[0]["id"].as_str().unwrap()));
        let reply = paraf.admin.send(method, &path, "application/json", body.as_bytes());
        refused(reply, status.parse().unwrap(), kind, code, words);
    }
    let anonymous = Client::anonymous(&paraf.url).get("/engine-rest/task");
    assert!(anonymous.header("www-authenticate").is_some());
    refused(anonymous, 401, "AuthenticationException", "UNAUTHENTICATED", "");
}

fn a_broken_model_is_located(database: Database) {
    let broken = MODEL.replace(r#"messageRef="ping""#, r#"messageRef="lost""#);
    let reply = Paraf::start(database).admin.deploy(&[("broken.bpmn", broken)]);
    let error = refused(reply, 400, "ParseException", "INVALID_DEFINITION", "broken.bpmn:7");
    assert_has(&error["details"], json!({ "broken.bpmn": { "errors": [{ "line": 7, "mainElementId": "wait" }] } }));
}

fn a_query_has_a_bounded_number_of_conditions(database: Database) {
    let paraf = with_model(database);
    let named =
        |count, value: Value| Value::from((0..count).map(|n| (format!("v{n}"), value.clone())).collect::<Map<_, _>>());
    let typed = |count| named(count, json!({ "value": "x" }));
    let list = |count| {
        paraf.admin.get(&format!("/engine-rest/process-instance?variables={}", vec!["v0_eq_x"; count].join(",")))
    };
    let lock = |count| fetch(&paraf, named(count, json!("x")));
    let correlate = |count| {
        let message = json!({ "messageName": "ping", "correlationKeys": typed(count), "resultEnabled": true });
        paraf.admin.post("/engine-rest/message", message)
    };
    let instance = start(&paraf, typed(20));
    for reply in [list(1100), lock(1100), correlate(1100)] {
        refused(reply, 400, "InvalidRequestException", "INVALID_REQUEST", "too many filters");
    }
    assert_has(&list(20).ok(), json!([{ "id": instance }]));
    let work = lock(20).ok();
    let path = format!("/engine-rest/external-task/{}/complete", work[0]["id"].as_str().unwrap());
    paraf.admin.post(&path, json!({ "workerId": "ann" })).ok();
    assert_has(&correlate(20).ok(), json!([{ "execution": { "processInstanceId": instance } }]));
}

fn with_model(database: Database) -> Paraf {
    let paraf = Paraf::start(database);
    paraf.admin.deploy(&[("p.bpmn", MODEL)]).ok();
    paraf
}

/// Gives the instance's id.
fn start(paraf: &Paraf, variables: Value) -> String {
    let started = paraf.admin.post("/engine-rest/process-definition/key/p/start", json!({ "variables": variables }));
    started.ok()["id"].as_str().unwrap().to_owned()
}

/// As the worker `ann`, from instances that have these variables.
fn fetch(paraf: &Paraf, variables: Value) -> Reply {
    let topic = json!({ "topicName": "work", "lockDuration": 60_000, "processVariables": variables });
    paraf
        .admin
        .post("/engine-rest/external-task/fetchAndLock", json!({ "workerId": "ann", "maxTasks": 1, "topics": [topic] }))
}

#[track_caller]
fn refused(reply: Reply, status: u16, kind: &str, code: &str, words: &str) -> Value {
    let error = reply.json();
    assert_eq!(reply.status, status, "{error}");
    assert_has(&error, json!({ "type": kind, "parafCode": code }));
    assert!(error["message"].as_str().unwrap().contains(words), "{error}");
    error
}
