//! Drafts, dates, retirement and units: which version of which definition a submission gets.

use std::time::Duration;

use super::*;

paraf_testkit::on_both_databases!(
    a_draft_applies_once_it_is_published,
    dates_choose_the_version,
    a_second_person_publishes_and_retires,
    the_nearest_units_definition_governs,
    a_unit_never_falls_to_a_laxer_definition,
    definitions_that_overlap_are_refused,
    a_table_is_pinned_to_its_version,
);

const APPROVERS: &str = include_str!("../../../../model/tests/data/approvers.dmn");
const DAY: Duration = Duration::from_hours(24);

fn memo(code: &str, more: &str) -> String {
    let nodes = "nodes: [{ key: A, candidateRule: manager(requester) }]";
    format!("code: {code}\nsubmitters: role('requester')\ndocument: {{ type: memo, unit: cc }}\n{nodes}\n{more}")
}

/// Gives the path of the new version.
fn add(client: &Client, text: &str) -> String {
    at("versions", &deploy(client, "memo.yaml", text).ok()["definitions"][0], "")
}

fn draft(client: &Client, text: &str) -> String {
    let parts = form(&[(&file_part("memo.yaml"), text), ("name=\"draft\"", "true")]);
    let deployed = client.send("POST", "/api/v1/deployments", FORM, parts.as_bytes()).ok();
    assert_eq!(deployed["drafts"][0], deployed["definitions"][0]["id"]);
    at("versions", &deployed["definitions"][0], "")
}

fn submit(client: &Client, code: &str, id: &str, unit: &str) -> Reply {
    client.post("/api/v1/requests", json!({ "definition": code, "documentId": id, "document": { "cc": unit } }))
}

fn act(client: &Client, version: &str, verb: &str) -> Reply {
    client.post(&format!("{version}/{verb}"), json!({}))
}

#[track_caller]
fn says(problem: Value, words: &str) {
    assert!(problem["detail"].as_str().unwrap().contains(words), "{problem}");
}

fn a_draft_applies_once_it_is_published(database: Database) {
    let paraf = company(database);
    let (admin, buyer) = (&paraf.admin, paraf.user("buyer"));
    let first = draft(admin, &memo("MEMO", ""));
    refused(submit(&buyer, "MEMO", "M-1", "CC-100"), 409, "NO_VERSION_IN_EFFECT");
    refused(act(&buyer, &first, "publish"), 403, "NOT_PERMITTED");
    refused(buyer.get(&first), 403, "NOT_PERMITTED");
    let expected = json!({ "status": "published", "inEffect": true, "authored": { "by": "admin" }, "retired": null });
    assert_has(&act(admin, &first, "publish").ok(), expected);
    refused(act(admin, &first, "publish"), 409, "ILLEGAL_TRANSITION");
    let running = submit(&buyer, "MEMO", "M-1", "CC-100").ok();

    let overtaken = draft(admin, &memo("MEMO", "name: Second"));
    let third = add(admin, &memo("MEMO", "name: Third"));
    says(refused(act(admin, &overtaken, "publish"), 422, "INVALID_DEFINITION"), "would never apply");
    act(admin, &first, "retire").ok();
    assert_eq!(submit(&buyer, "MEMO", "M-2", "CC-100").ok()["definitionVersion"], 3);
    let decided = paraf.user("supervisor").post(&step(&running, "/approve"), json!({ "revision": 1 })).ok();
    assert_has(&decided, json!({ "state": "approved", "definitionVersion": 1 }));

    let listed = all(admin, "/api/v1/versions");
    assert_eq!(column(&listed, "/status"), json!(["published", "draft", "retired", "published"]));
    assert_eq!(column(&all(admin, "/api/v1/versions?key=MEMO&status=draft"), "/version"), json!([2]));
    let source = admin.get(&format!("{}/source", third.replace("versions", "definitions"))).ok();
    assert_eq!(source["files"], json!([{ "name": "memo.yaml", "text": memo("MEMO", "name: Third") }]));
    let trail = admin.get("/api/v1/directory/audit").text;
    assert_eq!(
        ["drafted", "published", "retired"].map(|verb| trail.matches(&format!("definition.{verb}")).count()),
        [2, 3, 1]
    );
}

fn dates_choose_the_version(database: Database) {
    let paraf = company(database);
    let (admin, buyer) = (&paraf.admin, paraf.user("buyer"));
    let version = |id| submit(&buyer, "MEMO", id, "CC-100").ok()["definitionVersion"].clone();
    says(
        refused(deploy(admin, "m.yaml", &memo("MEMO", "effectiveTo: 2027-02-28")), 422, "INVALID_DEFINITION"),
        "never",
    );
    add(admin, &memo("MEMO", "effectiveFrom: 2027-03-02\neffectiveTo: 2027-03-04"));
    add(admin, &memo("MEMO", "effectiveFrom: 2027-03-03T09:00:00+07:00\neffectiveTo: 2027-03-04T02:00:00Z"));
    says(refused(submit(&buyer, "MEMO", "M-0", "CC-100"), 409, "NO_VERSION_IN_EFFECT"), "2027-03-02T00:00:00");
    for (id, expected) in [("M-1", 1), ("M-2", 2), ("M-3", 1)] {
        paraf.advance(DAY);
        assert_eq!(version(id), expected, "{id}");
    }
    paraf.advance(DAY - Duration::from_hours(2));
    refused(submit(&buyer, "MEMO", "M-4", "CC-100"), 409, "NO_VERSION_IN_EFFECT");
    assert_eq!(version("M-3"), 1, "a repeat needs no version in effect");
    refused(submit(&buyer, "MEMO", "M-3", "CC-200"), 409, "NO_VERSION_IN_EFFECT");
    refused(submit(&buyer, "MEMO", "M-4", "CC-100"), 409, "NO_VERSION_IN_EFFECT");
}

fn a_second_person_publishes_and_retires(database: Database) {
    let paraf = company(database);
    let admins = ["ada", "bo"].map(|id| json!({ "id": id, "roles": [{ "role": "admin" }] }));
    merge(&paraf.admin, json!({ "users": admins })).ok();
    let [ada, bo, buyer] = ["ada", "bo", "buyer"].map(|id| paraf.user(id));
    merge(&paraf.admin, json!({ "settings": { "secondPersonPublishes": true } })).ok();
    assert_eq!(ada.post("/api/v1/users/bo/tokens", json!({ "label": "as my colleague" })).status, 202);
    let version = add(&ada, &memo("MEMO", ""));
    refused(submit(&buyer, "MEMO", "M-1", "CC-100"), 409, "NO_VERSION_IN_EFFECT");
    for not_a_second_person in [&ada, &paraf.admin] {
        refused(act(not_a_second_person, &version, "publish"), 403, "SECOND_PERSON_REQUIRED");
    }
    assert_has(
        &act(&bo, &version, "publish").ok(),
        json!({ "authored": { "by": "ada" }, "published": { "by": "bo" } }),
    );

    assert_has(
        &act(&ada, &version, "retire").ok(),
        json!({ "status": "published", "retirementAsked": { "by": "ada" } }),
    );
    refused(act(&ada, &version, "retire"), 403, "SECOND_PERSON_REQUIRED");
    submit(&buyer, "MEMO", "M-1", "CC-100").ok();
    let on_other_terms = bo.post(&format!("{version}/retire"), json!({ "releaseUnits": true })).ok();
    assert_has(&on_other_terms, json!({ "status": "published", "retirementAsked": { "by": "bo" } }));
    let retired = ada.post(&format!("{version}/retire"), json!({ "releaseUnits": true })).ok();
    assert_has(&retired, json!({ "status": "retired", "retirementAsked": null }));
}

fn the_nearest_units_definition_governs(database: Database) {
    let paraf = company(database);
    let (admin, buyer) = (&paraf.admin, paraf.user("buyer"));
    add(admin, &memo("ENTITY", "units: [ID01]"));
    says(refused(submit(&buyer, "ENTITY", "M-0", "NL01"), 422, "WRONG_DEFINITION"), "nor any other");
    add(admin, &memo("GENERAL", ""));
    add(admin, &memo("CENTRE", "units: [CC-100]"));
    for (unit, right) in [("CC-100", "CENTRE"), ("ID01", "ENTITY"), ("CC-300", "ENTITY"), ("CC-200", "GENERAL")] {
        for wrong in ["CENTRE", "ENTITY", "GENERAL"].into_iter().filter(|code| *code != right) {
            says(refused(submit(&buyer, wrong, unit, unit), 422, "WRONG_DEFINITION"), &format!("go under {right}"));
        }
        submit(&buyer, right, unit, unit).ok();
    }
}

fn a_unit_never_falls_to_a_laxer_definition(database: Database) {
    let paraf = company(database);
    let (admin, buyer) = (&paraf.admin, paraf.user("buyer"));
    add(admin, &memo("GENERAL", ""));
    add(admin, &memo("DATED", "units: [CC-100]\neffectiveFrom: 2027-03-02\neffectiveTo: 2027-03-02"));
    submit(&buyer, "GENERAL", "M-1", "CC-100").ok();
    paraf.advance(2 * DAY);
    says(refused(submit(&buyer, "GENERAL", "M-2", "CC-100"), 409, "NO_VERSION_IN_EFFECT"), "go under DATED");

    let successor = add(admin, &memo("SUCCESSOR", "units: [CC-100, CC-200]"));
    submit(&buyer, "SUCCESSOR", "M-2", "CC-100").ok();
    act(admin, &successor, "retire").ok();
    refused(submit(&buyer, "GENERAL", "M-3", "CC-200"), 409, "NO_VERSION_IN_EFFECT");
    admin.post(&format!("{successor}/retire"), json!({ "releaseUnits": true })).ok();
    submit(&buyer, "GENERAL", "M-3", "CC-200").ok();
}

fn definitions_that_overlap_are_refused(database: Database) {
    let paraf = company(database);
    let admin = &paraf.admin;
    let refuse = |text: String, words| says(refused(deploy(admin, "m.yaml", &text), 422, "INVALID_DEFINITION"), words);
    add(admin, &memo("A", "units: [ID01]\neffectiveTo: 2027-06-30"));
    refuse(memo("B", "units: [NL01, ID01]"), "because A does in ID01");
    refuse(memo("B", "units: [ID01]\neffectiveFrom: 2027-06-30"), "from 2027-06-30T00:00:00");
    refuse(memo("B", "units: [XX]"), "'XX', which is not in the directory");
    refuse(memo("B", "").replace("unit: cc", "unit: entity"), "A reads their unit from `cc`");
    refuse(memo("B", "effectiveFrom: 2028-01-01").replace(", unit: cc", ""), "A reads their unit from `cc`");
    add(admin, &memo("B", "units: [ID01]\neffectiveFrom: 2027-07-01"));

    // The first version of A comes back if its second is retired.
    let second = add(admin, &memo("A", "units: [NL01]"));
    add(admin, &memo("B", "units: [ID01]"));
    says(refused(act(admin, &second, "retire"), 422, "INVALID_DEFINITION"), "because B does in ID01");
    refused(act(admin, &draft(admin, &memo("C", "units: [NL01]")), "publish"), 422, "INVALID_DEFINITION");
}

fn a_table_is_pinned_to_its_version(database: Database) {
    let paraf = company(database);
    let (admin, buyer) = (&paraf.admin, paraf.user("buyer"));
    let definition = "
code: MEMO
submitters: role('requester')
document: { type: memo }
rules: { 'approver(amount, category)': { dmn: approvers.dmn, output: role } }
nodes: [{ key: A, candidateRule: \"role(approver(document.total, 'OPEX'))\" }]";
    let deploy_with = |table: &str| {
        let parts = form(&[(&file_part("memo.yaml"), definition), (&file_part("approvers.dmn"), table)]);
        admin.send("POST", "/api/v1/deployments", FORM, parts.as_bytes()).ok()["definitions"][0].clone()
    };
    let submit = |revision: u32| {
        let memo =
            json!({ "definition": "MEMO", "documentId": "M", "revision": revision, "document": { "total": 2000 } });
        buyer.post("/api/v1/requests", memo).ok()["steps"][0]["seats"][0]["candidates"].clone()
    };
    refused(deploy(admin, "memo.yaml", definition), 422, "INVALID_DEFINITION");
    let first = deploy_with(APPROVERS);
    let changed = APPROVERS.replace("\"finance\"", "\"director\"");
    deploy(admin, "approvers.dmn", &changed).ok();
    assert_eq!(submit(1), json!([{ "role": "finance" }]));
    assert_ne!(deploy_with(&changed)["checksum"], first["checksum"]);
    assert_eq!(submit(2), json!([{ "role": "director" }]));
    assert_eq!(admin.get(&at("definitions", &first, "/source")).ok()["files"][1]["text"], APPROVERS);
}
