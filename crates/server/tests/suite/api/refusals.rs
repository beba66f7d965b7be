//! Malformed and oversized requests get a problem that names the cause.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::*;

paraf_testkit::on_both_databases!(malformed_requests_are_refused, bad_files_are_refused, large_bodies_are_refused);

/// The request line, the body, the status, the code and words of the detail. `ID` has the form of an id.
const MALFORMED: &str = r#"
GET /nowhere | | 404 | NOT_FOUND | openapi.json
DELETE /requests | | 405 | METHOD_NOT_ALLOWED | DELETE
POST /openapi.json | | 405 | METHOD_NOT_ALLOWED | POST
GET /requests/PO-1 | | 404 | NOT_FOUND | PO-1
GET /requests/%00 | | 404 | NOT_FOUND | id
GET /requests/%FF | | 400 | INVALID_REQUEST | UTF-8
GET /requests/ID | | 404 | NOT_FOUND | request
GET /requests/ID/audit | | 404 | NOT_FOUND | request
GET /tasks/ID | | 404 | NOT_FOUND | task
GET /instances/ID | | 404 | NOT_FOUND | instance
GET /users/nobody/tokens | | 404 | NOT_FOUND | nobody
GET /me?verbose | | 400 | INVALID_REQUEST | verbose
GET /requests?status=pending | | 400 | INVALID_REQUEST | status
GET /requests?state=open | | 400 | INVALID_REQUEST | pending
GET /requests?state=pending&state=approved | | 400 | INVALID_REQUEST | duplicate
GET /requests?blocked=maybe | | 400 | INVALID_REQUEST | blocked
GET /requests?documentId=%00 | | 400 | INVALID_REQUEST | NUL
GET /requests?limit=0 | | 400 | INVALID_REQUEST | 1 to 200
GET /tasks?limit=201 | | 400 | INVALID_REQUEST | 1 to 200
GET /tasks?limit=-1 | | 400 | INVALID_REQUEST | limit
GET /tasks?cursor=first | | 400 | INVALID_REQUEST | cursor
GET /directory/audit?cursor=-1 | | 400 | INVALID_REQUEST | cursor
GET /jobs?instance=7 | | 400 | INVALID_REQUEST | instance
POST /requests | { | 400 | INVALID_REQUEST | line 1
POST /requests | | 400 | INVALID_REQUEST | definition
POST /requests | {"documentID": "A"} | 400 | INVALID_REQUEST | documentID
POST /requests | {"revision": "1"} | 400 | INVALID_REQUEST | revision
POST /requests | {"definition": "X", "documentId": "A", "document": {}} | 404 | NOT_FOUND | 'X'
POST /requests | {"definition": "PO_APPROVAL", "documentId": "A", "document": {}} | 422 | INVALID_DOCUMENT | vendor
POST /requests | {"definition": "PO_APPROVAL", "documentId": "A", "document": 1} | 422 | INVALID_DOCUMENT | object
POST /requests | {"document": {"total": 1, "total": 2}} | 400 | INVALID_REQUEST | 'total' is given twice
POST /requests | {"document": {"lines": [{"n": 1.5, "\u006e": 2}]}} | 400 | INVALID_REQUEST | 'n' is given twice
POST /requests/ID/cancel | {"reason": "x"} | 404 | NOT_FOUND | request
POST /tasks/ID/approve | {} | 400 | INVALID_REQUEST | revision
POST /tasks/ID/approve | {"revision": 1.5} | 400 | INVALID_REQUEST | revision
POST /tasks/ID/approve | {"revision": 1} | 404 | NOT_FOUND | task
POST /tasks/ID/claim | {"user": "buyer"} | 400 | INVALID_REQUEST | user
POST /deployments | {} | 400 | INVALID_REQUEST | multipart/form-data
PATCH /directory | {"people": []} | 400 | INVALID_REQUEST | people
PATCH /directory | {"users": [{"id": "a", "manager": "b"}]} | 422 | INVALID_DIRECTORY | 'b'
PATCH /directory | {"users": [{"id": "a\u0000"}]} | 422 | INVALID_DIRECTORY | control
PATCH /directory | {"users": [{"id": "a", "roles": [{"role": "r", "limit": null}]}]} | 400 | INVALID_REQUEST | leave the key out
PATCH /directory | {"users": [{"id": "a", "roles": [{"role": "r", "scope": null}]}]} | 400 | INVALID_REQUEST | leave the key out
PATCH /directory | {"users": [{"id": "admin", "active": false}, {"id": "a", "roles": [{"role": "admin"}]}]} | 422 | INVALID_DIRECTORY | sign in
PUT /users/buyer/password | {"password": "short"} | 400 | INVALID_REQUEST | 8
POST /users/buyer/tokens | {"label": "x", "expiresAt": "soon"} | 400 | INVALID_REQUEST | expiresAt
POST /users/buyer/tokens | {"label": "x", "expiresAt": "2020-01-01T00:00Z"} | 400 | INVALID_REQUEST | expired
POST /tenants | {"id": "a/b", "adminPassword": "long enough"} | 400 | INVALID_REQUEST | letters
POST /instances | ["shipping", null, null] | 400 | INVALID_REQUEST | an object
POST /instances | {"process": "PO_APPROVAL"} | 404 | NOT_FOUND | PO_APPROVAL
POST /instances | {"process": "shipping", "variables": []} | 400 | INVALID_REQUEST | variables
POST /instances | {"process": "shipping", "variables": {"": 1}} | 400 | INVALID_REQUEST | empty
POST /instances | {"process": "shipping", "businessKey": "\u0000"} | 400 | INVALID_REQUEST |
POST /messages | {"name": "paid", "instance": "7"} | 404 | NOT_FOUND | '7'
POST /external-tasks/fetch | {"worker": "w", "topics": [], "maxTasks": 0} | 400 | INVALID_REQUEST | maxTasks
POST /external-tasks/fetch | {"worker": "w", "topics": [], "waitSeconds": 31} | 400 | INVALID_REQUEST | waitSeconds
POST /external-tasks/ID/complete | {"worker": "w"} | 404 | NOT_FOUND | external task
POST /jobs/ID/retries | {"retries": -1} | 400 | INVALID_REQUEST | retries
POST /jobs/ID/retries | {"retries": 1} | 404 | NOT_FOUND | job
"#;

fn malformed_requests_are_refused(database: Database) {
    let paraf = company(database);
    deploy(&paraf.admin, "shipping.bpmn", SHIPPING).ok();
    merge(
        &paraf.admin,
        json!({ "users": [{ "id": "admin", "roles": [{ "role": "admin" }, { "role": "requester" }] }] }),
    )
    .ok();
    let deep = format!("{}1{}", "[".repeat(100_000), "]".repeat(100_000));
    let deep = format!(r#"POST /requests | {{"document": {deep}}} | 400 | INVALID_REQUEST | 127 deep"#);
    for case in MALFORMED.trim().lines().chain([deep.as_str()]) {
        let cells: Vec<_> = case.split('|').map(str::trim).collect();
        let [line, body, status, code, words] = cells[..] else { panic!("{case}") };
        let (method, path) = line.split_once(' ').unwrap();
        let path = format!("/api/v1{}", path.replace("/ID", "/00000000-0007-8000-8000-000000000001"));
        println!("{line}");
        let reply = paraf.admin.send(method, &path, "application/json", body.as_bytes());
        assert_eq!(reply.header("allow").is_some(), status == "405");
        let problem = refused(reply, status.parse().unwrap(), code);
        assert!(problem["detail"].as_str().unwrap().contains(words), "{problem}");
    }
    refused(paraf.admin.get("/"), 404, "NOT_FOUND");
}

fn bad_files_are_refused(database: Database) {
    let paraf = Paraf::start(database);
    let (yaml, bpmn, pdf) = (file_part("po.yaml"), file_part("shipping.bpmn"), file_part("order.pdf"));
    let good = (bpmn.as_str(), SHIPPING);
    for (body, status, code) in [
        (form(&[("name=\"name\"", "empty")]), 400, "INVALID_REQUEST"),
        (form(&[("name=\"file\"", SHIPPING)]), 400, "INVALID_REQUEST"),
        (form(&[good, ("name=\"tenantId\"", "acme")]), 400, "INVALID_REQUEST"),
        (form(&[good, good]), 400, "INVALID_REQUEST"),
        (form(&[good]).replace("--next-part--", ""), 400, "INVALID_REQUEST"),
        (form(&[good, (&pdf, "%PDF")]), 422, "INVALID_DEFINITION"),
        (form(&[good, (&yaml, "")]), 422, "INVALID_DEFINITION"),
    ] {
        refused(paraf.admin.send("POST", "/api/v1/deployments", FORM, body.as_bytes()), status, code);
    }
    let reply = deploy(&paraf.admin, "shipping.bpmn", &SHIPPING.replace("\"paidMessage\" />", "\"lost\" />"));
    let diagnostic = json!({ "severity": "error", "file": "shipping.bpmn", "line": 12, "element": "payment" });
    assert_has(&refused(reply, 422, "INVALID_DEFINITION")["diagnostics"], json!([diagnostic]));
    assert!(all(&paraf.admin, "/api/v1/definitions").is_empty());
}

/// A client would fail while it writes the rest of a body that has been refused, so these are sent by hand.
fn large_bodies_are_refused(database: Database) {
    let paraf = Paraf::start(database);
    let token = paraf.admin.post("/api/v1/users/admin/tokens", json!({ "label": "large" })).ok();
    let too_many = (32 << 20) + 1;
    let mut chunk = form(&[(&file_part("large.bpmn"), &" ".repeat(too_many))]);
    chunk.truncate(too_many);
    let announced = format!("Content-Length: {too_many}\r\n\r\n");
    let unannounced = format!("Transfer-Encoding: chunked\r\n\r\n{too_many:x}\r\n{chunk}");
    for (path, rest) in [("requests", &announced), ("requests", &unannounced), ("deployments", &unannounced)] {
        let mut stream = TcpStream::connect(paraf.url.trim_start_matches("http://")).unwrap();
        let head = format!("POST /api/v1/{path} HTTP/1.1\r\nHost: paraf\r\nConnection: close\r\nContent-Type: {FORM}");
        write!(stream, "{head}\r\nAuthorization: Bearer {}\r\n{rest}", token["secret"].as_str().unwrap()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 413") && reply.contains(r#""code":"TOO_LARGE""#), "{path}: {reply}");
    }
}
