//! `/engine-rest`: a page that is found from a few rows is the one that all rows give.

use std::time::Duration;

use paraf_testkit::Database;
use serde_json::{Value, json};

use crate::harness::Paraf;

paraf_testkit::on_both_databases!(
    a_page_is_a_part_of_the_whole_list,
    history_is_found_by_equal_values_of_any_type,
    a_later_sort_by_id_has_its_own_direction,
    the_operation_log_is_paged_from_either_end,
    many_alternatives_of_values_are_taken
);

const MODEL: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:camunda="http://camunda.org/schema/1.0/bpmn" targetNamespace="tests">
  <process id="brief" isExecutable="true" camunda:historyTimeToLive="1"><startEvent id="only"/></process>
  <process id="wide" isExecutable="true" camunda:historyTimeToLive="1">
    <startEvent id="fork"/>
    <serviceTask id="each" camunda:type="external" camunda:topic="work">
      <multiInstanceLoopCharacteristics><loopCardinality>3</loopCardinality></multiInstanceLoopCharacteristics>
    </serviceTask>
    <sequenceFlow id="to_each" sourceRef="fork" targetRef="each"/>
  </process>
  <process id="long" isExecutable="true" camunda:historyTimeToLive="1">
    <startEvent id="start"/>
    <userTask id="first"/>
    <userTask id="second"/>
    <sequenceFlow id="to_first" sourceRef="start" targetRef="first"/>
    <sequenceFlow id="to_second" sourceRef="first" targetRef="second"/>
  </process>
</definitions>"#;

/// Each with the length of the whole list.
const LISTS: [(&str, usize); 12] = [
    ("task?sortBy=created&sortOrder=desc", 60),
    ("task?processVariables=kind_eq_odd&sortBy=created&sortOrder=desc", 30),
    ("task?processVariables=kind_eq_odd&sortBy=created&sortOrder=asc", 30),
    ("process-instance?activityIdIn=first,elsewhere", 40),
    ("history/task?taskDefinitionKey=first", 60),
    ("execution?sortBy=instanceId&sortOrder=desc", 120),
    ("history/process-instance?variables=kind_eq_odd&sortBy=startTime&sortOrder=desc", 30),
    ("history/process-instance?variables=kind_neq_odd&sortBy=endTime&sortOrder=desc", 330),
    ("history/task?sortBy=startTime&sortOrder=asc", 80),
    ("history/task?sortBy=endTime&sortOrder=asc", 80),
    ("history/task?", 80),
    ("history/activity-instance?sortBy=startTime&sortOrder=asc", 440),
];

fn a_page_is_a_part_of_the_whole_list(database: Database) {
    let paraf = with_model(database);
    for number in 0..360 {
        let kind = if number >= 300 && number % 2 == 1 { "odd" } else { "even" };
        start(&paraf, if number < 300 { "brief" } else { "long" }, json!({ "kind": { "value": kind } }));
        if number % 3 == 0 {
            paraf.advance(Duration::from_secs(1));
        }
    }
    for task in list(&paraf, "task?").iter().rev().step_by(3) {
        paraf.admin.post(&format!("/engine-rest/task/{}/complete", task["id"].as_str().unwrap()), json!({})).ok();
        paraf.advance(Duration::from_secs(1));
    }
    for (query, length) in LISTS {
        let whole = list(&paraf, query);
        assert_eq!(whole.len(), length, "{query}");
        for (first, most) in [(0, 1), (0, 7), (7, 7), (21, 9)] {
            let page = list(&paraf, &format!("{query}&firstResult={first}&maxResults={most}"));
            assert_eq!(page, whole[first..first + most], "{query}, from item {first}");
        }
    }
}

fn history_is_found_by_equal_values_of_any_type(database: Database) {
    let paraf = with_model(database);
    let (date, long_text) = ("2027-01-31T10:00:00.123+0000", "x".repeat(2000));
    let cases = [
        (json!(7), vec![("Short", json!(7)), ("Integer", json!(7)), ("Long", json!(7)), ("Double", json!(7.0))]),
        (json!(0), vec![("Long", json!(0)), ("Double", json!(-0.0))]),
        (json!(0.25), vec![("Double", json!(0.25))]),
        (json!(9_007_199_254_740_993_i64), vec![("Long", json!(9_007_199_254_740_993_i64))]),
        (json!(true), vec![("Boolean", json!(true))]),
        (json!("7"), vec![("String", json!("7"))]),
        (json!(date), vec![("Date", json!(date))]),
        (json!(long_text), vec![("String", json!(long_text))]),
    ];
    for (kind, value) in cases.iter().flat_map(|(_, stored)| stored) {
        start(&paraf, "brief", json!({ "v": { "type": kind, "value": value } }));
    }
    for (sought, stored) in cases {
        let count = |path: &str, query| paraf.admin.post(&format!("/engine-rest/history/{path}/count"), query).ok();
        let expected = json!({ "count": stored.len() });
        let filter = json!({ "variables": [{ "name": "v", "operator": "eq", "value": sought }] });
        assert_eq!(count("process-instance", filter), expected, "{sought}");
        assert_eq!(count("variable-instance", json!({ "variableValue": sought })), expected, "{sought}");
    }
}

fn a_later_sort_by_id_has_its_own_direction(database: Database) {
    let paraf = with_model(database);
    (0..3).for_each(|_| start(&paraf, "wide", json!({})));
    let lists =
        [("external-task", "taskPriority", "id", 9), ("history/process-instance", "startTime", "instanceId", 3)];
    for (path, tied, by, length) in lists {
        let ids = |sorting: Value| {
            let items = paraf.admin.post(&format!("/engine-rest/{path}"), json!({ "sorting": sorting })).ok();
            Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["id"].to_string()))
        };
        let mut expected = ids(json!([]));
        assert_eq!(expected.len(), length);
        for second in ["asc", "desc"] {
            for first in ["asc", "desc"] {
                let sorting = json!([{ "sortBy": tied, "sortOrder": first }, { "sortBy": by, "sortOrder": second }]);
                assert_eq!(ids(sorting), expected, "{path}: {first}, {second}");
            }
            expected.reverse();
        }
    }
}

fn the_operation_log_is_paged_from_either_end(database: Database) {
    let paraf = with_model(database);
    (0..40).for_each(|_| start(&paraf, "long", json!({})));
    let mut deleted = Vec::from_iter(list(&paraf, "process-instance").iter().map(|it| it["id"].clone()));
    for id in &deleted {
        paraf.admin.delete(&format!("/engine-rest/process-instance/{}", id.as_str().unwrap())).ok();
        paraf.advance(Duration::from_secs(1));
    }
    for order in ["asc", "desc"] {
        let query = format!("history/user-operation?operationType=Delete&sortBy=timestamp&sortOrder={order}");
        let page = list(&paraf, &format!("{query}&firstResult=2&maxResults=5"));
        assert_eq!(Vec::from_iter(page.iter().map(|line| line["processInstanceId"].clone())), deleted[2..7]);
        deleted.reverse();
    }
}

fn many_alternatives_of_values_are_taken(database: Database) {
    let paraf = with_model(database);
    (0..5).for_each(|value| start(&paraf, "brief", json!({ "v": { "value": value } })));
    let equal = |value| json!({ "name": "v", "operator": "eq", "value": value });
    let alternatives = Vec::from_iter((10..30).map(|other| json!({ "variables": ([1, 2, other].map(equal)) })));
    let count = paraf.admin.post("/engine-rest/history/process-instance/count", json!({ "orQueries": alternatives }));
    assert_eq!(count.ok(), json!({ "count": 2 }));
}

fn with_model(database: Database) -> Paraf {
    let paraf = Paraf::start(database);
    paraf.admin.deploy(&[("lists.bpmn", MODEL)]).ok();
    paraf
}

fn start(paraf: &Paraf, key: &str, variables: Value) {
    paraf
        .admin
        .post(&format!("/engine-rest/process-definition/key/{key}/start"), json!({ "variables": variables }))
        .ok();
}

fn list(paraf: &Paraf, query: &str) -> Vec<Value> {
    serde_json::from_value(paraf.admin.get(&format!("/engine-rest/{query}")).ok()).unwrap()
}
