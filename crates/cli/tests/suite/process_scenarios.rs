//! `paraf test` on BPMN models: no faulty step passes, and each failure says why.

use crate::program::{Folder, assert_says, example, exits_with};

/// A file with one scenario for each step, which follows a declined card. The first of these steps is on line 9.
fn folder_with_steps<'a>(steps: impl IntoIterator<Item = &'a str>) -> Folder {
    let mut file = "deploy: [order.bpmn]\nzone: Europe/Amsterdam\nstart: 2027-03-01T09:00:00\nscenarios:\n".to_owned();
    for step in steps {
        file += "  - name: an order\n    steps:\n      - { start: order-payment, variables: { total: 5 } }\n";
        file += &format!("      - {{ throw: charge, error: CARD_DECLINED }}\n      - {step}\n");
    }
    Folder::with(&[("order.bpmn", &example("order-payment.bpmn")), ("order.test.yaml", &file)])
}

#[test]
fn a_wrong_expectation_shows_its_line_and_the_difference() {
    let folder = folder_with_steps(["expect: { active: [charge], variables: { total: '5', tip: 1 } }"]);
    let expected = r#"FAIL order.test.yaml:9: an order
     step 3: { expect: { active: [charge], variables: { total: "5", tip: 1 } } }
     expected active: [charge]
     found    active: [call-customer]
     expected variables: { total: "5", tip: 1 }
     found    variables: { total: 5 }
0 passed, 1 failed
"#;
    assert_eq!(exits_with(1, &mut folder.paraf(&["test", "order.test.yaml"])), expected);
}

#[test]
fn no_faulty_step_passes() {
    let then = |first: &str, second: &str| format!("complete: call-customer\n      - {first}\n      - {second}");
    let early = then("{ fail: charge, retries: 1, retryAfter: PT1H }", "complete: charge");
    let exhausted = then("fail: charge", "complete: charge");
    let incident = then("{ fail: charge, reason: down }", "expect: { incidents: { charge: { saying: up } } }");
    let other_end = then("complete: charge", "expect: { ended: lapsed }");
    let cases = [
        ("expect: {}", "checks nothing"),
        ("expect: { process: order-payment }", "checks nothing"),
        ("expect: { variables: {} }", "checks nothing"),
        ("expect: { passed: [] }", "checks nothing"),
        ("expect: { activ: [] }", "unknown key `activ`"),
        ("expect: { active: [], state: pending }", "unknown key `state`"),
        ("expect: { notPassed: [payd] }", "has no activity `payd`"),
        ("expect: { notPassed: [paid, declined] }", "found    notPassed: [paid]"),
        ("expect: { passed: [declined, ordered] }", "found    passed: [ordered, declined]"),
        ("expect: { passed: [charge] }", "found    passed: [ordered, declined]"),
        ("expect: { ended: true }", "found    ended: false"),
        ("expect: { ended: null }", "`ended`: invalid type"),
        (&other_end, "found    ended: paid"),
        ("expect: { started: 2027-03-01T09:00:00Z }", "found    started: 2027-03-01T09:00:00+01:00"),
        ("expect: { tasks: [] }", "found    tasks: [call-customer]"),
        ("expect: { tasks: { call-customer: { asignee: x } } }", "unknown key `asignee`"),
        ("expect: { tasks: { call-customer: { assignee: x } } }", "found    tasks.call-customer.assignee: null"),
        ("expect: { tasks: { call-customer: { candidateGroups: [] } } }", "candidateGroups: [customer-service]"),
        ("expect: { tasks: { call-customer: { variables: { total: 6 } } } }", "variables: { total: 5 }"),
        ("expect: { timers: { gave-up: { due: 2027-03-04 } } }", "due: 2027-03-04T09:00:00+01:00"),
        ("expect: { topics: [charge-card] }", "found    topics: []"),
        (&incident, "found    incidents.charge.saying: down"),
        ("expect: { variables: { total: { $long: 5 } } }", "found    variables: { total: { $integer: 5 } }"),
        ("expect: { variables: { tip: null } }", "found    variables: {}"),
        ("expect: { unset: [total] }", "found    unset: []"),
        ("expect: { called: [other] }", "found    called: []"),
        ("expect: { instances: { order: 0 } }", "no process `order` is deployed"),
        ("expect: { instances: { order-payment: 0 } }", "found    instances: { order-payment: 1 }"),
        ("expect: { businessKey: B, ended: false }", "no process instance with the business key B has started"),
        ("set: { day: { $dat: 2027-03-01 } }", "`day`: unknown type `$dat`"),
        ("set: { day: { $date: 01/03/2027 } }", "not an ISO 8601 date"),
        ("{ complete: charge, refused: NOT_FOUND }", "no task `charge` is open; those open are [call-customer]"),
        ("{ complete: call-customer, where: { total: 6 } }", "sees the variables that `where` gives"),
        ("{ complete: call-customer, variable: {} }", "unknown key `variable`"),
        ("{ complete: call-customer, refused: EXECUTION_FAILED }", "found:    success"),
        ("{ complete: call-customer, saying: total }", "`saying` needs `refused`"),
        ("{ start: order-payment, refused: EXECUTION_FAILED, saying: tip }", "found:    refused with EXECUTION_FAILED"),
        ("fail: call-customer", "no external task or request `call-customer` is open"),
        ("throw: call-customer", "give the BPMN error's code"),
        ("claim: call-customer", "say with `as`"),
        ("message: Paid", "refused with NO_SUBSCRIBER"),
        (&early, "no worker gets the task before 2027-03-01T10:00:00+01:00"),
        (&exhausted, "no retries left"),
    ];
    let output = exits_with(1, &mut folder_with_steps(cases.map(|(step, _)| step)).paraf(&["test", "."]));
    assert_says(&output, &[&format!("\n0 passed, {} failed\n", cases.len())]);
    for (report, (_, message)) in output.split("FAIL ").skip(1).zip(cases) {
        assert_says(report, &[message]);
    }
}

#[test]
fn a_failure_names_the_jobs_that_have_failed() {
    let model = example("order-payment.bpmn").replace("camunda:type=", r#"camunda:asyncBefore="true" camunda:type="#);
    let file = "deploy: [a.bpmn]\nstart: 2027-03-01\n\
        scenarios: [{ name: no total, steps: [start: order-payment, complete: charge] }]";
    let folder = Folder::with(&[("a.bpmn", &model), ("a.test.yaml", file)]);
    assert_says(
        &exits_with(1, &mut folder.paraf(&["test", "."])),
        &["note: the job at charge has failed: ", "${total}"],
    );
}

#[test]
fn a_request_is_compared_and_keeps_to_its_retry_cycle() {
    let start = "{ start: parcel, variables: { id: 7 } }";
    let file = format!(
        "deploy: [a.bpmn]\nstart: 2027-03-01\nscenarios:\n\
         - {{ name: other, steps: [{start}, {{ respond: book, request: {{ payload: {{ order: 8 }} }} }}] }}\n\
         - {{ name: early, steps: [{start}, fail: book, respond: book] }}\n\
         - {{ name: unmade, steps: [start: parcel, fail: book] }}"
    );
    let folder =
        Folder::with(&[("a.bpmn", include_str!("../scenarios/processes/parcel.bpmn")), ("a.test.yaml", &file)]);
    let output = exits_with(1, &mut folder.paraf(&["test", "."]));
    assert_says(
        &output,
        &["found    request: { payload: { $json: { order: 7 } } }", "not made before 2027-03-01T00:05"],
    );
    assert_says(&output, &["found:    refused with EXECUTION_FAILED", "0 passed, 3 failed"]);
}

#[test]
fn an_unknown_zone_is_shown_with_its_line() {
    let folder =
        Folder::with(&[("a.test.yaml", "start: 2027-03-01\nzone: Amsterdam\nscenarios: [{ name: a, steps: [] }]")]);
    assert_says(&exits_with(1, &mut folder.paraf(&["test", "."])), &["a.test.yaml:2:1: the time zone 'Amsterdam'"]);
}
