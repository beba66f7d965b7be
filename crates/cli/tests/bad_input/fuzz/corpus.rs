//! The samples that each parser's inputs are made from.

use std::fs;

use paraf_testkit::workspace_root;
use walkdir::WalkDir;

const BPMN_HEAD: &str = "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL'
    xmlns:c='http://camunda.org/schema/1.0/bpmn' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>
<message id='m' name='paid'/><message id='dynamic' name='paid-${n}'/><signal id='sig' name='alarm'/>
<error id='err' errorCode='E1'/><error id='any'/><escalation id='esc' escalationCode='up'/>
<process id='p' isExecutable='true'><startEvent id='s'/><task id='t'/>";
const DMN_HEAD: &str =
    "<definitions xmlns='https://www.omg.org/spec/DMN/20191111/MODEL/' xmlns:c='http://camunda.org/schema/1.0/dmn'>";

pub fn juel() -> Vec<String> {
    rows(&["process", "recorded", "zone"])
}

pub fn feel() -> Vec<String> {
    rows(&["feel", "feel_limits"])
}

pub fn rules() -> Vec<String> {
    let bare = |row: String| row.trim_start_matches("if ").trim_start_matches("who ").to_owned();
    rows(&["rules", "survey"]).into_iter().map(bare).collect()
}

pub fn timers() -> Vec<String> {
    let tests = read("crates/model/tests/suite/timer.rs");
    let timers = tests.lines().filter(|line| ["(Date, ", "(Duration, ", "(Cycle, "].iter().any(|it| line.contains(it)));
    timers.filter_map(|line| line.split('"').nth(1)).map(String::from).chain(["PT5M,PT20M".into()]).collect()
}

pub fn scalars() -> Vec<String> {
    let id = "00000000-0007-8000-8000-000000000001";
    let others = [id, &format!("{id}_1_2_3_1050"), "7-00000000000000ff", "1.2.3.4.5", "1250.00 EUR"];
    let more = ["2027-03-01T02:00:00.250+01:00", "*.example.com:8443", "[2001:db8::1]:81"];
    rows(&["decimals"]).into_iter().chain(others.into_iter().chain(more).map(String::from)).collect()
}

pub fn json() -> Vec<String> {
    let tricky = r#"[{"a\\": "]\"[,", "b": [[], { }, [ 1 ]]}, "$serde_json::private::Number", {"\u0024": -1.5e+3}]"#;
    [messages(), documents(), vec![tricky.into()]].concat()
}

pub fn messages() -> Vec<String> {
    let plain = r#"{"id": "m-1", "name": "paid", "tenant": "north", "businessKey": "PO-1", "timeToLiveSeconds": 60,
        "correlationKeys": {"order": 7, "by": "card"}, "variables": {"total": 12.5, "lines": [{"n": 1}]}}"#;
    let event = r#"{"specversion": "1.0", "id": "1", "source": "/shop", "type": "paid", "subject": "PO-1", "data": "#;
    vec![plain.into(), format!("{event}{plain}}}")]
}

pub fn bpmn() -> Vec<String> {
    let fragments = ["bpmn-nodes", "bpmn-diagnostics"].into_iter().flat_map(fragments);
    fragments.map(|body| format!("{BPMN_HEAD}\n{body}\n</process></definitions>")).chain(files(".bpmn")).collect()
}

pub fn dmn() -> Vec<String> {
    let whole = fragments("dmn").into_iter().filter(|body| !body.contains("\n|"));
    whole.map(|body| format!("{DMN_HEAD}\n{body}\n</definitions>")).chain(files(".dmn")).collect()
}

pub fn definitions() -> Vec<String> {
    files(".yaml").into_iter().filter(|text| text.contains("\nnodes:")).collect()
}

pub fn documents() -> Vec<String> {
    let order = r#"{"total": 1250.50, "currency": "IDR", "vendor": "V-1", "costCenter": "CC-100", "category": "OPEX",
        "lines": [{"amount": "0.1", "n": 2}], "note": "Two\nlines"}"#;
    vec![order.into()]
}

pub fn directories() -> Vec<String> {
    files("org.yaml")
}

pub fn sheets() -> Vec<String> {
    let sheets = [
        "user,name,active,groups,role,scope,limit\nzoë,\"Müller, Zoë\",true,a|b,finance,NL01,1250.50 EUR\n007,B,no,,,,\n",
        "sep=;\r\nUser ID;Role;Limit;Currency\r\n=\"007\";finance;1.250,50;eur\r\nann;finance;CHF 1'000.00;\r\n",
        "user\tabsent from\tabsent until\tsubstitute\nann\t4.3.2027\t31 March 2027\tbob\n",
        "Unit;parent;Parameter: cap;parameter: strict\nNL01;;2.500,75;TRUE\nCC-1;NL01;1 234,5;\n",
        "From,To,Rate,Since\nEUR,USD,1.0850,3/31/2027\nEUR,IDR,17500,2027-03-04 00:00:00\n",
    ];
    sheets.map(String::from).into()
}

pub fn calendars() -> Vec<String> {
    let events = [
        "SUMMARY:Spring\nDTSTART;VALUE=DATE:20270310\nDTEND;VALUE=DATE:20270312",
        "DTSTART:20271231T000000\nDURATION:P2D\nRDATE:20281231,20291231\nSTATUS:CONFIRMED",
        "DTSTART:20271125\nRRULE:FREQ=YEARLY;BYMONTH=11;\n BYDAY=4TH;COUNT=2",
        "UID:k\nDTSTART:20270101\nRRULE:FREQ=YEARLY;INTERVAL=1;UNTIL=20290101\nEXDATE:20280101",
    ];
    events.map(|event| format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n")).into()
}

fn read(path: &str) -> String {
    fs::read_to_string(workspace_root().join(path)).unwrap()
}

/// The expressions of tables whose rows are `expression => expected`.
fn rows(tables: &[&str]) -> Vec<String> {
    let text: String = tables.iter().map(|name| read(&format!("crates/expr/tests/suite/tables/{name}.txt"))).collect();
    text.lines().filter_map(|row| Some(row.rsplit_once(" => ")?.0.to_owned())).collect()
}

/// The XML of each case in a table of the model's tests.
fn fragments(table: &str) -> Vec<String> {
    let xml = |case: &str| Vec::from_iter(case.lines().filter(|line| line.trim().starts_with(['<', '|']))).join("\n");
    read(&format!("crates/model/tests/data/{table}.txt")).split("\n\n").map(xml).collect()
}

fn files(ending: &str) -> Vec<String> {
    let folders = ["examples", "crates/model/tests", "crates/engine/tests", "crates/server/tests"];
    let entries = folders.into_iter().flat_map(|name| WalkDir::new(workspace_root().join(name)).sort_by_file_name());
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.to_string_lossy().ends_with(ending));
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}
