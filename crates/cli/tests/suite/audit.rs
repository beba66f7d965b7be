//! `paraf audit`, and the sealing that `paraf serve` does by default.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, on_both_databases, sql};

use crate::program::{Folder, Running, assert_says, example, exits_with};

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
