//! The README's walk through the demo, run as it is printed.

use std::process::Command;

use crate::program::{Folder, Running, exits_with};

fn block(language: &str) -> &'static str {
    let after = include_str!("../../../../README.md").split_once(&format!("```{language}\n")).unwrap().1;
    after.split_once("```").unwrap().0
}

#[test]
fn a_new_user_gets_a_purchase_order_approved_and_reads_its_trail() {
    for program in ["curl", "jq"] {
        assert!(Command::new(program).arg("--version").output().is_ok(), "install {program}: the README uses it");
    }
    let folder = Folder::with(&[]);
    let demo = Running::start(folder.paraf(&["demo", "--listen", "127.0.0.1:0"]).env("TMPDIR", folder.path("")));
    assert!(block("bash").contains("http://127.0.0.1:8080"), "the script must be pointed at this test's server");
    let script = block("bash").replace("http://127.0.0.1:8080", &demo.url);
    let mut bash = Command::new("bash");
    assert_eq!(
        exits_with(0, bash.args(["-e", "-o", "pipefail", "-c", &script]).env("no_proxy", "127.0.0.1")),
        block("text")
    );
}
