//! What BPMN elements compile to.

use paraf_expr::Expression;
use paraf_model::{Compiled, Format, Graph, NodeKind, compile};

/// A file whose process `p` has `body` from line 2 on. The messages `m` and `twin` share a name, and the
/// declarations `nameless`, `any` and `whatever` lack a name or a code.
pub fn file(body: &str) -> String {
    let namespaces = "xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' xmlns:c='http://camunda.org/schema/1.0/bpmn'";
    let declarations = "<message id='m' name='paid'/><message id='twin' name='paid'/>\
        <message id='dynamic' name='paid-${n}'/><message id='nameless'/>\
        <signal id='sig' name='alarm'/><error id='err' errorCode='E1' c:errorMessage='no ${n}'/><error id='any'/>\
        <escalation id='esc' escalationCode='up'/><escalation id='whatever'/>";
    format!(
        "<definitions {namespaces} targetNamespace='shop'>{declarations}<process id='p' isExecutable='true'>\n\
         {body}\n</process></definitions>"
    )
}

pub fn compiled(text: &str) -> Compiled {
    compile(Format::Bpmn, "a.bpmn", text.as_bytes())
}

pub fn graph(text: &str) -> Graph {
    let mut compiled = compiled(text);
    compiled.graphs.pop().unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

fn sources<'a>(expressions: impl IntoIterator<Item = &'a Expression>) -> Vec<&'a str> {
    expressions.into_iter().map(|expression| expression.source()).collect()
}

#[test]
fn user_tasks_are_read_under_each_namespace() {
    let performer = |tag: &str, text: &str| {
        format!(
            "<{tag}><resourceAssignmentExpression><formalExpression>{text}</formalExpression>\
             </resourceAssignmentExpression></{tag}>"
        )
    };
    let performers =
        performer("humanPerformer", "ann") + performer("potentialOwner", "user(bo), group( hr ), it").as_str();
    let cases = [
        (
            r#"name='Check ${n}' c:assignee='' c:candidateUsers='ann, ${a ? "b},c" : d},' c:priority='5'"#,
            "<documentation>One</documentation><documentation> Two </documentation>",
            r#"assignee [] users ["ann", "${a ? \"b},c\" : d}"] groups [] texts ["Check ${n}", "One\n\nTwo", "5"]"#,
        ),
        ("", &performers, r#"assignee ["ann"] users ["bo"] groups ["hr", "it"] texts []"#),
    ];
    for namespace in ["camunda.org/schema/1.0/bpmn", "operaton.org/schema/1.0/bpmn", "activiti.org/bpmn"] {
        for (attributes, content, expected) in cases {
            let body = format!("<startEvent id='s'/><userTask id='x' {attributes}>{content}</userTask>");
            let graph = graph(&file(&body).replace("camunda.org/schema/1.0/bpmn", namespace));
            let NodeKind::UserTask(task) = &graph.node("x").unwrap().kind else { panic!("{graph:?}") };
            let found = format!(
                "assignee {:?} users {:?} groups {:?} texts {:?}",
                sources(&task.assignee),
                sources(&task.candidate_users),
                sources(&task.candidate_groups),
                sources([&task.name, &task.description, &task.due_date, &task.priority].into_iter().flatten())
            );
            assert_eq!(found, expected);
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
    let flows = task.outgoing.iter().map(|&flow| (graph[flow].id.as_str(), graph[flow].condition.is_some()));
    assert_eq!(flows.collect::<Vec<_>>(), [("else", false), ("if", true)]);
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
    assert_eq!(initial(start("m") + start("twin").as_str()), None);
    assert_eq!(initial(start("m") + "<startEvent id='s'/>").as_deref(), Some("s"));
}

#[test]
fn subprocesses_and_parameters_nest_as_deep_as_the_xml_may() {
    let open: String = (0..250).map(|n| format!("<subProcess id='n{n}'><startEvent id='s{n}'/>")).collect();
    let nested = graph(&file(&format!("<startEvent id='s'/>{open}{}", "</subProcess>".repeat(250))));
    let levels = std::iter::successors(nested.node("s249"), |node| Some(&nested[node.parent?]));
    assert_eq!(levels.count(), 251);

    let lists = "<c:list>".repeat(250) + "</c:list>".repeat(250).as_str();
    let mapping = format!("<c:inputOutput><c:inputParameter name='a'>{lists}</c:inputParameter></c:inputOutput>");
    let body = format!("<startEvent id='s'/><task id='t'><extensionElements>{mapping}</extensionElements></task>");
    assert_eq!(graph(&file(&body)).node("t").unwrap().inputs.len(), 1);
}
