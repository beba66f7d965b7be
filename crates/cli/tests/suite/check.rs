//! `paraf check`.

use crate::program::{Folder, assert_says, example, exits_with};

#[test]
fn the_examples_are_clean() {
    let folder = Folder::with(&[]);
    let output = exits_with(0, folder.paraf(&["check"]).arg(paraf_testkit::workspace_root().join("examples")));
    assert_says(&output, &[" files checked: 0 errors, 0 warnings\n", "org.yaml: a directory file"]);
}

#[test]
fn a_fault_is_shown_with_its_file_line_and_element() {
    let model = example("goods-receipt.bpmn").replace(r#"targetRef="booked""#, r#"targetRef="nowhere""#);
    let definition = example("purchase-order.yaml").replace("manager(requester)", "boss(requester)");
    let line_of = |text: &str, part| text.lines().position(|line| line.contains(part)).unwrap() + 1;
    let folder = Folder::with(&[("a.bpmn", &model), ("b.yaml", &definition)]);
    let output = exits_with(1, &mut folder.paraf(&["check", "a.bpmn", "b.yaml"]));
    assert_says(&output, &["error: to-booked: ", &format!("a.bpmn:{}:", line_of(&model, "nowhere"))]);
    assert_says(&output, &["error: SUPERVISOR: ", &format!("b.yaml:{}:", line_of(&definition, "boss"))]);
    assert_says(&output, &["2 files checked: 2 errors, 0 warnings"]);
}

#[test]
fn a_warning_is_not_a_failure() {
    let folder = Folder::with(&[("a.bpmn", &example("goods-receipt.bpmn").replace("isExecutable=\"true\"", ""))]);
    let output = exits_with(0, &mut folder.paraf(&["check", "a.bpmn"]));
    assert_says(&output, &["warning: ", "1 file checked: 0 errors, 1 warning"]);
}

#[test]
fn what_cannot_be_checked_is_an_error() {
    let folder = Folder::with(&[("notes.txt", "text"), ("other.json", "{}")]);
    for (path, message) in [
        ("missing.bpmn", "cannot read missing.bpmn"),
        ("notes.txt", "unknown format"),
        ("other.json", "other.json:1:1"),
        (".", "found no BPMN or DMN model"),
    ] {
        assert_says(&exits_with(1, &mut folder.paraf(&["check", path])), &[message]);
    }
}
