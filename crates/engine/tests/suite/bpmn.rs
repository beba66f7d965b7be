//! Writes small BPMN files.

/// Elements that follow one another. No flow leads into a start or boundary event, so each of those begins a new path.
/// Sequence flows, associations, event subprocesses and compensation handlers are taken as they are.
fn chain(elements: &[impl AsRef<str>]) -> String {
    let (mut body, mut previous) = (String::new(), None);
    for element in elements.iter().map(AsRef::as_ref) {
        body += element;
        let tag = element.split('>').next().unwrap();
        if ["<sequenceFlow", "<association", "triggeredByEvent", "isForCompensation"]
            .iter()
            .any(|mark| tag.contains(mark))
        {
            continue;
        }
        let id = element.split('\'').nth(1).expect("the first attribute is the id");
        let begins_path = element.starts_with("<startEvent") || element.starts_with("<boundaryEvent");
        if let Some(source) = previous.replace(id).filter(|_| !begins_path) {
            body += &flow(source, id);
        }
    }
    body
}

/// `head` is the opening tag without its brackets.
pub fn element(head: &str, inside: &[String]) -> String {
    format!("<{head}>{}</{}>", chain(inside), head.split(' ').next().unwrap())
}

pub fn process(key: &str, elements: &[impl AsRef<str>]) -> String {
    let body = chain(elements);
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' \
         xmlns:camunda='http://camunda.org/schema/1.0/bpmn' targetNamespace='tests'>\
         <message id='ping' name='ping'/><message id='pong' name='pong'/><signal id='go' name='go'/>\
         <error id='error-a' errorCode='a'/><escalation id='up' escalationCode='up'/>\
         <process id='{key}' isExecutable='true' camunda:historyTimeToLive='1'>{body}</process></definitions>"
    )
}

pub fn flow(source: &str, target: &str) -> String {
    format!("<sequenceFlow id='{source}-{target}' sourceRef='{source}' targetRef='{target}'/>")
}

pub fn start() -> String {
    start_on("")
}

pub fn start_on(trigger: &str) -> String {
    format!("<startEvent id='start'>{trigger}</startEvent>")
}

pub fn task(id: &str) -> String {
    format!("<userTask id='{id}'/>")
}

pub fn catch(id: &str, trigger: &str) -> String {
    format!("<intermediateCatchEvent id='{id}'>{trigger}</intermediateCatchEvent>")
}

pub fn boundary(activity: &str, interrupting: bool, trigger: &str) -> String {
    format!(
        "<boundaryEvent id='edge' attachedToRef='{activity}' cancelActivity='{interrupting}'>{trigger}</boundaryEvent>"
    )
}

/// Sets the variable `id` to the expression's value.
pub fn compute(id: &str, expression: &str) -> String {
    format!("<serviceTask id='{id}' camunda:expression='${{{expression}}}' camunda:resultVariable='{id}'/>")
}

/// A job that fails until there is a variable `fixed`.
pub fn failing_job(retry_cycle: Option<&str>) -> String {
    let cycle = retry_cycle.map(|cycle| {
        format!("<extensionElements><camunda:failedJobRetryTimeCycle>{cycle}</camunda:failedJobRetryTimeCycle></extensionElements>")
    });
    let cycle = cycle.unwrap_or_default();
    format!("<serviceTask id='job' camunda:asyncBefore='true' camunda:expression='${{fixed}}'>{cycle}</serviceTask>")
}

/// On the topic `work`.
pub fn external(id: &str, priority: &str) -> String {
    format!("<serviceTask id='{id}' camunda:type='external' camunda:topic='work' camunda:taskPriority='{priority}'/>")
}

pub fn timer(kind: &str, text: &str) -> String {
    format!("<timerEventDefinition><time{kind}>{text}</time{kind}></timerEventDefinition>")
}

/// `ping` or `pong`.
pub fn message(name: &str) -> String {
    format!("<messageEventDefinition messageRef='{name}'/>")
}

pub fn extended(head: &str, extensions: &str) -> String {
    format!("<{head}><extensionElements>{extensions}</extensionElements></{}>", head.split(' ').next().unwrap())
}

pub fn retry_cycle(cycle: &str) -> String {
    format!("<camunda:failedJobRetryTimeCycle>{cycle}</camunda:failedJobRetryTimeCycle>")
}

/// Stands in for the Java class `work`.
pub fn java(attributes: &str, extensions: &str) -> String {
    extended(&format!("serviceTask id='work' camunda:class='work' {attributes}"), extensions)
}

/// Makes an activity that has a closing tag run so many times in parallel.
pub fn in_parallel(activity: &str, times: usize) -> String {
    let (open, close) = activity.split_at(activity.rfind("</").unwrap());
    let times = format!("<loopCardinality>{times}</loopCardinality>");
    format!("{open}<multiInstanceLoopCharacteristics>{times}</multiInstanceLoopCharacteristics>{close}")
}
