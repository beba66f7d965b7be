//! DMN through both interfaces: versions and tenants, evaluation, business rule tasks and their history.

use paraf_testkit::{Client, Database, Reply};
use serde_json::{Value, json};

use crate::harness::{Paraf, START, assert_has};

paraf_testkit::on_both_databases!(
    decisions_are_versioned_and_deleted,
    tenants_have_their_own_and_the_default_tenants,
    results_are_mapped,
    tasks_bind_to_versions,
    evaluations_are_recorded,
);

const DEFINITIONS: &str = "/engine-rest/decision-definition";

/// `n` rules match, and the first has a second output if `wide` is true.
const DECISION: &str = r##"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/"
    xmlns:camunda="http://camunda.org/schema/1.0/dmn" namespace="tests">
  <decision id="label"><variable name="text" typeRef="string"/><literalExpression><text>"LABEL"</text></literalExpression></decision>
  <decision id="d" name="Décision" camunda:versionTag="LABEL" camunda:historyTimeToLive="P7D">
    <informationRequirement><requiredDecision href="#label"/></informationRequirement>
    <decisionTable hitPolicy="COLLECT">
      <input id="count"><inputExpression typeRef="integer"><text>if wide then -1 else n</text></inputExpression></input>
      <output name="a" typeRef="string"/><output name="b" typeRef="integer"/>
      <rule id="one"><inputEntry><text>>= 1</text></inputEntry><outputEntry><text>text</text></outputEntry><outputEntry/></rule>
      <rule id="two"><inputEntry><text>>= 2</text></inputEntry><outputEntry><text>more</text></outputEntry><outputEntry/></rule>
      <rule id="both"><inputEntry><text>-1</text></inputEntry><outputEntry><text>text</text></outputEntry><outputEntry><text>7</text></outputEntry></rule>
    </decisionTable>
  </decision>
</definitions>"##;

const PROCESS: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:camunda="http://camunda.org/schema/1.0/bpmn" targetNamespace="tests">
  <process id="p" isExecutable="true">
    <startEvent id="start"/>
    <businessRuleTask id="rule" camunda:decisionRef="${'d'}" camunda:resultVariable="result" SETTINGS>
      <extensionElements>
        <camunda:executionListener event="end" expression="${execution.setVariable('rows', decisionResult.size())}"/>
        <camunda:inputOutput><camunda:outputParameter name="seen">${decisionResult.getResultList()}</camunda:outputParameter></camunda:inputOutput>
      </extensionElements>
    </businessRuleTask>
    <scriptTask id="script" scriptFormat="feel" camunda:resultVariable="gone"><script>not(is defined(decisionResult))</script></scriptTask>
    <sequenceFlow id="first" sourceRef="start" targetRef="rule"/>
    <sequenceFlow id="second" sourceRef="rule" targetRef="script"><conditionExpression language="feel">is defined(n) or wide</conditionExpression></sequenceFlow>
  </process>
</definitions>"#;

/// The mapper, the variables, and the result or words of the error.
const MAPPINGS: &str = r#"
singleEntry | {"n": 0} | null
singleEntry | {"n": 1} | "v1"
singleEntry | {"n": 2} | has 2 rules, but `singleEntry` takes at most one
singleEntry | {"wide": true} | has the outputs 'a' and 'b', but `singleEntry` takes at most one
singleResult | {"n": 0} | null
singleResult | {"wide": true} | {"a": "v1", "b": 7}
singleResult | {"n": 2} | has 2 rules, but `singleResult` takes at most one
collectEntries | {"n": 0} | []
collectEntries | {"n": 2, "more": "x"} | ["v1", "x"]
collectEntries | {"wide": true} | has the outputs 'a' and 'b', but `collectEntries` takes at most one
resultList | {"n": 0} | []
 | {"n": 2} | [{"a": "v1"}, {"a": null}]
 | {"n": "many"} | decision 'd': input 'count': 'many' is not a valid value of the type integer
"#;

fn decisions_are_versioned_and_deleted(database: Database) {
    let paraf = Paraf::start(database);
    let admin = &paraf.admin;
    let (first, second) = (deploy(admin, "v1", None), deploy(admin, "v2", None));
    assert_eq!(first["deployedProcessDefinitions"], Value::Null);
    let deployed = first["deployedDecisionDefinitions"].as_object().unwrap();
    let (id, definition) = deployed.iter().find(|(_, definition)| definition["key"] == "d").unwrap();
    assert_has(
        definition,
        json!({ "name": "Décision", "version": 1, "versionTag": "v1", "historyTimeToLive": 7, "category": "tests" }),
    );
    let get = |path: &str| admin.get(&format!("{DEFINITIONS}{path}"));
    assert_eq!(get(&format!("/{id}")).ok(), *definition);
    assert_eq!(get(&format!("/{id}/xml")).ok(), json!({ "id": id, "dmnXml": DECISION.replace("LABEL", "v1") }));
    assert_has(&get("?key=d&sortBy=version&sortOrder=desc").ok(), json!([{ "version": 2 }, { "version": 1 }]));
    assert_eq!((get("/count").ok(), get("/key/d").ok()["version"].take()), (json!({ "count": 4 }), json!(2)));
    assert_eq!(admin.get("/engine-rest/process-definition").ok(), json!([]));
    assert_eq!(admin.post(&format!("/engine-rest/process-definition/{id}/start"), json!({})).status, 404);
    assert_has(
        &admin.get("/api/v1/definitions?family=decision&key=label").ok(),
        json!({ "items": [{ "family": "decision" }, {}] }),
    );

    let typed = json!([{ "a": { "type": "String", "value": "v2", "valueInfo": {} }, "b": { "type": "Integer", "value": 7, "valueInfo": {} } }]);
    assert_eq!(evaluate(admin, "key/d").ok(), typed);
    assert_eq!(evaluate(admin, id).ok()[0]["a"]["value"], "v1");
    for (deployment, left) in [(second, 200), (first.clone(), 404)] {
        admin.delete(&format!("/engine-rest/deployment/{}", deployment["id"].as_str().unwrap())).ok();
        assert_eq!([get("/key/d/xml").status, evaluate(admin, "key/d").status, evaluate(admin, id).status], [left; 3]);
    }
}

fn tenants_have_their_own_and_the_default_tenants(database: Database) {
    let paraf = Paraf::start(database);
    let [acme, globex] = ["acme", "globex"].map(|id| {
        paraf.admin.post("/api/v1/tenants", json!({ "id": id, "adminPassword": "long enough" })).ok();
        Client::basic(&paraf.url, &format!("{id}/admin"), "long enough")
    });
    deploy(&paraf.admin, "shared", Some(r#"camunda:mapDecisionResult="singleEntry""#));
    let own = deploy(&acme, "own", None);
    for (client, label) in [(&acme, "own"), (&globex, "shared")] {
        assert_eq!(evaluate(client, "key/d").ok()[0]["a"]["value"], label);
        assert_eq!(client.get(&format!("{DEFINITIONS}/key/d")).ok()["versionTag"], label);
        assert_eq!(run(client, json!({ "n": 1 })).unwrap()["variables"]["result"], label);
    }
    assert_eq!(evaluate(&paraf.admin, "key/d/tenant-id/acme").ok()[0]["a"]["value"], "own");
    let id = own["deployedDecisionDefinitions"].as_object().unwrap().keys().next().unwrap();
    for named in [id, "key/d/tenant-id/acme"] {
        assert_eq!(
            [evaluate(&globex, named).status, globex.get(&format!("{DEFINITIONS}/{named}/xml")).status],
            [404; 2]
        );
    }
    paraf.admin.send("PATCH", "/api/v1/directory", "application/json", br#"{"users": [{"id": "nobody"}]}"#).ok();
    let nobody = paraf.user("nobody");
    assert_eq!([evaluate(&nobody, "key/d").status, nobody.get(&format!("{DEFINITIONS}/key/d/xml")).status], [403; 2]);
}

fn results_are_mapped(database: Database) {
    let paraf = Paraf::start(database);
    for case in MAPPINGS.trim().lines() {
        let [mapper, variables, expected] = case.split(" | ").collect::<Vec<_>>()[..] else { panic!("{case}") };
        deploy(&paraf.admin, "v1", Some(&format!(r#"camunda:mapDecisionResult="{mapper}""#)));
        match (run(&paraf.admin, variables.parse().unwrap()), expected.parse::<Value>()) {
            (Ok(instance), Ok(result)) => assert_has(&instance["variables"], json!({ "result": result, "gone": true })),
            (Err(message), Err(_)) => assert!(message.contains(expected), "{case}: {message}"),
            (found, _) => panic!("{case}: {found:?}"),
        }
    }
}

fn tasks_bind_to_versions(database: Database) {
    let paraf = Paraf::start(database);
    deploy(&paraf.admin, "first", None);
    let bindings = [
        (r#""latest""#, Some("newer")),
        (r#""deployment""#, Some("beside")),
        (r#""version" camunda:decisionRefVersion="${n}""#, Some("first")),
        (r#""versionTag" camunda:decisionRefVersionTag="first""#, Some("first")),
        (r#""version" camunda:decisionRefVersion="99""#, None),
        (r#""latest" camunda:decisionRefTenantId="acme""#, None),
    ];
    for (binding, expected) in bindings {
        deploy(&paraf.admin, "beside", Some(&format!("camunda:decisionRefBinding={binding}")));
        deploy(&paraf.admin, "newer", None);
        match (run(&paraf.admin, json!({ "n": 1 })), expected) {
            (Ok(instance), Some(label)) => {
                assert_eq!(instance["variables"]["result"], json!([{ "a": label }]), "{binding}")
            }
            (Err(message), None) => assert!(message.contains("no version of the decision 'd'"), "{message}"),
            (found, _) => panic!("{binding}: {found:?}"),
        }
    }
}

fn evaluations_are_recorded(database: Database) {
    let paraf = Paraf::start(database);
    deploy(&paraf.admin, "v1", Some(""));
    let large = "x".repeat(5000);
    let (variables, rows) = (json!({ "n": 2, "more": large }), json!([{ "a": "v1" }, { "a": large }]));
    let required = json!({ "decision": "label", "inputs": {}, "rules": [], "result": [{ "text": "v1" }] });
    let own = json!({ "decision": "d", "inputs": { "count": 2 }, "rules": ["one", "two"], "result": rows });

    let direct = paraf.admin.post("/api/v1/evaluations", json!({ "decision": "d", "variables": variables })).ok();
    assert_has(&direct, own.clone());
    assert_has(&direct, json!({ "version": 1, "required": [required] }));

    let instance = run(&paraf.admin, variables).unwrap();
    assert_has(&instance["variables"], json!({ "rows": 2, "seen": rows }));
    assert_eq!(instance["variables"].get("decisionResult"), None);
    let history = paraf.admin.get(&format!("/api/v1/instances/{}/evaluations", instance["id"].as_str().unwrap())).ok();
    assert_has(&history["items"], json!([required, own]));
    assert_has(&history["items"][1], json!({ "activity": "rule", "at": START }));
}

/// With the task's settings, the process is deployed too.
fn deploy(client: &Client, label: &str, settings: Option<&str>) -> Value {
    let mut files = vec![("d.dmn", DECISION.replace("LABEL", label))];
    files.extend(settings.map(|settings| ("p.bpmn", PROCESS.replace("SETTINGS", settings))));
    client.deploy(&files).ok()
}

fn evaluate(client: &Client, named: &str) -> Reply {
    client.post(&format!("{DEFINITIONS}/{named}/evaluate"), json!({ "variables": { "wide": { "value": true } } }))
}

/// The instance, or why it could not run.
fn run(client: &Client, variables: Value) -> Result<Value, String> {
    let started = client.post("/api/v1/instances", json!({ "process": "p", "variables": variables })).json();
    let id = started["id"].as_str().ok_or_else(|| started.to_string())?;
    Ok(client.get(&format!("/api/v1/instances/{id}")).ok())
}
