//! Task listeners that a timer sets off.

use crate::bpmn::*;
use crate::script::Action::*;
use crate::script::cases;

fn listener(id: &str, timer: String, expression: &str) -> String {
    format!(
        "<camunda:taskListener id='{id}' event='timeout' expression='${{{expression}}}'>{timer}</camunda:taskListener>"
    )
}

fn reminded() -> Vec<String> {
    let listeners = [
        listener("nag", timer("Cycle", "R2/PT1M"), r#"task.setVariable("n", n + 1)"#),
        listener(
            "late",
            timer("Duration", "PT${limit}S"),
            r#"task.setVariable(task.eventName, task.taskDefinitionKey)"#,
        ),
    ];
    vec![start(), extended("userTask id='slow'", &listeners.concat()), task("after")]
}

cases! {
    timeouts_leave_the_task_open: [
        (Deploy(reminded()), ""),
        (Start("limit=90 n=0"), "slow"),
        (Advance(59_999), "0 > slow"),
        (Advance(1), "1 > slow"),
        (Variables, "limit=90 n=1 > slow"),
        (Restart, "slow"),
        (Advance(60_000), "2 > slow"),
        (Advance(600_000), "0 > slow"),
        (Variables, "limit=90 n=2 timeout=slow > slow"),
        (Complete("slow", ""), "after"),
    ],
    timeouts_end_with_their_task: [
        (Deploy(reminded()), ""),
        (Start("limit=90 n=0"), "slow"),
        (Complete("slow", ""), "after"),
        (Advance(600_000), "0 > after"),
    ],
    a_failing_timeout_is_a_failing_job: [
        (Deploy(reminded()), ""),
        (Start("limit=90"), "slow"),
        (Advance(60_000), "3 > slow"),
        (Incidents, "slow > slow"),
        (Complete("slow", ""), "after"),
        (Incidents, "none > after"),
    ],
}
