//! What BPMN elements compile to.

use paraf_expr::Expression;
use paraf_model::{Compiled, Format, Graph, NodeKind, Trigger, compile};

/// A file whose process `p` has `body` from line 2 on. The messages `m` and `twin` share a name.
pub fn file(body: &str) -> String {
    let namespaces = "xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' xmlns:c='http://camunda.org/schema/1.0/bpmn'";
    let messages = "<message id='m' name='paid'/><message id='twin' name='paid'/>\
                    <message id='dynamic' name='paid-${n}'/><message id='nameless'/>";
    format!(
        "<definitions {namespaces} targetNamespace='shop'>{messages}<process id='p' isExecutable='true'>\n\
         {body}\n</process></definitions>"
    )
}

pub fn compiled(text: &str) -> Compiled {
    compile(Format::Bpmn, "a.bpmn", text.as_bytes())
}

fn graph(text: &str) -> Graph {
    let mut compiled = compiled(text);
    compiled.graphs.pop().unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

fn sources<'a>(expressions: impl IntoIterator<Item = &'a Expression>) -> Vec<&'a str> {
    expressions.into_iter().map(|expression| expression.source()).collect()
}

fn summary(kind: &NodeKind) -> String {
    let trigger = |trigger: Option<&Trigger>| match trigger {
        None => "nothing".to_owned(),
        Some(Trigger::Message(name)) => name.source().to_owned(),
        Some(Trigger::Timer(kind, text)) => format!("{kind:?} {}", text.source()),
    };
    match kind {
        NodeKind::Start { trigger: on, initiator } => format!("start on {} by {initiator:?}", trigger(on.as_ref())),
        NodeKind::Catch(on) => format!("catch {}", trigger(on.as_ref())),
        NodeKind::Boundary { trigger: on, interrupting } => format!("boundary {} {interrupting}", trigger(Some(on))),
        NodeKind::ExternalTask(task) => {
            format!("topic {} {:?} {:?}", task.topic.source(), sources(&task.priority), task.properties)
        }
        NodeKind::ExpressionTask { expression, result_variable } => {
            format!("{} into {result_variable:?}", expression.source())
        }
        NodeKind::UserTask(task) => format!(
            "assignee {:?} users {:?} groups {:?} texts {:?}",
            sources(&task.assignee),
            sources(&task.candidate_users),
            sources(&task.candidate_groups),
            sources([&task.name, &task.description, &task.due_date, &task.priority].into_iter().flatten())
        ),
        other => format!("{other:?}"),
    }
}

#[test]
fn elements_compile_to_nodes() {
    let performer = |tag: &str, text: &str| {
        format!(
            "<{tag}><resourceAssignmentExpression><formalExpression>{text}</formalExpression>\
             </resourceAssignmentExpression></{tag}>"
        )
    };
    let performers = performer("humanPerformer", "ann") + &performer("potentialOwner", "user(bo), group( hr ), it");
    let cases = [
        ("task", "", "", "task: PassThrough"),
        ("manualTask", "", "<extensionElements><c:inputOutput/></extensionElements>", "manualTask: PassThrough"),
        ("endEvent", "", "", "noneEndEvent: PassThrough"),
        ("endEvent", "", "<messageEventDefinition/>", "messageEndEvent: PassThrough"),
        ("intermediateThrowEvent", "", "", "intermediateNoneThrowEvent: PassThrough"),
        ("receiveTask", "", "", "receiveTask: catch nothing"),
        ("receiveTask", "messageRef='tns:dynamic'", "", "receiveTask: catch paid-${n}"),
        ("parallelGateway", "", "", "parallelGateway: ParallelGateway"),
        ("sendTask", "c:expression='${1}' c:resultVariableName='r'", "", r#"sendTask: ${1} into Some("r")"#),
        (
            "serviceTask",
            "c:type='external' c:topic='ship' c:taskPriority='7' c:class='Ignored'",
            "",
            r#"serviceTask: topic ship ["7"] []"#,
        ),
        (
            "intermediateThrowEvent",
            "",
            "<extensionElements><c:properties><c:property name='k' value='v'/><c:property/></c:properties>\
             </extensionElements><messageEventDefinition c:type='external' c:topic='mail'/>",
            r#"intermediateMessageThrowEvent: topic mail [] [("k", "v")]"#,
        ),
        (
            "startEvent",
            "",
            "<messageEventDefinition messageRef='m'/>",
            r#"messageStartEvent: start on paid by Some("starter")"#,
        ),
        (
            "intermediateCatchEvent",
            "",
            "<timerEventDefinition><timeDuration>\n PT<!-- ten -->10M </timeDuration></timerEventDefinition>",
            "intermediateTimer: catch Duration PT10M",
        ),
        (
            "boundaryEvent",
            "attachedToRef='host' cancelActivity='false'",
            "<messageEventDefinition messageRef='m'/>",
            "boundaryMessage: boundary paid false",
        ),
        (
            "userTask",
            r#"name='Check ${n}' c:assignee='' c:candidateUsers='ann, ${a ? "b},c" : d},' c:priority='5'"#,
            "<documentation>One</documentation><documentation> Two </documentation>",
            r#"userTask: assignee [] users ["ann", "${a ? \"b},c\" : d}"] groups [] texts ["Check ${n}", "One\n\nTwo", "5"]"#,
        ),
        ("userTask", "", &performers, r#"userTask: assignee ["ann"] users ["bo"] groups ["hr", "it"] texts []"#),
    ];
    for namespace in ["camunda.org/schema/1.0/bpmn", "operaton.org/schema/1.0/bpmn", "activiti.org/bpmn"] {
        for (tag, attributes, content, expected) in cases {
            let body = format!(
                "<startEvent id='s' c:initiator='starter'/><task id='host'/><{tag} id='x' {attributes}>{content}</{tag}>"
            );
            let graph = graph(&file(&body).replace("camunda.org/schema/1.0/bpmn", namespace));
            let node = graph.node("x").unwrap();
            assert_eq!(format!("{}: {}", node.activity_type, summary(&node.kind)), expected);
        }
    }
}

#[test]
fn nodes_are_joined_and_settings_kept() {
    let text = file(
        "<sequenceFlow sourceRef='s' targetRef='t'/>
         <startEvent id='s'/>
         <task id='t' default='else' c:async='true' c:jobPriority='${p}'>
           <extensionElements><c:failedJobRetryTimeCycle>R5/PT5M</c:failedJobRetryTimeCycle></extensionElements>
         </task>
         <sequenceFlow id='else' sourceRef='t' targetRef='e'/>
         <sequenceFlow id='if' sourceRef='t' targetRef='e'><conditionExpression> ${ok} </conditionExpression></sequenceFlow>
         <boundaryEvent id='b' attachedToRef='t'><messageEventDefinition messageRef='m'/></boundaryEvent>
         <endEvent id='e'/>
         <sequenceFlow id='never' sourceRef='e' targetRef='t'/>",
    );
    let graph = graph(&text.replace("id='p'", "id='p' c:historyTimeToLive='P30D' c:versionTag='v2'"));
    assert_eq!((graph.key.as_str(), graph.category.as_deref(), graph.history_days), ("p", Some("shop"), Some(30)));
    assert_eq!((graph.version_tag.as_deref(), graph.startable_in_tasklist), (Some("v2"), true));

    let task = &graph[graph[graph[graph.initial.unwrap()].outgoing[0]].target];
    let flows = task.outgoing.iter().map(|&flow| (graph[flow].id.as_str(), sources(&graph[flow].condition)));
    assert_eq!(flows.collect::<Vec<_>>(), [("else", vec![]), ("if", vec!["${ok}"])]);
    assert_eq!((task.default_flow, &task.boundaries[..]), (Some(task.outgoing[0]), &[graph.by_id["b"]][..]));
    assert_eq!((task.async_before, task.async_after), (true, false));
    assert_eq!(sources(task.job_priority.iter().chain(&task.retry_cycle)), ["${p}", "R5/PT5M"]);
    let end = graph.node("e").unwrap();
    assert_eq!((end.incoming.len(), end.outgoing.len()), (2, 0));
}

#[test]
fn a_message_start_is_initial_only_when_it_is_alone() {
    let start = |id| format!("<startEvent id='by_{id}'><messageEventDefinition messageRef='{id}'/></startEvent>");
    let initial = |body: String| {
        let graph = graph(&file(&body).replace("id='twin' name='paid'", "id='twin' name='sent'"));
        graph.initial.map(|node| graph[node].id.to_string())
    };
    assert_eq!(initial(start("m")).as_deref(), Some("by_m"));
    assert_eq!(initial(start("m") + &start("twin")), None);
    assert_eq!(initial(start("m") + "<startEvent id='s'/>").as_deref(), Some("s"));
}
