//! `paraf test`: the project's scenarios pass, and no faulty one does.

use paraf_testkit::{Backend, Database, on_both_databases, sql, workspace_root};

use crate::program::{Folder, assert_says, example, exits_with};

on_both_databases!(the_projects_scenarios_pass);

fn the_projects_scenarios_pass(database: Database) {
    let folder = Folder::with(&[]);
    let mut command = folder.paraf(&["test"]);
    command.args(["examples", "crates/cli/tests/scenarios"].map(|path| workspace_root().join(path)));
    if database.backend() == Backend::Postgres {
        command.args(["--database", database.location()]);
    }
    let output = exits_with(0, &mut command);
    assert_says(&output, &["purchase-order.test.yaml: ", "basics.test.yaml: ", "routes.test.yaml: ", ", 0 failed\n"]);
    assert_says(&output, &["order-payment.test.yaml: ", "steps.test.yaml: ", "timers.test.yaml: "]);
}

/// A file with one scenario for each step, which follows a submission. The first of these steps is on line 9.
fn folder_with_steps<'a>(steps: impl IntoIterator<Item = &'a str>) -> Folder {
    let mut file = "org: org.yaml\ndeploy: [order.yaml]\nstart: 2027-03-01T09:00:00Z\n\
        defaults: { definition: PO_APPROVAL, id: A, document: { total: 1, currency: EUR, vendor: V, costCenter: CC-100 } }\n\
        scenarios:\n"
        .to_owned();
    for step in steps {
        file += &format!("  - name: an order\n    steps:\n      - {{ as: buyer, submit: {{}} }}\n      - {step}\n");
    }
    let (org, order) = (example("org.yaml"), example("purchase-order.yaml"));
    Folder::with(&[("org.yaml", &org), ("order.yaml", &order), ("order.test.yaml", &file)])
}

#[test]
fn a_wrong_expectation_shows_its_line_and_the_difference() {
    let folder = folder_with_steps(["expect: { state: approved, open: { BUDGET: [] } }", "expect: { state: pending }"]);
    let expected = "\
FAIL order.test.yaml:9: an order
     step 2: { expect: { state: approved, open: { BUDGET: [] } } }
     expected state: approved
     found    state: pending
     expected open: { BUDGET: [] }
     found    open: { SUPERVISOR: [supervisor] }
ok   order.test.yaml: an order
1 passed, 1 failed
";
    assert_eq!(exits_with(1, &mut folder.paraf(&["test", "order.test.yaml"])), expected);
}

#[test]
fn no_faulty_step_passes() {
    let cases = [
        ("expect: {}", "checks nothing"),
        ("expect: { revision: 1 }", "checks nothing"),
        ("expect: { events: {} }", "checks nothing"),
        ("expect:", "expected keys with values"),
        ("expect: { state: null }", "`state`: invalid type"),
        ("expect: { state: pending, stat: pending }", "unknown key `stat`"),
        ("expect: { events: { decision.recordde: 0 } }", "unknown event type `decision.recordde`"),
        ("expect: { events: { request.submitted: 0 } }", "found    events: { request.submitted: 1 }"),
        ("expect: { route: [BUDGET, SUPERVISOR] }", "found    route: [SUPERVISOR, BUDGET]"),
        ("expect: { decided: { SUPERVISOR: [supervisor] } }", "found    decided: {}"),
        ("expect: { blocked: RULE_FAILED }", "found    blocked: null"),
        ("expect: { revision: 2, state: pending }", "revision 2 has not been submitted"),
        ("expect: { cases: [RULE_FAILED] }", "found    cases: []"),
        ("expect: { due: { BUDGET: 2027-03-02 } }", "expected due: { BUDGET"),
        ("{ expect: { state: pending }, wait: P1D }", "unknown key `wait`"),
        ("{ as: supervisor, begin: { manul: true } }", "unknown field `manul`"),
        ("{ as: supervisor, report: finished }", "unknown variant `finished`"),
        ("{ as: supervisor, case: start }", "the request has no case"),
        ("expect: { inbox: {} }", "checks nothing"),
        ("expect: { inbox: { supervisor: [] } }", "expected inbox of supervisor: []"),
        ("{ as: supervisor, aprove: SUPERVISOR }", "no known action"),
        ("{ approve: SUPERVISOR }", "a step needs one of the keys as"),
        ("{ as: supervisor, approve: SUPERVISOR, refuse: NOT_FOUND }", "unknown key `refuse`"),
        ("{ as: supervisor, approve: SUPERVISOR, reject: SUPERVISOR }", "unknown key `reject`"),
        ("{ as: supervisor, approve: SUPERVISOR, refused: NOT_A_CANDIDATE }", "found:    success"),
        ("{ as: supervisor, approve: BUDGET, refused: NOT_FOUND }", "no task for the step BUDGET"),
        ("{ as: finance, approve: SUPERVISOR }", "found:    refused with NOT_A_CANDIDATE"),
        ("{ as: finance, approve: SUPERVISOR, refused: OUT_OF_SCOPE }", "found:    refused with NOT_A_CANDIDATE"),
        ("{ as: buyer, submit: { editor: [finance] } }", "unknown field `editor`"),
        ("{ as: buyer, cancel: { reason: none } }", "write `cancel: {}`"),
        ("at: 2027-02-28T00:00:00Z", "time cannot go back"),
        ("wait: 3 days", "not an ISO 8601 duration"),
        ("org: { users: [{ id: buyer, manager: nobody }] }", "INVALID_DIRECTORY"),
        ("org: { users: [{ id: buyer, roles: [{ role: finance, limit: }] }] }", "leave the key out"),
        ("org: { users: [{ id: buyer, roles: [{ role: finance, scope: }] }] }", "leave the key out"),
        ("deploy: [missing.yaml]", "cannot read"),
        ("deploy: [org.yaml]", "INVALID_DEFINITION: org.yaml:"),
    ];
    let output = exits_with(1, &mut folder_with_steps(cases.map(|(step, _)| step)).paraf(&["test", "."]));
    assert_says(&output, &[&format!("\n0 passed, {} failed\n", cases.len())]);
    for (report, (_, message)) in output.split("FAIL ").skip(1).zip(cases) {
        assert_says(report, &[message]);
    }
}

#[test]
fn having_nothing_to_run_is_a_failure() {
    let head = "start: 2027-03-01T09:00:00Z\nscenarios:";
    let folder = Folder::with(&[
        ("none.yaml", &format!("{head} []")),
        ("idle.yaml", &format!("{head} [{{ name: idle, steps: [] }}]")),
    ]);
    for (path, message) in [
        (".", "found no *.test.yaml"),
        ("missing.yaml", "cannot read missing.yaml"),
        ("none.yaml", "no scenarios"),
        ("idle.yaml", "at least one step"),
    ] {
        assert_says(&exits_with(1, &mut folder.paraf(&["test", path])), &[message]);
    }
}

#[test]
fn no_schema_is_left_behind() {
    let database = Database::new(Backend::Postgres);
    let folder = folder_with_steps(["expect: { state: pending }", "expect: { state: approved }"]);
    let output = exits_with(1, &mut folder.paraf(&["test", ".", "--database", database.location()]));
    assert!(output.ends_with("\n1 passed, 1 failed\n"), "{output}");
    assert_eq!(sql(database.location(), "SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'paraf%'").trim(), "0");
}
