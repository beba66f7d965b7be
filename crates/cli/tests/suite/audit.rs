//! `paraf audit verify`.

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server, on_both_databases, sql};

use crate::program::{Folder, assert_says, binary, example, exits_with};

on_both_databases!(an_edited_row_is_found, a_database_without_data_does_not_verify);

fn an_edited_row_is_found(database: Database) {
    let folder = Folder::with(&[]);
    let verify =
        |status| exits_with(status, &mut folder.paraf(&["audit", "verify", "--database", database.location()]));
    let server = Server::start(binary(), database.location(), &[]);
    let admin = Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD);
    admin.deploy(&[("receipt.bpmn", example("goods-receipt.bpmn"))]).ok();
    admin.post("/engine-rest/process-definition/key/goods-receipt/start", serde_json::json!({})).ok();
    assert_says(&verify(0), &["verified: 0 faults"]);
    drop(server);

    let edit = "UPDATE audit SET body = replace(body, 'goods-receipt', 'goods-receipT')";
    match database.backend() {
        Backend::Sqlite => rusqlite::Connection::open(database.location()).unwrap().execute_batch(edit).unwrap(),
        Backend::Postgres => drop(sql(database.location(), &format!("SET search_path = paraf; {edit}"))),
    }
    assert_says(&verify(1), &["altered: ", "in its audit chain", "verified: 1 fault\n"]);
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
