//! How fast a receiver catches up with a backlog of events.

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use paraf_testkit::Kafka;

use super::http;
use super::stage::{Stage, wait_until};
use super::xml::{self, element};

/// It starts and ends.
const EVENTS_PER_INSTANCE: usize = 2;

pub fn webhook(stage: &mut Stage, events: usize) -> Result<()> {
    let (address, secret) = (http::sink()?, BASE64_STANDARD.encode([0; 24]));
    let settings =
        stage.write("paraf.toml", &format!("[webhooks.sink]\nurl = 'http://{address}'\nsecret = '{secret}'"))?;
    catch_up(stage, events, &["--config", &settings])
}

pub fn kafka(stage: &mut Stage, events: usize) -> Result<()> {
    catch_up(stage, events, &["--kafka-brokers", &Kafka::shared().address()])
}

fn catch_up(stage: &mut Stage, events: usize, options: &[&str]) -> Result<()> {
    stage.admin.deploy(&[("brief.bpmn", xml::simple("brief", [element("task", "")]))]).ok();
    stage.start_many("brief", events.div_ceil(EVENTS_PER_INSTANCE))?;
    stage.restart(options);
    let receiver = |stage: &Stage| stage.admin.get("/api/v1/receivers").ok()["items"][0].take();
    stage.time("Deliver a backlog", |stage| wait_until(|| receiver(stage)["pending"] == 0))?;
    ensure!(receiver(stage)["parked"] == 0, "events were refused");
    Ok(())
}
