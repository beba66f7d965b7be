//! Large and deep models.

use anyhow::{Result, ensure};
use serde_json::json;

use super::stage::Stage;
use super::xml::{self, element};

/// Runs of what is too quick to time once.
const RUNS: usize = 20;
const MIGRATED: usize = 500;

pub fn large(stage: &mut Stage, elements: usize) -> Result<()> {
    let kinds = [
        element("serviceTask camunda:expression='${n + 1}' camunda:resultVariable='n'", ""),
        element("exclusiveGateway", ""),
        element("manualTask", ""),
        element("inclusiveGateway", ""),
        element("parallelGateway", ""),
    ];
    let script = element("scriptTask scriptFormat='javascript'", "<script>n + 1</script>");
    let models = [
        ("tasks and gateways", xml::simple("large", kinds.into_iter().cycle().take(elements))),
        ("scripts", xml::simple("large", vec![script; elements])),
        ("parallel branches", branches("parallelGateway", elements)),
        ("inclusive branches", branches("inclusiveGateway", elements)),
    ];
    for (kind, model) in &models {
        let path = stage.write("large.bpmn", model)?;
        stage.time(&format!("`paraf check`, {kind}"), |stage| stage.paraf(&["check", &path]))?;
        stage.time(&format!("Deploy, {kind}"), |stage| Ok(stage.admin.deploy(&[("large.bpmn", model)]).ok()))?;
        stage.time(&format!("Run, {kind}"), |stage| stage.start("large", json!({ "n": 0 })))?;
    }
    stage.expect("history/process-instance/count?completed=true", models.len())?;
    let tasks = xml::simple("moving", vec![element("userTask", ""); elements]);
    let source = stage.deploy_version("moving", &tasks)?;
    stage.start_many("moving", MIGRATED)?;
    let target = stage.deploy_version("moving", &tasks)?;
    let ends = json!({ "sourceProcessDefinitionId": source, "targetProcessDefinitionId": target });
    stage.time(&format!("Plan and migrate {MIGRATED} instances"), |stage| {
        let plan = stage.admin.post("/engine-rest/migration/generate", &ends).ok();
        let migration = json!({ "migrationPlan": plan, "processInstanceQuery": { "processDefinitionId": source } });
        Ok(stage.admin.post("/engine-rest/migration/execute", migration).ok())
    })?;
    stage.expect(&format!("process-instance/count?processDefinitionId={target}"), MIGRATED)
}

fn branches(gateway: &str, count: usize) -> String {
    let branch = |n| {
        format!(
            "<task id='t{n}'/><sequenceFlow id='in{n}' sourceRef='e1' targetRef='t{n}'/>\
             <sequenceFlow id='out{n}' sourceRef='t{n}' targetRef='join'/>\n"
        )
    };
    let (fork, branches) = (xml::sequence("e", [element(gateway, "")]), String::from_iter((0..count).map(branch)));
    xml::file(&xml::process("large", &format!("{fork}{branches}<{gateway} id='join'/>")))
}

pub fn table(stage: &mut Stage, rules: usize) -> Result<()> {
    let entry = |kind: &str, text: String| format!("<{kind}Entry><text>{text}</text></{kind}Entry>");
    let rule = |n: usize| {
        let (region, weight) = (format!("\"region-{}\"", n % 10), format!("[{}..{})", n / 10, n / 10 + 1));
        let cells = [entry("input", region), entry("input", weight), entry("output", n.to_string())].concat();
        format!("<rule id='r{n}'>{cells}</rule>\n")
    };
    let table = format!(
        "<definitions xmlns='https://www.omg.org/spec/DMN/20191111/MODEL/' id='fees' name='Fees' namespace='bench'>\
         <decision id='fee' name='Fee'><decisionTable id='table'>\
         <input id='a'><inputExpression typeRef='string'><text>region</text></inputExpression></input>\
         <input id='b'><inputExpression typeRef='double'><text>weight</text></inputExpression></input>\
         <output id='c' name='fee' typeRef='integer'/>{}</decisionTable></decision></definitions>",
        String::from_iter((0..rules).map(rule))
    );
    let path = stage.write("fee.dmn", &table)?;
    stage.time("`paraf check`", |stage| stage.paraf(&["check", &path]))?;
    stage.time("Deploy", |stage| Ok(stage.admin.deploy(&[("fee.dmn", &table)]).ok()))?;
    stage.time(&format!("Evaluate {RUNS} times"), |stage| {
        (0..RUNS).map(|run| run * rules / RUNS).try_for_each(|n| {
            let given = json!({ "region": { "value": format!("region-{}", n % 10) }, "weight": { "value": n / 10 } });
            let path = "/engine-rest/decision-definition/key/fee/evaluate";
            let result = stage.admin.post(path, json!({ "variables": given })).ok();
            ensure!(result[0]["fee"]["value"] == n, "the rule {n} was expected to give {result}");
            Ok(())
        })
    })
}

pub fn nesting(stage: &mut Stage, levels: usize) -> Result<()> {
    let task = || element("userTask", "");
    let around = |inner, level| element("subProcess", &xml::sequence(&format!("s{level}_"), [inner]));
    let calls = (0..=levels).map(|level| {
        let call = element(&format!("callActivity calledElement='calls{}'", level + 1), "");
        let content = xml::sequence(&format!("c{level}_"), [if level < levels { call } else { task() }]);
        xml::process(&format!("calls{level}"), &content)
    });
    let models = [
        ("subprocesses", "nested", xml::simple("nested", [(0..levels).fold(task(), around)])),
        ("call activities", "calls0", xml::file(&String::from_iter(calls))),
    ];
    for (kind, key, model) in models {
        stage.time(&format!("Deploy {kind}"), |stage| Ok(stage.admin.deploy(&[("nested.bpmn", &model)]).ok()))?;
        stage.time(&format!("Enter and leave {kind} {RUNS} times"), |stage| {
            (0..RUNS).try_for_each(|_| stage.start(key, json!({})).and_then(|_| stage.complete_tasks(1)))
        })?;
    }
    stage.expect("process-instance/count", 0)
}
