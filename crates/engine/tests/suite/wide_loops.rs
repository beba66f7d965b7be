//! Parallel loops that are wide enough for their items to be stored beside the root's record.

use paraf_engine::Leased;
use paraf_engine::commands::{ReadInbox, SendMessage};
use paraf_engine::rows::{RootRow, ShelfRow, ShelvedRow, TaskRow};
use paraf_testkit::Database;

use crate::bpmn::{self, *};
use crate::script::Action::*;
use crate::script::cases;
use crate::world::{self, SYSTEM, World};

fn wide(activity: String, items: usize, inside: &str) -> String {
    let repetition = format!(
        "<multiInstanceLoopCharacteristics><loopCardinality>{items}</loopCardinality>{inside}</multiInstanceLoopCharacteristics>"
    );
    let tag = &activity[1..activity.find(' ').unwrap()];
    let open =
        activity.strip_suffix("/>").map_or(activity.replace(&format!("</{tag}>"), ""), |head| format!("{head}>"));
    format!("{open}{repetition}</{tag}>")
}

fn sub(inside: &[String]) -> String {
    element("subProcess id='sub'", &[&["<startEvent id='in'/>".to_owned()], inside].concat())
}

fn call() -> String {
    "<callActivity id='call' calledElement='q'><extensionElements><camunda:in source='loopCounter' target='n'/>\
     </extensionElements></callActivity>"
        .to_owned()
}

/// What waits, from `2*a,b c`, which stands for `a b a b c`. A `#` is a loop's body.
fn seen(short: &str) -> &'static str {
    let group = |group: &str| {
        let (times, nodes) = group.split_once('*').unwrap_or(("1", group));
        vec![nodes.replace(',', " "); times.parse().unwrap()].join(" ")
    };
    short.split(' ').map(group).collect::<Vec<_>>().join(" ").replace('#', "#multiInstanceBody").leak()
}

fn ping_for(keys: &str) -> SendMessage {
    SendMessage { correlation_keys: world::variables(keys), ..world::ping() }
}

cases! {
    a_new_business_key_reaches_every_item: [
        (Deploy(vec![start(), wide(sub(&[catch("wait", &message("ping"))]), 100, ""), boundary("sub", false, &message("pong")), compute("rename", "execution.setProcessBusinessKey(\"new\")")]), ""),
        (StartWithKey("old", ""), seen("sub# 100*sub,wait")),
        (Send(SendMessage { name: "pong".into(), ..world::ping() }), seen("sub# 100*sub,wait")),
        (Send(SendMessage { business_key: Some("new".into()), all: true, ..world::ping() }), ""),
    ],
    a_wide_loop_ends_at_its_completion_condition: [
        (Deploy(vec![start(), wide(task("item"), 100, "<completionCondition>${nrOfCompletedInstances == 2}</completionCondition>"), task("next")]), ""),
        (Start(""), seen("item# 100*item")),
        (Complete("item", ""), seen("item# 99*item")),
        (Restart, seen("item# 99*item")),
        (Complete("item", ""), "next"),
    ],
    an_error_in_one_item_or_a_timer_ends_them_all: [
        (Deploy(vec![start(), wide(task("item"), 100, ""), boundary("item", true, "<errorEventDefinition/>"), wide(task("again"), 100, ""), boundary("again", true, &timer("Duration", "PT1S")).replace("edge", "late"), task("next")]), ""),
        (Start(""), seen("item# 100*item")),
        (Throw("item", "a"), seen("again# 100*again")),
        (Advance(1000), "1 > next"),
    ],
    a_signal_reaches_every_item: [
        (Deploy(vec![start(), wide(sub(&[catch("wait", "<signalEventDefinition signalRef='go'/>")]), 100, ""), task("next")]), ""),
        (Start(""), seen("sub# 100*sub,wait")),
        (Broadcast("go"), "next"),
    ],
    a_message_finds_the_one_called_instance_that_has_its_key: [
        (DeployAs("q", vec![start(), catch("wait", &message("ping")), task("told")]), ""),
        (Deploy(vec![start(), wide(call(), 100, "")]), ""),
        (Start("n=98"), seen("call# 100*call,wait")),
        (Send(world::ping()), seen("AMBIGUOUS_MESSAGE > call# 100*call,wait")),
        (Send(ping_for("n=99")), seen("call# 99*call,wait call told")),
        (Send(ping_for("n=99")), seen("NO_SUBSCRIBER > call# 99*call,wait call told")),
        (CancelCalled, seen("call# 98*call,wait call told")),
        (Send(SendMessage { all: true, ..world::ping() }), seen("call# 99*call 99*told")),
        (Cancel, ""),
    ],
    workers_jobs_and_incidents_reach_their_items: [
        (Deploy(vec![start(), wide(sub(&[external("work", "0"), failing_job(Some("R1/PT0S"))]), 50, "")]), ""),
        (Start(""), seen("sub# 50*sub,work")),
        (Fetch("w"), seen("0 > sub# 50*sub,work")),
        (Finish("w"), seen("sub# sub 49*sub,work job")),
        (Advance(0), seen("1 > sub# sub 49*sub,work job")),
        (Incidents, seen("job > sub# sub 49*sub,work job")),
        (Set("fixed=1"), seen("sub# sub 49*sub,work job")),
        (Retries(Leased::Job, 1), seen("sub# sub 49*sub,work job")),
        (Advance(0), seen("1 > sub# 49*sub,work")),
        (DeleteWithCascade(1), ""),
    ],
    wide_loops_nest: [
        (Deploy(vec![start(), wide(sub(&[wide(task("item"), 40, "")]), 40, "")]), ""),
        (Start(""), seen(&["sub#", &" sub item# 40*item".repeat(40)].concat())),
        (Complete("item", ""), seen(&["sub# sub item# 39*item", &" sub item# 40*item".repeat(39)].concat())),
        (Cancel, ""),
    ],
}

paraf_testkit::on_both_databases!(async the_record_does_not_grow_with_the_items_and_the_last_one_ends_the_loop);

async fn the_record_does_not_grow_with_the_items_and_the_last_one_ends_the_loop(database: Database) {
    let world = World::new(database).await;
    world.deploy(SYSTEM, &[bpmn::start(), wide(task("item"), 200, ""), task("next")]).await;
    let instance = world.ok(SYSTEM, world::start("")).await.id;
    let record = world.rows::<RootRow>().await.into_iter().find(|row| row.root == instance.root).unwrap();
    assert!(record.state.len() < 400, "{}", record.state.len());

    let replicas = [world.clone(), world.replica().await];
    let tasks = world.rows::<TaskRow>().await;
    let inbox = ReadInbox { tasks: tasks.iter().map(TaskRow::id).collect(), actionable: false };
    assert_eq!(world.ok(SYSTEM, inbox).await.len(), 200);
    let completions = tasks.iter().zip(replicas.iter().cycle());
    let completions = completions.map(|(task, replica)| replica.ok(SYSTEM, world::complete(task.id())));
    futures_util::future::join_all(completions).await;
    assert_eq!(world.waiting().await, "next");
    assert_eq!((world.rows::<ShelfRow>().await, world.rows::<ShelvedRow>().await), (vec![], vec![]));
    world.verify().await;
}
