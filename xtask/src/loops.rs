//! Whether a step costs more in a wide or long loop than in a small one. The two sizes take turns, so that both meet
//! the same machine.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server};
use serde_json::json;

use crate::programs;

const MODELS: &str = include_str!("../../bench/loops.bpmn");
const SMALL: usize = 100;
const LARGE: usize = 10_000;
/// Steps that are timed at each size.
const SAMPLES: usize = 100;

pub fn run() -> Result<()> {
    let binary = programs::release("paraf", "paraf")?;
    println!("| Database | Step | At {SMALL} | At {LARGE} | Ratio |\n|---|---|--:|--:|--:|");
    for backend in [Backend::Postgres, Backend::Sqlite] {
        let database = Database::new(backend);
        let server = Server::start(&binary, database.location(), &[]);
        let client = Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD);
        client.deploy(&[("loops.bpmn", MODELS)]).ok();
        let rows = [
            ("Complete one item of a parallel loop", items(&client)?),
            ("Find and complete the task of a sequential loop", steps(&client, "sequential")?),
            ("Find and complete a task that a flow returns to", steps(&client, "cycle")?),
        ];
        for (step, times) in rows {
            let [small, large] = times.map(|time| time.as_secs_f64() * 1000.0);
            println!("| {backend:?} | {step} | {small:.2} ms | {large:.2} ms | {:.2} |", large / small);
        }
    }
    Ok(())
}

/// Items from all over each loop. A small loop gives only a tenth of its own, so that it stays about as wide.
fn items(client: &Client) -> Result<[Duration; 2]> {
    let spread = |width: usize, wanted: usize| -> Result<Vec<String>> {
        let tasks = tasks(client, &start(client, "parallel", width)?)?;
        Ok(tasks.into_iter().step_by(width / wanted).collect())
    };
    let small = (0..10).map(|_| spread(SMALL, SAMPLES / 10)).collect::<Result<Vec<_>>>()?.concat();
    let tasks = [small, spread(LARGE, SAMPLES)?];
    in_turns(|size, sample| {
        complete(client, &tasks[size][sample]);
        Ok(())
    })
}

/// The steps around number 100 of one instance, and around number 10,000 of another.
fn steps(client: &Client, process: &str) -> Result<[Duration; 2]> {
    let step = |instance: &str| -> Result<()> {
        complete(client, tasks(client, instance)?.first().context("the loop has no task")?);
        Ok(())
    };
    let mut instances = Vec::new();
    for middle in [SMALL, LARGE] {
        let instance = start(client, process, LARGE + SAMPLES)?;
        (0..middle - SAMPLES / 2).try_for_each(|_| step(&instance))?;
        instances.push(instance);
    }
    in_turns(|size, _| step(&instances[size]))
}

/// The median time of each size.
fn in_turns(step: impl Fn(usize, usize) -> Result<()>) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for sample in 0..SAMPLES {
        for (size, times) in times.iter_mut().enumerate() {
            let began = Instant::now();
            step(size, sample)?;
            times.push(began.elapsed());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(SAMPLES / 2).1))
}

fn start(client: &Client, process: &str, lines: usize) -> Result<String> {
    let lines: Vec<_> = (0..lines).map(|line| format!("line-{line}")).collect();
    let body = json!({ "variables": { "lines": { "value": lines }, "rounds": { "value": 0 } } });
    let started = client.post(&format!("/engine-rest/process-definition/key/{process}/start"), body).ok();
    Ok(started["id"].as_str().context("an instance has an id")?.to_owned())
}

fn tasks(client: &Client, instance: &str) -> Result<Vec<String>> {
    let tasks = client.get(&format!("/engine-rest/task?processInstanceId={instance}")).ok();
    let ids = tasks.as_array().into_iter().flatten().map(|task| task["id"].as_str().map(str::to_owned));
    ids.collect::<Option<_>>().context("a task has an id")
}

fn complete(client: &Client, task: &str) {
    client.post(&format!("/engine-rest/task/{task}/complete"), json!({})).ok();
}
