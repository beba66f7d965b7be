//! What one instance may hold or do: large values, scripts and wide loops.

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::stage::Stage;
use super::xml::{self, element};

/// Runs of what is too quick to time once.
const RUNS: usize = 10;

pub fn variables(stage: &mut Stage, bytes: usize) -> Result<()> {
    stage.admin.deploy(&[("holder.bpmn", xml::simple("holder", [element("userTask", "")]))]).ok();
    let line = |n| json!({ "line": n, "article": "paper, white, A4", "price": 12.5 });
    let (text, lines) = ("sixteen letters ".repeat(bytes / 16), Value::from_iter((0..bytes / 56).map(line)));
    let typed = [("String", text.clone()), ("Json", lines.to_string()), ("Bytes", BASE64_STANDARD.encode(&text))];
    for (kind, value) in typed {
        let path = format!("/engine-rest/process-instance/{}/variables/large", stage.start("holder", json!({}))?);
        let body = json!({ "type": kind, "value": value }).to_string();
        stage.time(&format!("Set and read {kind} {RUNS} times, `/engine-rest`"), |stage| {
            (0..RUNS).try_for_each(|_| {
                stage.admin.send("PUT", &path, "application/json", body.as_bytes()).ok();
                holds(stage, &path, bytes)
            })
        })?;
    }
    for (kind, value) in [("text", text.into()), ("JSON", lines)] {
        let variables = json!({ "large": value });
        stage.time(&format!("Start with {kind} and read it {RUNS} times, `/api/v1`"), |stage| {
            let mut started = (0..RUNS).map(|_| stage.start("holder", variables.clone()));
            started.try_for_each(|id| holds(stage, &format!("/api/v1/instances/{}", id?), bytes))
        })?;
    }
    Ok(())
}

fn holds(stage: &Stage, path: &str, bytes: usize) -> Result<()> {
    let reply = stage.admin.get(path);
    ensure!(reply.status == 200 && reply.text.len() > bytes * 9 / 10, "{path} gave {:.200}", reply.text);
    Ok(())
}

pub fn scripts(stage: &mut Stage, instances: usize) -> Result<()> {
    let scripts = [
        ("javascript", "var sum = 0; for (var i = 1; i != 11; i++) sum += i * n; sum"),
        ("feel", "sum(for i in 1..10 return i * n)"),
    ];
    for (language, source) in scripts {
        let tag = format!("scriptTask scriptFormat='{language}' camunda:resultVariable='total'");
        let model = xml::simple(language, [element(&tag, &format!("<script>{source}</script>"))]);
        stage.admin.deploy(&[("script.bpmn", model)]).ok();
        stage.time(&format!("Run a script in `{language}`"), |stage| stage.start_many(language, instances))?;
    }
    stage.expect("history/process-instance/count?completed=true", instances * scripts.len())
}

pub fn loops(stage: &mut Stage, items: usize) -> Result<()> {
    let repeat = |sequential: bool, content: &str| {
        let cardinality = format!("<loopCardinality>{items}</loopCardinality>");
        let tag = "multiInstanceLoopCharacteristics";
        element("subProcess", &format!("<{tag} isSequential='{sequential}'>{cardinality}</{tag}>{content}"))
    };
    let body = |tag: &str| xml::sequence("item", [element(tag, "")]);
    let on_item = |event: &str| format!("<boundaryEvent id='event' attachedToRef='item1'>{event}</boundaryEvent>");
    let condition = on_item("<conditionalEventDefinition><condition>${stop}</condition></conditionalEventDefinition>");
    let undo = on_item("<compensateEventDefinition/>")
        + "<task id='undo' isForCompensation='true'/><association id='by' sourceRef='event' targetRef='undo'/>";
    for (kind, extra) in [("plain", ""), ("conditional", &condition), ("compensable", &undo)] {
        stage.admin.deploy(&[("loop.bpmn", xml::simple("loop", [repeat(false, &(body("userTask") + extra))]))]).ok();
        let id = stage.time(&format!("Start {kind} items"), |stage| stage.start("loop", json!({ "stop": false })))?;
        stage.time(&format!("Complete {RUNS} {kind} items"), |stage| stage.complete_tasks(RUNS.min(items - 1)))?;
        let path = format!("/engine-rest/process-instance/{id}");
        stage.time(&format!("Cancel {kind} items"), |stage| Ok(stage.admin.delete(&path).ok()))?;
    }
    let throw = element("intermediateThrowEvent", "<compensateEventDefinition/>");
    for (kind, sequential) in [("parallel", false), ("sequential", true)] {
        let model = xml::simple("loop", [repeat(sequential, &(body("task") + &undo)), throw.clone()]);
        stage.admin.deploy(&[("loop.bpmn", model)]).ok();
        stage.time(&format!("Run and compensate {kind} items"), |stage| stage.start("loop", json!({})))?;
    }
    stage.expect("process-instance/count", 0)
}
