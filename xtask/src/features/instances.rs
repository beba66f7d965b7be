//! What is done to many instances at once.

use anyhow::Result;
use serde_json::json;

use super::stage::{Stage, text, wait_until};
use super::xml::{self, element};

pub fn signal(stage: &mut Stage, instances: usize) -> Result<()> {
    let catch = element("intermediateCatchEvent", "<signalEventDefinition signalRef='go'/>");
    stage.admin.deploy(&[("waiting.bpmn", xml::simple("waiting", [catch, element("userTask", "")]))]).ok();
    stage.start_many("waiting", instances)?;
    stage.time("Send", |stage| Ok(stage.admin.post("/engine-rest/signal", json!({ "name": "go" })).ok()))?;
    stage.expect("task/count", instances)
}

pub fn migration(stage: &mut Stage, instances: usize) -> Result<()> {
    let deploy = |tasks| stage.deploy_version("moving", &xml::simple("moving", vec![element("userTask", ""); tasks]));
    let first = deploy(1)?;
    stage.start_many("moving", instances)?;
    let (second, third) = (deploy(2)?, deploy(3)?);
    let migration = |source: &str, target: &str| {
        let pair = json!({ "sourceActivityIds": ["e1"], "targetActivityIds": ["e1"] });
        let plan =
            json!({ "sourceProcessDefinitionId": source, "targetProcessDefinitionId": target, "instructions": [pair] });
        json!({ "migrationPlan": plan, "processInstanceQuery": { "processDefinitionId": source } })
    };
    stage.time("At once", |stage| {
        Ok(stage.admin.post("/engine-rest/migration/execute", migration(&first, &second)).ok())
    })?;
    stage.time("In a batch", |stage| {
        let batch = stage.admin.post("/engine-rest/migration/executeAsync", migration(&second, &third)).ok();
        let path = format!("/api/v1/batches/{}", text(&batch["id"])?);
        wait_until(|| stage.admin.get(&path).ok()["endedAt"].is_string())
    })?;
    stage.expect(&format!("process-instance/count?processDefinitionId={third}"), instances)
}

pub fn cleanup(stage: &mut Stage, instances: usize) -> Result<()> {
    stage.admin.deploy(&[("brief.bpmn", xml::simple("brief", [element("task", "")]))]).ok();
    stage.start_many("brief", instances)?;
    stage.time("By time to live", |stage| Ok(stage.admin.post("/engine-rest/history/cleanup", json!({})).ok()))?;
    stage.expect("history/process-instance/count", 0)?;
    let deployed = stage.admin.deploy(&[("open.bpmn", xml::simple("open", [element("userTask", "")]))]).ok();
    stage.start_many("open", instances)?;
    let path = format!("/engine-rest/deployment/{}?cascade=true", text(&deployed["id"])?);
    stage.time("Delete a deployment", |stage| Ok(stage.admin.delete(&path).ok()))?;
    stage.expect("history/process-instance/count", 0)
}
