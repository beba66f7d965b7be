//! Rollback, versions, deployments and messages.

use paraf_engine::commands::SendMessage;

use crate::bpmn::*;
use crate::script::Action::{self, *};
use crate::script::cases;
use crate::world::{ping, variables};

fn by_key(key: &str) -> Action {
    Send(SendMessage { business_key: Some(key.into()), ..ping() })
}

fn by_values(keys: &str) -> Action {
    Send(SendMessage { correlation_keys: variables(keys), ..ping() })
}

fn to_all(values: &str) -> Action {
    Send(SendMessage { all: true, variables: variables(values), ..ping() })
}

fn awaiting_ping() -> Action {
    Deploy(vec![start(), catch("wait", &message("ping")), task("got")])
}

cases! {
    a_failing_expression_rolls_the_whole_command_back: [
        (Deploy(vec![start(), task("a"), compute("x", "n + 1"), compute("y", "x + m"), task("b")]), ""),
        (Start("n=1"), "a"),
        (Complete("a", "n=5"), "EXECUTION_FAILED > a"),
        (Variables, "n=1 > a"),
        (History, "start a > a"),
        (Complete("a", "m=10"), "b"),
        (Complete("b", ""), ""),
        (VariableHistory, "n=1 m=10 x=2 y=12 >"),
    ],
    a_start_that_fails_leaves_nothing: [
        (Deploy(vec![start(), compute("x", "missing")]), ""),
        (Start("n=1"), "EXECUTION_FAILED >"),
        (History, "none >"),
    ],
    a_model_can_change_its_business_key: [
        (Deploy(vec![start(), compute("rename", "execution.setProcessBusinessKey(execution.businessKey.concat(\"2\"))"), catch("wait", &message("ping")), compute("key", "execution.businessKey"), task("next")]), ""),
        (StartWithKey("A", ""), "wait"),
        (Send(paraf_engine::commands::SendMessage { business_key: Some("A".into()), ..crate::world::ping() }), "NO_SUBSCRIBER > wait"),
        (Send(paraf_engine::commands::SendMessage { business_key: Some("A2".into()), ..crate::world::ping() }), "next"),
    ],
    an_endless_loop_ends_in_an_error: [
        (Deploy(vec![start(), task("a"), compute("x", "1"), compute("y", "2"), flow("y", "x")]), ""),
        (Start(""), "a"),
        (Complete("a", ""), "EXECUTION_FAILED > a"),
        (History, "start a > a"),
    ],
    an_instance_keeps_its_version: [
        (Deploy(vec![start(), task("a"), task("old")]), ""),
        (Start(""), "a"),
        (Deploy(vec![start(), task("a"), task("new")]), "a"),
        (Start(""), "a | a"),
        (Restart, "a | a"),
        (Complete("a", ""), "old | a"),
        (Complete("a", ""), "old | new"),
    ],
    deleting_without_cascade_keeps_history: [
        (Deploy(vec![start(), task("one")]), ""),
        (Deploy(vec![start(), task("two")]), ""),
        (Start("n=1"), "two"),
        (Delete(2), "INVALID_REQUEST > two"),
        (Complete("two", ""), ""),
        (Delete(2), ""),
        (Delete(2), "NOT_FOUND >"),
        (Restart, ""),
        (Versions, "1 >"),
        (History, "start two >"),
        (Start(""), "one"),
    ],
    deleting_with_cascade_erases_instances_and_history: [
        (Deploy(vec![start(), task("one")]), ""),
        (Start(""), "one"),
        (Deploy(vec![start(), external("two", "0"), boundary("two", true, &timer("Duration", "PT1M"))]), "one"),
        (Start("n=1"), "one | two"),
        (Start("n=2"), "one | two | two"),
        (Fetch("ann"), "0 > one | two | two"),
        (Advance(60_000), "2 > one"),
        (Start("n=3"), "one | two"),
        (DeleteWithCascade(2), "one"),
        (History, "start one > one"),
        (Fetch("ann"), "none > one"),
        (Advance(60_000), "0 > one"),
        (DeleteWithCascade(1), ""),
        (Versions, "none >"),
        (Start(""), "NOT_FOUND >"),
    ],
    a_message_finds_its_business_key: [
        (awaiting_ping(), ""),
        (StartWithKey("a", ""), "wait"),
        (StartWithKey("b", ""), "wait | wait"),
        (Send(ping()), "AMBIGUOUS_MESSAGE > wait | wait"),
        (by_key("c"), "NO_SUBSCRIBER > wait | wait"),
        (by_key("b"), "wait | got"),
        (by_key("b"), "NO_SUBSCRIBER > wait | got"),
        (Send(ping()), "got | got"),
    ],
    a_message_finds_the_variables_as_they_are_now: [
        (awaiting_ping(), ""),
        (Start("order=1 shop=x"), "wait"),
        (Start("order=2 shop=x"), "wait | wait"),
        (by_values("shop=x"), "AMBIGUOUS_MESSAGE > wait | wait"),
        (by_values("order=2 shop=y"), "NO_SUBSCRIBER > wait | wait"),
        (by_values("order=2 shop=x"), "wait | got"),
        (Set("order=3"), "wait | got"),
        (by_values("order=1"), "NO_SUBSCRIBER > wait | got"),
        (by_values("order=3"), "got | got"),
    ],
    a_message_to_all_reaches_all_or_none: [
        (Deploy(vec![start(), catch("wait", &message("ping")), compute("x", "n"), task("got")]), ""),
        (to_all(""), ""),
        (Start("n=1"), "wait"),
        (Start(""), "wait | wait"),
        (to_all(""), "EXECUTION_FAILED > wait | wait"),
        (to_all("n=2"), "got | got"),
        (Variables, "n=2 x=2 n=2 x=2 > got | got"),
    ],
    a_waiting_instance_comes_before_a_start_event: [
        (Deploy(vec![start_on(&message("ping")), catch("wait", &message("ping")), task("got")]), ""),
        (by_key("a"), "wait"),
        (by_key("b"), "wait | wait"),
        (by_key("a"), "got | wait"),
        (to_all(""), "got | got | wait"),
    ],
    a_boundary_message_that_does_not_interrupt_stays_armed: [
        (Deploy(vec![start(), task("a"), boundary("a", false, &message("ping")), task("got")]), ""),
        (Start(""), "a"),
        (Send(ping()), "a got"),
        (Send(ping()), "a got got"),
        (Complete("a", ""), "got got"),
        (Send(ping()), "NO_SUBSCRIBER > got got"),
    ],
    only_the_latest_version_starts_on_a_message: [
        (Deploy(vec![start_on(&message("ping")), task("one")]), ""),
        (Deploy(vec![start_on(&message("ping")), task("two")]), ""),
        (DeployAs("rival", vec![start_on(&message("ping")), task("rival")]), "INVALID_DEFINITION >"),
        (Send(ping()), "two"),
        (Deploy(vec![start_on(&message("pong")), task("three")]), "two"),
        (Send(ping()), "NO_SUBSCRIBER > two"),
        (Delete(3), "two"),
        (Send(SendMessage { name: "pong".into(), ..ping() }), "NO_SUBSCRIBER > two"),
        (Send(ping()), "two | two"),
        (DeleteWithCascade(2), ""),
        (Send(ping()), "one"),
    ],
}
