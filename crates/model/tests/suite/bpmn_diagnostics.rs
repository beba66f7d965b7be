//! What is refused or warned of in BPMN files.

use crate::bpmn::{compiled, file};

/// Each expectation is the beginning of `Severity element: message`.
#[track_caller]
fn check_file(text: &str, expected: &[&str]) {
    let compiled = compiled(text);
    let found: Vec<_> = (compiled.diagnostics.iter())
        .map(|found| format!("{:?} {}: {}", found.severity, found.element.as_deref().unwrap_or("-"), found.message))
        .collect();
    let agree =
        found.len() == expected.len() && found.iter().zip(expected).all(|(found, start)| found.starts_with(start));
    assert!(agree, "expected {expected:#?}\nfound {found:#?}");
    assert!(!compiled.has_errors() || compiled.graphs.is_empty());
}

/// Checks a process that already has a start event `s` and a task `t`.
#[track_caller]
pub fn check(body: &str, expected: &[&str]) {
    check_file(&file(&format!("<startEvent id='s'/><task id='t'/>{body}")), expected);
}

fn timer(tag: &str, kind: &str, text: &str) -> String {
    format!("<{tag} id='x'><timerEventDefinition><{kind}>{text}</{kind}></timerEventDefinition></{tag}>")
}

fn extended(extension: &str) -> String {
    format!("<userTask id='x'><extensionElements>{extension}</extensionElements></userTask>")
}

fn flow(id: &str, condition: Option<&str>) -> String {
    let condition = condition.map(|text| format!("<conditionExpression>{text}</conditionExpression>"));
    format!("<sequenceFlow id='{id}' sourceRef='g' targetRef='t'>{}</sequenceFlow>", condition.unwrap_or_default())
}

#[test]
fn every_problem_has_its_position() {
    let text =
        file("<startEvent id='é'/><complexGateway id='x'/>\r\n  <sequenceFlow id='f' sourceRef='x' targetRef='y'/>");
    let found: Vec<_> = compiled(&text).diagnostics.iter().map(ToString::to_string).collect();
    let expected = [
        "a.bpmn:2:21: x: Paraf does not run <complexGateway> yet",
        "a.bpmn:3:38: f: `targetRef` names `y`, which is no node of this process",
    ];
    assert_eq!(found, expected);
}

#[test]
fn what_has_no_effect_is_ignored() {
    check("<laneSet><lane id='l'/></laneSet><dataObject id='d'/><textAnnotation id='a'/>", &[]);
    check(&extended("<o:taskListener xmlns:o='urn:other' id='t'/><c:formData/>"), &[]);
    let text = file("<subProcess id='x'/>").replace("isExecutable='true'", "isExecutable='false'");
    check_file(&text, &["Warning p: no process in this file has isExecutable"]);
}

#[test]
fn faulty_elements() {
    let long = "n".repeat(256);
    let on_message = |id: &str, host: &str, message: &str| {
        format!(
            "<boundaryEvent id='{id}' attachedToRef='{host}'><messageEventDefinition messageRef='{message}'/></boundaryEvent>"
        )
    };
    let cases = [
        ("<task id='t'/>", "Error t: the id `t` is already used"),
        ("<task id='a:b'/>", "Error a:b: `a:b` cannot be an id"),
        ("<task/>", "Error p: <task> needs the attribute `id`"),
        (&format!("<task id='{long}'/>"), "Error -: `id` is longer than the limit of 255"),
        (&format!("<sendTask id='x' c:type='external' c:topic='{long}'/>"), "Error x: `topic` is longer"),
        ("<usertask id='x'/>", "Error x: <usertask> is not an element"),
        ("<startEvent id='x'/>", "Error x: a process may have only one start event"),
        ("<serviceTask id='x'/>", "Error x: <serviceTask> needs an implementation"),
        ("<serviceTask id='x' c:type='external'/>", "Error x: an external task needs a `camunda:topic`"),
        ("<serviceTask id='x' c:expression='${1 +}'/>", "Error x: the expression in `expression` is broken"),
        ("<task id='x' c:jobPriority='high'/>", "Error x: `jobPriority` must be a whole number"),
        ("<task id='x' c:asyncBefore='yes'/>", "Warning x: `asyncBefore` should be `true` or `false`"),
        ("<task id='x' default='f'/>", "Error x: `default` names `f`"),
        ("<task id='x'><standardLoopCharacteristics/></task>", "Warning x: a loop marker has no effect"),
        (
            "<task id='x' c:asyncAfter='true'/><sequenceFlow sourceRef='x' targetRef='t'/>",
            "Error p: this flow needs an id",
        ),
        ("<userTask id='x' c:formKey='a' c:formRef='b'/>", "Error x: a task may have a `formKey` or a `formRef`"),
        ("<intermediateCatchEvent id='x'/>", "Error x: <intermediateCatchEvent> needs something to wait for"),
        ("<receiveTask id='x' messageRef='y'/>", "Error x: `messageRef` names `y`"),
        ("<receiveTask id='x' messageRef='nameless'/>", "Error x: the message `nameless` needs a name"),
        (&on_message("x", "y", "m"), "Error x: `attachedToRef` names `y`"),
        (
            &(on_message("x", "t", "m") + on_message("y", "t", "twin").as_str()),
            "Error y: `t` already waits for a message",
        ),
        (
            &("<receiveTask id='r' messageRef='m'/>".to_owned() + on_message("x", "r", "m").as_str()),
            "Error x: `r` already waits",
        ),
        (
            "<startEvent id='x'><messageEventDefinition messageRef='dynamic'/></startEvent>",
            "Error x: the name of a message that starts a process",
        ),
        (&timer("intermediateCatchEvent", "timeDuration", "soon"), "Warning x: this timer cannot be set: `soon`"),
        (&timer("intermediateCatchEvent", "documentation", ""), "Error x: a timer needs exactly one"),
        (&timer("endEvent", "timeDuration", "PT1H"), "Warning x: <timerEventDefinition> has no effect here"),
        (&extended("<c:failedJobRetryTimeCycle>R2/10s</c:failedJobRetryTimeCycle>"), "Warning x: the default retries"),
    ];
    for (body, expected) in cases {
        check(body, &[expected]);
    }
}

#[test]
fn flows_out_of_gateways() {
    let (plain, guarded) = (|id| flow(id, None), |id| flow(id, Some("${ok}")));
    let cases: [(&str, String, &[&str]); 9] = [
        ("", String::new(), &["Error g: an exclusive gateway needs a flow"]),
        ("", plain("a"), &[]),
        ("", guarded("a"), &["Error a: the only flow"]),
        (
            "",
            guarded("a") + plain("b").as_str(),
            &["Warning b: this flow out of an exclusive gateway has no condition"],
        ),
        ("", plain("a") + plain("b").as_str(), &["Error a: a flow out of", "Error b: a flow out of"]),
        ("", guarded("a") + flow("b", Some("true")).as_str(), &["Warning b: this condition is plain text"]),
        ("default='b'", guarded("a") + plain("b").as_str(), &[]),
        ("default='b'", guarded("a") + guarded("b").as_str(), &["Error b: the default flow"]),
        ("default='b'", plain("a") + plain("b").as_str(), &["Error a: a flow out of"]),
    ];
    for (attributes, flows, expected) in cases {
        check(&format!("<exclusiveGateway id='g' {attributes}/>{flows}"), expected);
    }
    check(&format!("<parallelGateway id='g'/>{}", guarded("a")), &["Warning a: the condition has no effect"]);
}

#[test]
fn faulty_files() {
    let good = file("<startEvent id='s'/>");
    let deep = "<a>".repeat(100_000) + "</a>".repeat(100_000).as_str();
    let wide =
        |name, count| file(&format!("<a {}/>", (0..count).map(|n| format!("{name}{n} = '>' ")).collect::<String>()));
    let cases = [
        ("", "Error -: the file has no XML element"),
        (&wide("b", 1001), "Error -: an element may have at most 1000 attributes"),
        (&wide("xmlns:b", 200), "Error -: the XML may declare at most 200 namespace prefixes"),
        ("<html/>", "Error -: this is not a BPMN 2.0 file"),
        (&good[..good.len() - 14], "Error -: the XML ends too early"),
        (&file("<task id='a'></userTask>"), "Error -: the XML is broken: expected 'task' tag, not 'userTask'"),
        (&format!("<!DOCTYPE a [<!ENTITY b 'c'>]>{good}"), "Error -: a model may not have a DTD"),
        (&file(&deep), "Error -: elements are nested more than 256 deep"),
        (&file("<task id='t'/>"), "Error p: a process needs a <startEvent>"),
        (&file(&timer("startEvent", "timeCycle", "R/PT0S")), "Error x: this timer cannot be set"),
        (&good.replace("id='p'", "id='p' c:historyTimeToLive='-1'"), "Error p: `historyTimeToLive` must be"),
        (&good.replace("<process", "<signal name='a'/><process"), "Error -: <signal> needs the attribute `id`"),
    ];
    for (text, expected) in cases {
        check_file(text, &[expected]);
    }
}

#[test]
fn a_governed_task_is_read_strictly() {
    let approval = |attributes: &str| format!("<approval xmlns='urn:paraf:bpmn' {attributes}/>");
    let sound = approval("definition='PO' documentId='${id}' variables='a, b'");
    check(&extended(&sound), &[]);
    let cases = [
        (extended(&approval("documentId='1' variables='a'")), "<approval> needs the attribute `definition`"),
        (extended(&approval("definition='PO' documentId='1'")), "<approval> needs `variables` or `document`"),
        (extended(&sound.replace("'PO'", "'${code}'")), "`definition` is a plain code"),
        (extended(&sound.replace("a, b", "a b")), "'a b' is not a variable's name"),
        (extended(&sound.replace("a, b", "approvalOutcome")), "the outcome and the request's id each need"),
        (extended(&sound.replace("/>", " editor='e'/>")), "<approval> has no attribute `editor`"),
        (extended(&sound.replace("/>", " unlessApproved='go'/>")), "`unlessApproved` must be"),
        (extended(&sound.repeat(2)), "a task may have one <approval>"),
        (extended(&sound).replace("id='x'", "id='x' c:assignee='me'"), "remove `assignee`"),
        (extended(&sound).replace("userTask", "task"), "Paraf's only extension is <approval>"),
        (extended(&sound.replace("<approval", "<aproval")), "Paraf's only extension is <approval>"),
        (extended(&sound.replace("urn:paraf:bpmn", "urn:paraf")), "<approval> must be in the namespace urn:paraf:bpmn"),
    ];
    for (body, message) in cases {
        check(&body, &[&format!("Error x: {message}")]);
    }
}
