//! What listeners, parameters and scripts see, and what they can do.

use crate::bpmn::*;
use crate::script::Action::*;
use crate::script::cases;

fn with(head: &str, extensions: &[String]) -> String {
    let tag = head.split(' ').next().unwrap();
    format!("<{head}><extensionElements>{}</extensionElements></{tag}>", extensions.concat())
}

fn work(extensions: &[String]) -> String {
    with("userTask id='work'", extensions)
}

/// `kind` is `execution` or `task`.
fn on(kind: &str, event: &str, source: &str) -> String {
    let script = format!("<camunda:script scriptFormat='javascript'>{source}</camunda:script>");
    format!("<camunda:{kind}Listener event='{event}'>{script}</camunda:{kind}Listener>")
}

fn guarded(listener: String) -> Vec<String> {
    vec![start(), work(&[listener]), task("next"), boundary("work", true, "<errorEventDefinition/>"), task("caught")]
}

const THROW: &str = "throw new org.camunda.bpm.engine.delegate.BpmnError('a')";

cases! {
    a_listener_throws_from_its_activity: [
        (Deploy(guarded(on("execution", "start", THROW))), ""),
        (Start(""), "caught"),
        (Complete("caught", ""), ""),
        (Deploy(guarded(on("task", "create", THROW))), ""),
        (Start(""), "caught"),
        (Complete("caught", ""), ""),
        (Deploy(guarded(on("task", "complete", THROW))), ""),
        (Start(""), "work"),
        (Complete("work", ""), "caught"),
        (Complete("caught", ""), ""),
        (Deploy(guarded(on("execution", "end", THROW))), ""),
        (Start(""), "work"),
        (Complete("work", ""), "caught"),
    ],
    an_uncaught_error_from_an_end_listener_ends_the_path: [
        (Deploy(vec![start(), work(&[on("execution", "end", THROW)]), task("next")]), ""),
        (Start(""), "work"),
        (Complete("work", ""), ""),
    ],
    an_uncaught_error_deletes_its_task: [
        (Deploy(vec![start(), element("subProcess id='sub'", &["<startEvent id='in'/>".into(), work(&[on("task", "delete", "task.setVariable('why', task.deleteReason)")])]), task("next")]), ""),
        (Start(""), "sub work"),
        (Throw("work", "a"), "next"),
        (Variables, "why=deleted > next"),
    ],
    listeners_know_that_they_are_cancelled: [
        (Deploy(guarded(on("execution", "end", "execution.setVariable('cut', execution.canceled ? 'yes' : 'no')") + on("task", "delete", "task.setVariable('why', task.deleteReason)").as_str())), ""),
        (Start(""), "work"),
        (Complete("work", ""), "next"),
        (Variables, "cut=no > next"),
        (Complete("next", ""), ""),
        (Start(""), "work"),
        (Throw("work", "a"), "caught"),
        (Variables, "cut=yes why=deleted > caught"),
    ],
    a_listener_of_a_flow_knows_its_id: [
        (Deploy(vec![start(), task("work"), task("next"), with("sequenceFlow id='skip' sourceRef='start' targetRef='next'", &[on("execution", "take", "execution.setVariable('by', execution.currentTransitionId)")])]), ""),
        (Start(""), "work next"),
        (Variables, "by=skip > work next"),
    ],
    a_link_catch_keeps_its_local_variables: [
        (Deploy(vec![start(), "<intermediateThrowEvent id='jump'><linkEventDefinition name='l'/></intermediateThrowEvent>".into(), "<boundaryEvent id='never' attachedToRef='next'><errorEventDefinition/></boundaryEvent>".into(), with("intermediateCatchEvent id='land'", &[on("execution", "end", "execution.setVariableLocal('n', 2)")]).replace("</inter", "<linkEventDefinition name='l'/></inter"), task("next")]), ""),
        (Start("n=1"), "next"),
        (Variables, "n=1 > next"),
    ],
    a_task_has_variables_of_its_own: [
        (Deploy(guarded(on("task", "create", "task.setVariableLocal('n', 7)") + on("task", "complete", "task.setVariable('seen', n)").as_str())), ""),
        (Start("n=1"), "work"),
        (Complete("work", "n=2"), "next"),
        (Variables, "n=2 seen=7 > next"),
    ],
    a_listener_completes_its_task_unless_that_is_ending: [
        (Deploy(guarded(on("task", "complete", "task.complete()"))), ""),
        (Start(""), "work"),
        (Complete("work", ""), "EXECUTION_FAILED > work"),
        (Deploy(guarded(on("task", "create", "task.complete()"))), "work"),
        (Start(""), "work | next"),
    ],
    an_input_does_not_see_the_one_before_it: [
        (Deploy(guarded("<camunda:inputOutput><camunda:inputParameter name='n'>${n + 1}</camunda:inputParameter><camunda:inputParameter name='m'>${n}</camunda:inputParameter><camunda:outputParameter name='seen'>${m}</camunda:outputParameter></camunda:inputOutput>".into())), ""),
        (Start("n=1"), "work"),
        (Complete("work", ""), "next"),
        (Variables, "n=1 seen=1 > next"),
    ],
    a_variable_is_set_in_a_named_scope_or_in_the_caller: [
        (DeployAs("child", vec![start(), element("subProcess id='sub'", &["<startEvent id='in'/>".into(), work(&[
            on("execution", "start", "execution.setVariable('n', 5, 'sub')"),
            on("execution", "end", "execution.processInstance.superExecution.setVariable('seen', n + '/' + execution.processInstance.hasVariable('n'))"),
        ])])]), ""),
        (Deploy(vec![start(), "<callActivity id='call' calledElement='child'/>".into(), task("next")]), ""),
        (Start(""), "call sub work"),
        (Complete("work", ""), "next"),
        (Variables, "seen=5/false > next"),
    ],
    a_script_that_gives_null_leaves_its_result_variable_alone: [
        (Deploy(vec![start(), "<scriptTask id='js' scriptFormat='javascript' camunda:resultVariable='n'><script>null</script></scriptTask>".into(), task("next")]), ""),
        (Start("n=1"), "next"),
        (Variables, "n=1 > next"),
    ],
    a_cycle_that_is_run_early_still_fires_when_due: [
        (Deploy(vec![start(), task("work"), boundary("work", false, &timer("Cycle", "R1/PT1S")), task("again")]), ""),
        (Start(""), "work"),
        (ExecuteJob, "work again"),
        (Advance(1000), "1 > work again again"),
        (Advance(1000), "0 > work again again"),
    ],
}
