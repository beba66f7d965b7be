//! How fast a receiver catches up with a backlog of events.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use paraf_testkit::Kafka;

use super::stage::{Stage, wait_until};
use super::xml::{self, element};

/// It starts and ends.
const EVENTS_PER_INSTANCE: usize = 2;

pub fn webhook(stage: &mut Stage, events: usize) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (address, secret) = (listener.local_addr()?, BASE64_STANDARD.encode([0; 24]));
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(thread::spawn(move || accept(&stream))))
    });
    let settings =
        stage.write("paraf.toml", &format!("[webhooks.sink]\nurl = 'http://{address}'\nsecret = '{secret}'"))?;
    catch_up(stage, events, &["--config", &settings])
}

pub fn kafka(stage: &mut Stage, events: usize) -> Result<()> {
    catch_up(stage, events, &["--kafka-brokers", &Kafka::shared().address()])
}

fn catch_up(stage: &mut Stage, events: usize, options: &[&str]) -> Result<()> {
    stage.admin.deploy(&[("brief.bpmn", xml::simple("brief", [element("task", "")]))]).ok();
    stage.start_many("brief", events.div_ceil(EVENTS_PER_INSTANCE));
    stage.restart(options);
    let receiver = |stage: &Stage| stage.admin.get("/api/v1/receivers").ok()["items"][0].take();
    stage.time("Deliver a backlog", |stage| wait_until(|| receiver(stage)["pending"] == 0))?;
    ensure!(receiver(stage)["parked"] == 0, "events were refused");
    Ok(())
}

/// Answers each request on a connection with 204.
fn accept(mut stream: &TcpStream) -> io::Result<()> {
    let (mut reader, mut line, mut length) = (BufReader::new(stream), String::new(), 0);
    while reader.read_line(&mut line)? > 0 {
        if let Some(given) = line.to_ascii_lowercase().strip_prefix("content-length:") {
            length = given.trim().parse().map_err(io::Error::other)?;
        } else if line == "\r\n" {
            io::copy(&mut reader.by_ref().take(length), &mut io::sink())?;
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n")?;
        }
        line.clear();
    }
    Ok(())
}
