//! `paraf directory import`.

use paraf_testkit::{ADMIN_PASSWORD, Backend, Database, Server};

use crate::program::{Folder, assert_says, binary, exits_with};

#[test]
fn an_import_is_tried_made_and_refused_by_line() {
    let folder = Folder::with(&[
        ("users.csv", "user;role;limit;Desk\nann;finance;5.000 EUR;4\n"),
        ("roles.csv", "user,role\nann,finance\n"),
        ("faulty.csv", "user,manager\nbob,\ncy,nobody\n"),
        ("units.yaml", "units: [{ id: NL01, owner: ann, parameters: { cap: 2.50 } }]"),
    ]);
    let database = Database::new(Backend::Sqlite);
    let server = Server::start(binary(), database.location(), &[]);
    let import = |status, args: &[&str]| {
        let mut command = folder.paraf(&["directory", "import", "--url", server.url()]);
        exits_with(status, command.args(args).env("PARAF_PASSWORD", ADMIN_PASSWORD))
    };
    assert_says(&import(1, &["users.csv"]), &["users.csv:1:1: users have no column 'Desk'", "Nothing was changed"]);
    assert_says(&import(1, &["faulty.csv"]), &["faulty.csv:3:1: user/cy: its manager 'nobody' is unknown"]);
    let args = ["--dry-run", "users.csv", "units.yaml", "--ignore", "desk", "--decimal", "comma"];
    assert_says(&import(0, &args), &["add user/ann", "5000 EUR", "2 changes", "dry run"]);
    assert_says(&import(0, &args[1..]), &["2 changes"]);
    assert_says(&import(0, &args[1..]), &["0 changes"]);
    assert_says(&import(1, &["roles.csv"]), &["roles.csv:2:1: user/ann: the role finance has a limit"]);
    assert_says(&import(1, &["units.yaml", "--user", "ann"]), &["password or token is missing or wrong"]);
    exits_with(0, &mut folder.paraf(&["audit", "verify", "--database", database.location()]));
}
