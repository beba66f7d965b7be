//! Scopes, events, loops, calls and compensation.

use crate::bpmn::*;
use crate::script::Action::*;
use crate::script::cases;

fn xml(text: &str) -> String {
    text.to_owned()
}

fn begin(id: &str, trigger: &str) -> String {
    format!("<startEvent id='{id}'>{trigger}</startEvent>")
}

fn throw(id: &str, event: &str) -> String {
    format!("<intermediateThrowEvent id='{id}'>{event}</intermediateThrowEvent>")
}

fn end(id: &str, event: &str) -> String {
    format!("<endEvent id='{id}'>{event}</endEvent>")
}

fn subprocess(inside: &[String]) -> String {
    element("subProcess id='sub'", &[&[begin("in", "")], inside].concat())
}

fn on_event(start: String, then: &str) -> String {
    element(&format!("subProcess id='on-{then}' triggeredByEvent='true'"), &[start, task(then)])
}

fn repeated(attributes: &str, inside: &str) -> String {
    format!(
        "<userTask id='item'><multiInstanceLoopCharacteristics {attributes}>{inside}</multiInstanceLoopCharacteristics></userTask>"
    )
}

/// A boundary event and a handler that undo `activity`.
fn undone(activity: &str) -> [String; 3] {
    [
        format!("<boundaryEvent id='c-{activity}' attachedToRef='{activity}'>{COMPENSATE}</boundaryEvent>"),
        format!("<userTask id='undo-{activity}' isForCompensation='true'/>"),
        format!("<association id='a-{activity}' sourceRef='c-{activity}' targetRef='undo-{activity}'/>"),
    ]
}

fn script(source: &str) -> String {
    format!(
        "<scriptTask id='js' scriptFormat='javascript' camunda:resultVariable='js'><script>{source}</script></scriptTask>"
    )
}

const ERROR_A: &str =
    "<errorEventDefinition errorRef='error-a' camunda:errorCodeVariable='code' camunda:errorMessageVariable='text'/>";
const ANY_ERROR: &str = "<errorEventDefinition/>";
const ESCALATION: &str = "<escalationEventDefinition escalationRef='up'/>";
const SIGNAL: &str = "<signalEventDefinition signalRef='go'/>";
const COMPENSATE: &str = "<compensateEventDefinition/>";
const OVER_TWO: &str = "<conditionalEventDefinition><condition>${n > 2}</condition></conditionalEventDefinition>";

cases! {
    an_error_takes_the_nearest_path_that_catches_it: [
        (Deploy(vec![start(), subprocess(&[task("work"), on_event(begin("a-start", ERROR_A), "inner")]), task("next"), boundary("sub", true, ANY_ERROR), task("outer")]), ""),
        (Start(""), "sub work"),
        (Throw("work", "a"), "sub on-inner inner"),
        (Variables, "code=a text=why > sub on-inner inner"),
        (Throw("inner", "a"), "outer"),
        (Throw("outer", "b"), ""),
    ],
    a_task_that_an_uncaught_error_has_left_behind_is_never_done_twice: [
        (Deploy(vec![start(), xml("<userTask id='work' camunda:asyncAfter='true'/>"), task("next")]), ""),
        (Start(""), "work"),
        (Throw("work", "a"), "work"),
        (Throw("work", "a"), "NOT_FOUND > work"),
        (Complete("work", ""), "work"),
        (Advance(0), "1 >"),
    ],
    a_task_left_in_a_parallel_loop_ends_no_other_item: [
        (Deploy(vec![start(), repeated("", "<loopCardinality>2</loopCardinality>"), task("next")]), ""),
        (Start(""), "item#multiInstanceBody item item"),
        (Throw("item", "a"), "item#multiInstanceBody item"),
        (Complete("item", ""), "item#multiInstanceBody item"),
        (Complete("item", ""), "next"),
    ],
    an_escalation_that_does_not_interrupt_leaves_both_paths_running: [
        (Deploy(vec![start(), subprocess(&[throw("raise", ESCALATION), task("work")]), boundary("sub", false, ESCALATION), task("told")]), ""),
        (Start(""), "sub work told"),
    ],
    terminating_ends_only_its_own_scope: [
        (Deploy(vec![start(), subprocess(&[task("one"), end("stop", "<terminateEventDefinition/>"), flow("in", "two"), xml("<userTask id='two' isForCompensation='false'/>")]), task("next")]), ""),
        (Start(""), "sub one two"),
        (Complete("one", ""), "next"),
    ],
    a_signal_reaches_every_instance_and_start_event_in_one_command: [
        (DeployAs("q", vec![start_on(SIGNAL), task("started")]), ""),
        (DeployAs("r", vec![start_on("<messageEventDefinition messageRef='ping'/>"), throw("send", SIGNAL)]), ""),
        (Deploy(vec![start(), catch("wait", SIGNAL), task("woken")]), ""),
        (Start(""), "wait"),
        (Start(""), "wait | wait"),
        (Send(paraf_engine::commands::SendMessage { name: "ping".into(), ..Default::default() }), "woken | woken | started"),
        (Broadcast("go"), "woken | woken | started | started"),
    ],
    a_signal_that_starts_its_own_thrower_ends_in_an_error: [
        (Deploy(vec![start_on(SIGNAL), compute("n", "1"), throw("again", SIGNAL)]), ""),
        (Broadcast("go"), "EXECUTION_FAILED >"),
    ],
    a_condition_is_checked_on_entry_and_on_each_change: [
        (Deploy(vec![start(), task("work"), boundary("work", true, OVER_TWO), catch("also", OVER_TWO), task("met")]), ""),
        (Start(""), "work"),
        (Set("n=2"), "work"),
        (Set("n=3"), "met"),
        (Start("n=9"), "met | met"),
    ],
    an_inclusive_join_does_not_wait_for_a_branch_that_has_died: [
        (Deploy(vec![start(), xml("<inclusiveGateway id='fork'/>"), task("dies"), xml("<inclusiveGateway id='join'/>"), task("next"), flow("fork", "join"), boundary("dies", true, ANY_ERROR)]), ""),
        (Start(""), "dies join"),
        (Throw("dies", "a"), "next"),
    ],
    the_first_event_behind_a_gateway_wins: [
        (Deploy(vec![start(), xml("<eventBasedGateway id='race'/>"), catch("signalled", SIGNAL), task("next")]), ""),
        (Start(""), "race"),
        (Broadcast("go"), "next"),
        (History, "start race! signalled next > next"),
    ],
    a_parallel_loop_stops_at_its_completion_condition: [
        (Deploy(vec![start(), repeated("", "<loopCardinality>3</loopCardinality><completionCondition>${nrOfCompletedInstances == 2}</completionCondition>"), task("next")]), ""),
        (Start(""), "item#multiInstanceBody item item item"),
        (Complete("item", ""), "item#multiInstanceBody item item"),
        (Complete("item", ""), "next"),
    ],
    a_sequential_loop_takes_its_elements_in_order: [
        (Deploy(vec![start(), compute("list", "\"x,y\".split(\",\")"), repeated("isSequential='true' camunda:collection='list' camunda:elementVariable='each'", "")]), ""),
        (Start(""), "item#multiInstanceBody item"),
        (Complete("item", ""), "item#multiInstanceBody item"),
        (Variables, "list=[x, y] each=y loopCounter=1 nrOfActiveInstances=1 nrOfCompletedInstances=1 nrOfInstances=2 > item#multiInstanceBody item"),
        (Complete("item", ""), ""),
    ],
    a_loop_that_is_too_wide_is_refused: [
        (Deploy(vec![start(), repeated("", "<loopCardinality>20001</loopCardinality>")]), ""),
        (Start(""), "EXECUTION_FAILED >"),
    ],
    a_call_maps_variables_in_and_out: [
        (DeployAs("q", vec![start(), compute("twice", "given * 2"), task("called")]), ""),
        (Deploy(vec![start(), extended("callActivity id='call' calledElement='q'", "<camunda:in source='n' target='given'/><camunda:out source='twice' target='result'/>"), task("next")]), ""),
        (Start("n=4"), "call called"),
        (Restart, "call called"),
        (Complete("called", ""), "next"),
        (Variables, "n=4 result=8 > next"),
    ],
    a_transient_variable_is_seen_and_passed_on_but_never_stored: [
        (DeployAs("q", vec![start(), compute("twice", "given * 2 + pin"), task("called")]), ""),
        (Deploy(vec![start(), extended("callActivity id='call' calledElement='q'", "<camunda:in source='pin' target='given'/><camunda:in variables='all'/>"), compute("late", "pin")]), ""),
        (Start("~pin=4 n=1"), "call called"),
        (VariableHistory, "n=1 n=1 twice=12 > call called"),
        (Set("~n=2"), "EXECUTION_FAILED > call called"),
        (Complete("called", ""), "EXECUTION_FAILED > call called"),
    ],
    an_incident_shows_on_the_calling_instance_until_it_is_resolved: [
        (DeployAs("q", vec![start(), xml("<serviceTask id='work' camunda:type='external' camunda:topic='work'/>")]), ""),
        (Deploy(vec![start(), xml("<callActivity id='call' calledElement='q'/>")]), ""),
        (Start(""), "call work"),
        (Fetch("w"), "0 > call work"),
        (Fail("w", 0, 0), "call work"),
        (Incidents, "work call > call work"),
        (Retries(paraf_engine::Leased::ExternalTask, 1), "call work"),
        (Incidents, "none > call work"),
    ],
    endless_recursion_ends_in_an_error: [
        (Deploy(vec![start(), xml("<callActivity id='call' calledElement='p'/>")]), ""),
        (Start(""), "EXECUTION_FAILED >"),
    ],
    parameters_are_local_and_listeners_run_around_them: [
        (Deploy(vec![start(), extended("userTask id='work'", "<camunda:inputOutput><camunda:inputParameter name='local'>${1}</camunda:inputParameter><camunda:outputParameter name='out'>${local + 1}</camunda:outputParameter></camunda:inputOutput><camunda:executionListener event='end' expression='${execution.setVariable(\"local\", 5)}'/><camunda:taskListener event='create' expression='${task.setVariable(\"on\", task.eventName)}'/>"), task("next")]), ""),
        (Start(""), "work"),
        (Complete("work", ""), "next"),
        (Variables, "on=create out=6 > next"),
    ],
    an_instance_whose_listener_and_output_fail_can_still_be_cancelled: [
        (Deploy(vec![start(), extended("userTask id='work'", "<camunda:inputOutput><camunda:outputParameter name='out'>${absent}</camunda:outputParameter></camunda:inputOutput><camunda:taskListener event='delete' class='Java'/><camunda:executionListener event='end' class='Java'/>")]), ""),
        (Start(""), "work"),
        (Cancel, "EXECUTION_FAILED > work"),
        (CancelByForce, ""),
    ],
    deleting_a_called_process_never_erases_its_callers: [
        (DeployAs("q", vec![start()]), ""),
        (Deploy(vec![start(), xml("<callActivity id='call' calledElement='q'/>"), task("next")]), ""),
        (Start(""), "next"),
        (DeleteWithCascade(1), "INVALID_REQUEST > next"),
        (DeleteWithCascade(2), ""),
        (DeleteWithCascade(1), ""),
    ],
    cancelling_a_called_handler_lets_its_thrower_go_on: [
        (DeployAs("q", vec![start(), task("called")]), ""),
        (Deploy(vec![start(), compute("book", "1"), throw("regret", COMPENSATE), task("next"), undone("book")[0].clone(), xml("<callActivity id='undo-book' isForCompensation='true' calledElement='q'/>"), undone("book")[2].clone()]), ""),
        (Start(""), "regret undo-book called"),
        (CancelCalled, "next"),
    ],
    the_deepest_instance_that_is_allowed_can_be_cancelled: [
        (Deploy(vec![
            start(),
            xml("<exclusiveGateway id='more' default='more-stop'/>"),
            catch("stop", SIGNAL),
            xml("<sequenceFlow id='on' sourceRef='more' targetRef='call'><conditionExpression>${n > 0}</conditionExpression></sequenceFlow>"),
            extended("callActivity id='call' isForCompensation='false' calledElement='p'", "<camunda:in sourceExpression='${n - 1}' target='n'/>"),
        ]), ""),
        (Start("n=126"), "EXECUTION_FAILED >"),
        (Start("n=125"), ("call ".repeat(125) + "stop").leak()),
        (Cancel, ""),
    ],
    many_conditions_that_set_variables_fire_in_one_command: [
        (Deploy(vec![
            start(),
            element("subProcess id='sub'", &[
                begin("in", ""),
                catch("wait", "<extensionElements><camunda:executionListener event='end' expression='${execution.setVariable(\"other\", 1)}'/></extensionElements><conditionalEventDefinition camunda:variableName='n'><condition>${n > 2}</condition></conditionalEventDefinition>"),
            ]).replacen('>', "><multiInstanceLoopCharacteristics><loopCardinality>1000</loopCardinality></multiInstanceLoopCharacteristics>", 1),
            task("next"),
        ]), ""),
        (Start(""), ["sub#multiInstanceBody", &" sub wait".repeat(1000)].concat().leak()),
        (Set("n=3"), "next"),
    ],
    compensation_reaches_into_a_completed_subprocess_and_is_waited_for: [
        (Deploy(vec![start(), subprocess(&[&[task("book")], &undone("book")[..]].concat()), throw("regret", COMPENSATE), task("next")]), ""),
        (Start(""), "sub book"),
        (Complete("book", ""), "sub regret undo-book"),
        (Complete("undo-book", ""), "next"),
    ],
    the_handler_of_a_subprocess_starts_before_those_inside_it: [
        (Deploy([&[start(), subprocess(&[&[task("book")], &undone("book")[..]].concat()), throw("regret", COMPENSATE)], &undone("sub")[..]].concat()), ""),
        (Start(""), "sub book"),
        (Complete("book", ""), "sub regret undo-sub undo-book"),
    ],
    a_cancelled_transaction_is_undone_and_leaves_by_its_boundary: [
        (Deploy(vec![start(), element("transaction id='tx'", &[&[begin("in", ""), task("book"), end("abort", "<cancelEventDefinition/>")], &undone("book")[..]].concat()), boundary("tx", true, "<cancelEventDefinition/>"), task("cancelled")]), ""),
        (Start(""), "tx book"),
        (Complete("book", ""), "tx abort undo-book"),
        (Complete("undo-book", ""), "cancelled"),
    ],
    a_script_computes_or_throws_a_bpmn_error: [
        (Deploy(vec![start(), script("if (n > 1) throw new org.camunda.bpm.engine.delegate.BpmnError('a'); 'fine'"), task("next"), boundary("js", true, ANY_ERROR), task("caught")]), ""),
        (Start("n=1"), "next"),
        (Variables, "js=fine n=1 > next"),
        (Start("n=2"), "next | caught"),
    ],
    java_becomes_an_external_task_or_an_error_where_it_cannot: [
        (Deploy(vec![start(), xml("<serviceTask id='java' camunda:class='work'/>"), extended("userTask id='heard'", "<camunda:executionListener event='start' class='com.example.Listener'/>")]), ""),
        (Start(""), "java"),
        (Fetch("w"), "0 > java"),
        (Finish("w"), "EXECUTION_FAILED > java"),
    ],
}
