//! `paraf audit`, and the sealing that `paraf serve` does by default.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server, on_both_databases, sql};
use serde_json::json;

use crate::program::{Folder, Running, assert_says, binary, example, exits_with};

on_both_databases!(an_edited_row_is_found, a_database_without_data_does_not_verify);

/// Serves for long enough to deploy a model.
fn serve(folder: &Folder, args: &[&str]) {
    let mut serve = folder.paraf(&["serve", "--listen", "127.0.0.1:0"]);
    let server = Running::start(serve.args(args).env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD));
    let admin = Client::basic(&server.url, ADMIN_USER, ADMIN_PASSWORD);
    admin.deploy(&[("receipt.bpmn", example("goods-receipt.bpmn"))]).ok();
    server.stop("TERM");
}

fn an_edited_row_is_found(database: Database) {
    let folder = Folder::with(&[]);
    let verify = |status, args: &[&str]| {
        exits_with(status, folder.paraf(&["audit", "verify", "--database", database.location()]).args(args))
    };
    serve(&folder, &["--database", database.location()]);
    let output = verify(0, &[]);
    assert_says(&output, &["sealed: by checkpoint", "not yet sealed: nothing", "verified: 0 faults"]);
    assert!(!output.contains("not checked"), "{output}");
    assert_says(&verify(0, &["--audit-dir", "none"]), &["not checked: who signed", "not checked: whether the latest"]);
    assert_says(&verify(1, &["--public-key", &"11".repeat(32)]), &["altered: checkpoint 1 is forged"]);

    let edit = "UPDATE audit SET body = replace(body, 'goods-receipt', 'goods-receipT')";
    match database.backend() {
        Backend::Sqlite => {
            let connection = rusqlite::Connection::open(database.location()).unwrap();
            connection.execute_batch(&format!("DROP TRIGGER audit_no_update; {edit}")).unwrap();
        }
        Backend::Postgres => {
            sql(database.location(), &format!("SET search_path = paraf; DROP TRIGGER audit_stays ON audit; {edit}"));
        }
    }
    assert_says(&verify(1, &[]), &["altered: ", "in its audit chain", "verified: 1 fault\n"]);
}

#[test]
fn a_restored_database_is_sealed_again_only_on_the_record() {
    let folder = Folder::with(&[]);
    let audit = |status, args: &[&str]| exits_with(status, folder.paraf(&["audit"]).args(args));
    serve(&folder, &[]);
    assert_eq!(fs::metadata(folder.path("paraf.db.audit/key.pem")).unwrap().permissions().mode() & 0o777, 0o600);
    let backup = format!("VACUUM INTO '{}'", folder.path("backup.db").display());
    rusqlite::Connection::open(folder.path("paraf.db")).unwrap().execute_batch(&backup).unwrap();
    serve(&folder, &[]);

    let restored = ["--database", "backup.db", "--audit-dir", "paraf.db.audit"];
    let (verify, resume) = ([&["verify"], &restored[..]].concat(), [&["resume"], &restored[..]].concat());
    serve(&folder, &restored);
    assert_says(&audit(1, &verify), &["it was restored from a backup", "of 1 audit chain, the oldest from"]);
    assert_says(&audit(1, &[&resume[..], &["--by", "operator", "--reason", " "]].concat()), &["give a reason"]);
    audit(0, &[&resume[..], &["--by", "operator", "--reason", "the disk failed"]].concat());
    serve(&folder, &restored);
    assert_says(&audit(0, &verify), &["break: ", "the disk failed", "not yet sealed: nothing"]);
}

#[test]
fn evidence_verifies_with_no_database() {
    let (folder, elsewhere) = (Folder::with(&[]), Folder::with(&[]));
    let server = Server::start(binary(), folder.path("paraf.db").to_str().unwrap(), &[]);
    let admin = Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD);
    admin.send("PATCH", "/api/v1/directory", "application/yaml", example("org.yaml").as_bytes()).ok();
    let file = "Content-Disposition: form-data; name=\"file\"; filename=\"order.yaml\"";
    let form = format!("--x\r\n{file}\r\n\r\n{}\r\n--x--\r\n", example("purchase-order.yaml"));
    admin.send("POST", "/api/v1/deployments", "multipart/form-data; boundary=x", form.as_bytes()).ok();
    let token = admin.post("/api/v1/users/buyer/tokens", json!({ "label": "tests" })).ok();
    let document = json!({ "total": 5, "currency": "EUR", "vendor": "V-100", "costCenter": "CC-100" });
    let order = json!({ "definition": "PO_APPROVAL", "documentId": "PO-1", "document": document });
    Client::bearer(server.url(), token["secret"].as_str().unwrap()).post("/api/v1/requests", order).ok();

    let export = |status, args: &[&str]| exits_with(status, folder.paraf(&["audit", "export"]).args(args));
    assert_says(&export(0, &["--document", "PO-1"]), &["1 document written to evidence.zip"]);
    assert_says(&export(1, &["--document", "PO-1"]), &["exists already"]);
    assert_says(&export(1, &["--document", "PO-2", "-o", "other.zip"]), &["there is no document 'PO-2'"]);
    let period = ["--unit", "CC-100", "--from", "2020-01-01", "--to", "2100-01-01", "-o", "period.zip"];
    assert_says(&export(0, &period), &["1 document written to period.zip"]);

    let verify = |status, bundle: &str, key: &[&str]| {
        exits_with(status, elsewhere.paraf(&["audit", "verify", "--bundle"]).arg(folder.path(bundle)).args(key))
    };
    let key = folder.path("paraf.db.audit/public.pem");
    assert_says(&verify(0, "period.zip", &["--public-key", key.to_str().unwrap()]), &["1 document and", "0 faults"]);
    assert_says(&verify(1, "evidence.zip", &[]), &["not checked: who signed"]);
    assert_says(&verify(1, "evidence.zip", &["--public-key", &"11".repeat(32)]), &["signed with another key"]);
    let mut script = Command::new("python3");
    script.arg(paraf_testkit::workspace_root().join("examples/verify-evidence.py"));
    assert_says(&exits_with(0, script.args([folder.path("period.zip"), key])), &["documents verified: 1"]);
    assert_says(&verify(1, "paraf.db", &[]), &["this is not a bundle"]);
}

fn a_database_without_data_does_not_verify(database: Database) {
    let output = exits_with(1, &mut Folder::with(&[]).paraf(&["audit", "verify", "--database", database.location()]));
    match database.backend() {
        Backend::Sqlite => {
            assert_says(&output, &["cannot open the database"]);
            assert!(!std::fs::exists(database.location()).unwrap());
        }
        Backend::Postgres => assert_says(&output, &["holds no Paraf data"]),
    }
}
