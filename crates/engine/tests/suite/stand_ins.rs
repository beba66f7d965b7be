//! How workers' failures are retried, and which errors they set off.

use paraf_engine::Leased::ExternalTask;

use crate::bpmn::*;
use crate::script::Action::*;
use crate::script::cases;

fn with_error_rule() -> Vec<String> {
    let rule = "<camunda:errorEventDefinition id='rule' errorRef='error-a' expression='${true}'/>";
    vec![
        start(),
        extended("serviceTask id='work' camunda:type='external' camunda:topic='work'", rule),
        boundary("work", true, "<errorEventDefinition camunda:errorMessageVariable='text'/>"),
        task("caught"),
    ]
}

cases! {
    a_stand_in_is_tried_three_times: [
        (Deploy(vec![start(), java("", "")]), ""),
        (Start(""), "work"),
        (Fetch("ann"), "0 > work"),
        (FailPlainly("ann"), "work"),
        (Fetch("ann"), "0 > work"),
        (FailPlainly("ann"), "work"),
        (Fetch("ann"), "0 > work"),
        (Incidents, "none > work"),
        (FailPlainly("ann"), "work"),
        (Incidents, "work > work"),
        (Retries(ExternalTask, 1), "work"),
        (Fetch("ann"), "0 > work"),
        (FailPlainly("ann"), "work"),
        (Incidents, "work > work"),
    ],
    a_stand_in_keeps_its_retry_cycle_and_job_priority: [
        (Deploy(vec![start(), java("camunda:jobPriority='4'", &retry_cycle("R2/PT1M"))]), ""),
        (Start(""), "work"),
        (Fetch("ann"), "4 > work"),
        (FailPlainly("ann"), "work"),
        (Advance(59_999), "0 > work"),
        (Fetch("ann"), "none > work"),
        (Advance(1), "0 > work"),
        (Fetch("ann"), "4 > work"),
        (FailPlainly("ann"), "work"),
        (Incidents, "work > work"),
    ],
    a_worker_that_names_retries_wins: [
        (Deploy(vec![start(), java("", &retry_cycle("R9/PT1H"))]), ""),
        (Start(""), "work"),
        (Fetch("ann"), "0 > work"),
        (Fail("ann", 1, 0), "work"),
        (Fetch("ann"), "0 > work"),
        (Fail("ann", 0, 0), "work"),
        (Incidents, "work > work"),
    ],
    a_plain_external_task_has_no_retries_of_its_own: [
        (Deploy(vec![start(), external("work", "7")]), ""),
        (Start(""), "work"),
        (Fetch("ann"), "7 > work"),
        (FailPlainly("ann"), "work"),
        (Incidents, "work > work"),
    ],
    an_error_rule_passes_on_the_workers_message: [
        (Deploy(with_error_rule()), ""),
        (Start(""), "work"),
        (Fetch("ann"), "0 > work"),
        (Fail("ann", 1, 0), "caught"),
        (Variables, "text=down > caught"),
    ],
}
