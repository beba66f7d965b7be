//! `paraf serve`: its settings, its first password and its shutdown.

use std::net::TcpListener;

use paraf_testkit::{Client, Database, on_both_databases};

use crate::program::{Folder, Running, assert_says, exits_with};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

on_both_databases!(the_random_password_is_shown_once);

fn the_random_password_is_shown_once(database: Database) {
    let folder = Folder::with(&[]);
    let serve = |address: &str| folder.paraf(&["serve", "--listen", address, "--database", database.location()]);
    let status = |server: &Running, password: &str| {
        Client::basic(&server.url, "admin", password).get("/engine-rest/process-definition").status
    };

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_says(&exits_with(1, &mut serve(&taken.local_addr().unwrap().to_string())), &["cannot listen on"]);

    let first = Running::start(&mut serve("127.0.0.1:0"));
    let shown = first.preamble.lines().find_map(|line| line.strip_prefix("The password of 'admin' is "));
    let password = shown.expect("a password").to_owned();
    assert_eq!((status(&first, &password), status(&first, "admin")), (200, 401));
    first.stop("TERM");

    let second = Running::start(&mut serve("127.0.0.1:0"));
    assert_eq!((second.preamble.as_str(), status(&second, &password)), ("", 200));
    second.stop("INT");

    let third = Running::start(serve("127.0.0.1:0").env("PARAF_ADMIN_PASSWORD", "a chosen one"));
    assert_eq!((third.preamble.as_str(), status(&third, "a chosen one"), status(&third, &password)), ("", 200, 401));
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let folder = Folder::with(&[("paraf.toml", "database = 'file.db'\njob-executor = 'off'\ntime-zone = 'UTC'")]);
    let created = || ["paraf.db", "file.db", "variable.db", "flag.db"].map(|name| folder.path(name).exists());
    let mut serve = folder.paraf(&SERVE);
    Running::start(serve.env("PARAF_CONFIG", "paraf.toml"));
    assert_eq!(created(), [false, true, false, false]);
    Running::start(serve.env("PARAF_DATABASE", "variable.db"));
    assert_eq!(created(), [false, true, true, false]);
    Running::start(serve.args(["--database", "flag.db"]));
    assert_eq!(created(), [false, true, true, true]);
    Running::start(&mut folder.paraf(&SERVE));
    assert_eq!(created(), [true; 4]);
}

#[test]
fn a_bad_setting_is_one_line_and_creates_nothing() {
    let folder = Folder::with(&[
        ("typo.toml", "\ndatbase = 'a.db'"),
        ("secret.toml", "[targets.erp]\nurl = 'https://erp.invalid'\nsecret = 'short'"),
        ("headers.toml", "[targets.erp]\nheaders = 'Authorization: hush'"),
    ]);
    for (name, value, message) in [
        ("PARAF_CONFIG", "typo.toml", "typo.toml:2: unknown field `datbase`"),
        ("PARAF_CONFIG", "secret.toml", "the target 'erp': `secret` must be at least 24 bytes"),
        ("PARAF_CONFIG", "headers.toml", "headers.toml:2: `headers` must be a table of names and texts\n"),
        ("PARAF_CONFIG", "missing.toml", "cannot read missing.toml"),
        ("PARAF_TIME_ZONE", "Europe/Atlantis", "time zone 'Europe/Atlantis' is unknown"),
        (
            "PARAF_CONNECTOR_HOSTS",
            "a.test,https://b.test/",
            "entry 2 of connector-hosts: an allowed host is written as",
        ),
        ("PARAF_ADMIN_PASSWORD", "", "PARAF_ADMIN_PASSWORD is empty"),
        ("PARAF_DATABASE", "no/such/folder.db", "cannot open no/such/folder.db"),
    ] {
        let output = exits_with(1, folder.paraf(&SERVE).env(name, value).env("RUST_BACKTRACE", "1"));
        assert_says(&output, &[message]);
        assert_eq!(output.lines().count(), 1, "{output}");
    }
    assert!(!folder.path("paraf.db").exists());
}

#[test]
fn a_urls_password_is_never_printed() {
    let url = "postgres://paraf:hush-hush@127.0.0.1:not-a-port/paraf";
    let folder = Folder::with(&[("unquoted.toml", &format!("database = {url}"))]);
    for (status, args) in [
        (0, &["serve", "--help"][..]),
        (0, &["audit", "verify", "--help"]),
        (1, &SERVE),
        (1, &["audit", "verify"]),
        (1, &["audit", "verify", "--config", "unquoted.toml"]),
    ] {
        let output = exits_with(status, folder.paraf(args).env("PARAF_DATABASE", url));
        assert!(!output.contains("hush-hush"), "{output}");
    }
}
