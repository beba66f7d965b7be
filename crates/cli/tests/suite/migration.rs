//! The migration report of `paraf check`.

use std::fs;

use paraf_testkit::workspace_root;
use serde_json::{Value, json};

use crate::program::{Folder, assert_says, example, exits_with};

fn check_sample(options: &[&str]) -> String {
    let folder = Folder::with(&[]);
    let mut command = folder.paraf(&["check", "."]);
    exits_with(1, command.args(options).current_dir(workspace_root().join("crates/cli/tests/migration")))
}

#[test]
fn the_report_says_what_runs_and_what_is_needed() {
    let expected = fs::read_to_string(workspace_root().join("crates/cli/tests/migration/report.txt")).unwrap();
    assert_eq!(check_sample(&[]), expected);
}

#[test]
fn json_has_the_same_facts() {
    let report: Value = serde_json::from_str(&check_sample(&["--json"])).unwrap();
    let of_each =
        |list: &str, key: &str| json!(Vec::from_iter(report[list].as_array().unwrap().iter().map(|it| &it[key])));
    assert_eq!(
        of_each("files", "status"),
        json!(["mustChange", "runs", "needsSetup", "mustChange", "notExecutable", "needsSetup", "runs"])
    );
    assert_eq!(
        of_each("mustChange", "obstacle"),
        json!([null, "javaApi", "javaListener", "javaApi", "javaApi", "beanCall", "foreignScript"])
    );
    let reserve =
        json!({ "file": "./order.bpmn", "line": 6, "element": "reserve", "replaces": { "class": "com.acme.Reserve" } });
    assert_eq!(report["newTopics"]["com.acme.Reserve"], json!([reserve]));
    assert_eq!(report["earlierReplies"][0]["calls"], json!([{ "kind": "start", "element": "placed" }]));
    assert_eq!(report["missingProcesses"], json!({ "feedback": [{ "file": "./order.bpmn", "element": "survey" }] }));
}

#[test]
fn an_applications_other_files_neither_fail_nor_fill_the_report() {
    let folder = Folder::with(&[
        ("src/main/resources/order.bpmn", &example("order-payment.bpmn")),
        ("src/main/resources/application.yaml", "server: { port: 8080 }\n---\nspring: { profiles: test }\n"),
        ("src/main/resources/review.form", "{}"),
        ("src/main/resources/claim.cmmn", "<definitions/>"),
        ("package.json", r#"{ "name": "shop" }"#),
        ("tsconfig.json", "{ /* strict */ \"strict\": true, }"),
        ("empty.yml", ""),
        ("binary.json", "\0"),
        ("deploy/cluster.yaml", "kind: Cluster\nnodes: [{ role: worker }]"),
        ("deploy/chart.yaml", "{{- if .Values.on }}\nnodes: {{ .Values.nodes }}\n{{- end }}"),
        ("target/classes/order.bpmn", "stale"),
        ("web/node_modules/viewer/sample.bpmn", "other"),
    ]);
    let expected = "\
Runs as it is (1)
  ./src/main/resources/order.bpmn

Topics that are external already, whose workers stay as they are (1)
  charge-card
    ./src/main/resources/order.bpmn: charge

skipped ./target: a folder of build output or dependencies; name it to have it searched
skipped ./web/node_modules: a folder of build output or dependencies; name it to have it searched
skipped ./src/main/resources/claim.cmmn: Paraf does not run CMMN; model the case in BPMN
skipped 7 YAML or JSON files of other programs
1 file checked: 0 errors, 0 warnings
";
    assert_eq!(exits_with(0, &mut folder.paraf(&["check", "."])), expected);
    assert_says(&exits_with(1, &mut folder.paraf(&["check", "target"])), &["error: target/classes/order.bpmn:1: "]);
}

#[test]
fn a_definition_that_cannot_be_read_is_not_taken_for_another_programs_file() {
    let json = "{\n  \"code\": \"A\",\n  \"nodes\": [\n}";
    let folder = Folder::with(&[("a.yaml", &(example("purchase-order.yaml") + "\tname: [")), ("b.json", json)]);
    assert_says(&exits_with(1, &mut folder.paraf(&["check", "."])), &["2 files checked: 2 errors"]);
}
