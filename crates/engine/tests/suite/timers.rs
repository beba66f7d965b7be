//! Timers fire at their time and not a millisecond before. The clock starts at 2030-01-07 09:00 UTC.

use crate::bpmn::*;
use crate::script::Action::*;
use crate::script::cases;

cases! {
    a_duration: [
        (Deploy(vec![start(), catch("wait", &timer("Duration", "PT1M")), task("after")]), ""),
        (Start(""), "wait"),
        (Advance(59_999), "0 > wait"),
        (Restart, "wait"),
        (Advance(1), "1 > after"),
        (Advance(600_000), "0 > after"),
    ],
    a_date_from_a_variable: [
        (Deploy(vec![start(), catch("wait", &timer("Date", "${when}")), task("after")]), ""),
        (Start("when=2030-01-07T10:01:00+01:00"), "wait"),
        (Start("when=2020-01-01T00:00:00Z"), "wait | wait"),
        (Start("when=soon"), "EXECUTION_FAILED > wait | wait"),
        (Advance(59_999), "1 > wait | after"),
        (Advance(1), "1 > after | after"),
    ],
    an_interrupting_boundary: [
        (Deploy(vec![start(), task("work"), task("done"), boundary("work", true, &timer("Duration", "PT1M")), task("late")]), ""),
        (Start(""), "work"),
        (Start(""), "work | work"),
        (Complete("work", ""), "done | work"),
        (Advance(59_999), "0 > done | work"),
        (Advance(1), "1 > done | late"),
        (History, "start work done start work! edge late > done | late"),
    ],
    a_cycle_on_a_boundary_that_does_not_interrupt: [
        (Deploy(vec![start(), task("work"), boundary("work", false, &timer("Cycle", "R2/PT1M")), task("nag")]), ""),
        (Start(""), "work"),
        (Advance(59_999), "0 > work"),
        (Advance(1), "1 > work nag"),
        (Advance(59_999), "0 > work nag"),
        (Advance(1), "1 > work nag nag"),
        (Advance(600_000), "0 > work nag nag"),
    ],
    an_endless_cycle_ends_with_its_activity: [
        (Deploy(vec![start(), task("work"), boundary("work", false, &timer("Cycle", "R/PT1M")), task("nag")]), ""),
        (Start(""), "work"),
        (Advance(60_000), "1 > work nag"),
        (Complete("work", ""), "nag"),
        (Advance(600_000), "0 > nag"),
        (Complete("nag", ""), ""),
    ],
    a_canceled_instance_takes_its_timer_along: [
        (Deploy(vec![start(), catch("wait", &timer("Duration", "PT1M"))]), ""),
        (Start(""), "wait"),
        (Cancel, ""),
        (Advance(60_000), "0 >"),
        (History, "start wait! >"),
    ],
    a_start_timer_on_a_cron_schedule: [
        (Deploy(vec![start_on(&timer("Cycle", "0 30 * * * ?")), task("a")]), ""),
        (Advance(1_799_999), "0 >"),
        (Advance(1), "1 > a"),
        (Advance(3_599_999), "0 > a"),
        (Advance(1), "1 > a | a"),
    ],
    only_the_latest_version_has_a_start_timer: [
        (Deploy(vec![start_on(&timer("Cycle", "R/PT1M")), task("one")]), ""),
        (Advance(60_000), "1 > one"),
        (Deploy(vec![start_on(&timer("Duration", "PT2M")), task("two")]), "one"),
        (Advance(119_999), "0 > one"),
        (Advance(1), "1 > one | two"),
        (Advance(600_000), "0 > one | two"),
        (DeleteWithCascade(2), "one"),
        (Advance(59_999), "0 > one"),
        (Advance(1), "1 > one | one"),
        (DeleteWithCascade(1), ""),
        (Advance(600_000), "0 >"),
    ],
    a_start_timer_that_fails_raises_an_incident: [
        (Deploy(vec![start_on(&timer("Duration", "PT1M")), compute("x", "missing")]), ""),
        (Advance(60_000), "3 >"),
        (Incidents, "start >"),
        (Deploy(vec![start(), task("a")]), ""),
        (Incidents, "none >"),
    ],
}
