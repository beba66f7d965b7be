//! Runs the tables of BPMN fragments. In a table, a case is some lines of XML followed by `=>` lines.

use paraf_expr::Expression;
use paraf_model::{
    Binding, Graph, Listener, Logic, Mapping, Node, NodeIx, NodeKind, Parameter, Target, Throw, Trigger,
};

use crate::bpmn::{file, graph};
use crate::bpmn_diagnostics::check;

#[test]
fn fragments_get_their_diagnostics() {
    for (body, expected) in cases(include_str!("../data/bpmn-diagnostics.txt")) {
        check(&body, &expected.into_iter().filter(|&line| line != "nothing").collect::<Vec<_>>());
    }
}

#[test]
fn fragments_compile_to_their_nodes() {
    for (body, expected) in cases(include_str!("../data/bpmn-nodes.txt")) {
        let graph = graph(&file(&format!("<startEvent id='s'/><task id='t'/>{body}")));
        let found = expected.iter().map(|line| match line.split_once(':').unwrap().0 {
            "p" => {
                let mut parts = vec![format!("p: conditions={}", graph.has_conditions)];
                parts.extend(list("event_starts", graph.event_starts.iter().map(|&start| id(&graph, start))));
                parts.extend(list("listeners", graph.listeners.iter().map(listener)));
                parts.join(" ")
            }
            id => graph.node(id).map_or(format!("{id}: no node"), |found| node(&graph, found)),
        });
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}

pub fn cases(table: &str) -> impl Iterator<Item = (String, Vec<&str>)> {
    table.split("\n\n").map(|case| {
        let lines = case.lines().filter(|line| !line.starts_with('#'));
        let (expected, body): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("=> "));
        assert!(!expected.is_empty(), "{case}");
        (body.join("\n"), expected.into_iter().map(|line| &line[3..]).collect())
    })
}

/// One line with all that is set on a node.
fn node(graph: &Graph, node: &Node) -> String {
    let ids = |label, nodes: &[NodeIx]| list(label, nodes.iter().map(|&node| id(graph, node)));
    let parameter = |parameter: &Parameter| format!("{}={}", parameter.name, logic(&parameter.value));
    let flows = node.outgoing.iter().map(|&index| {
        let flow = &graph[index];
        let parts = [
            Some(id(graph, flow.target)),
            list("if", flow.condition.iter().map(logic)),
            list("take", flow.listeners.iter().map(logic)),
            (node.default_flow == Some(index)).then(|| "default".to_owned()),
        ];
        words(parts)
    });
    words([
        Some(format!("{}: {} {}", node.id, node.activity_type, kind(graph, &node.kind))),
        ids("in", node.parent.as_slice()),
        list("to", flows),
        ids("boundaries", &node.boundaries),
        ids("event_starts", &node.event_starts),
        ids("undo", node.compensation.as_slice()),
        list("inputs", node.inputs.iter().chain(&node.connector_inputs).map(parameter)),
        list("outputs", node.outputs.iter().map(parameter)),
        list("listeners", node.listeners.iter().map(listener)),
        node.async_before.then(|| "before".to_owned()),
        node.async_after.then(|| "after".to_owned()),
        text("retry", &node.retry_cycle),
    ])
}

fn kind(graph: &Graph, kind: &NodeKind) -> String {
    let interrupts = |interrupting: &bool| interrupting.then(|| "interrupts".to_owned());
    let (head, rest) = match kind {
        NodeKind::Start { trigger: on, initiator, interrupting } => {
            ("Start".to_owned(), vec![on.as_ref().map(trigger), list("by", initiator), interrupts(interrupting)])
        }
        NodeKind::Catch(on) => ("Catch".to_owned(), vec![on.as_ref().map(trigger)]),
        NodeKind::Boundary { trigger: on, interrupting } => (trigger(on), vec![interrupts(interrupting)]),
        NodeKind::UserTask(task) => ("UserTask".to_owned(), vec![list("on", task.listeners.iter().map(listener))]),
        NodeKind::ExternalTask(task) => {
            let properties = list("with", task.properties.iter().map(|(name, value)| format!("{name}={value}")));
            let errors =
                list("errors", task.errors.iter().map(|rule| format!("{} if {}", rule.code, rule.when.source())));
            (format!("Topic({})", task.topic.source()), vec![text("priority", &task.priority), properties, errors])
        }
        NodeKind::Compute { logic: work, result_variable } => (logic(work), vec![list("into", result_variable)]),
        NodeKind::Throw(Throw::Error { code, message }) => (format!("Error({code})"), vec![text("message", message)]),
        NodeKind::Throw(Throw::Signal { name, payload, asynchronous }) => {
            (format!("Signal({}, {asynchronous})", name.source()), vec![list("payload", payload.iter().map(mapping))])
        }
        NodeKind::Throw(Throw::Compensation { activity }) => {
            ("Compensate".to_owned(), vec![list("only", activity.map(|activity| id(graph, activity)))])
        }
        NodeKind::SubProcess { start, kind } => (format!("{kind:?}({})", id(graph, *start)), Vec::new()),
        NodeKind::MultiInstance(body) => (
            format!("{}({})", if body.sequential { "Sequential" } else { "Parallel" }, id(graph, body.activity)),
            vec![
                text("times", &body.cardinality),
                text("over", &body.collection),
                list("as", &body.element_variable),
                list("until", body.completion.iter().map(logic)),
            ],
        ),
        NodeKind::Decision(task) => {
            let rest = vec![text("tenant", &task.decision.tenant), Some(format!("{:?}", task.mapper))];
            (format!("Decision({})", target(&task.decision)), rest)
        }
        NodeKind::Call(call) => {
            let (inputs, outputs) = (call.inputs.iter().map(mapping), call.outputs.iter().map(mapping));
            let rest = vec![text("tenant", &call.process.tenant), list("gives", inputs), list("takes", outputs)];
            (format!("Call({})", target(&call.process)), rest)
        }
        other => (format!("{other:?}"), Vec::new()),
    };
    words([Some(head)].into_iter().chain(rest))
}

fn trigger(trigger: &Trigger) -> String {
    match trigger {
        Trigger::Message(name) => format!("Message({})", name.source()),
        Trigger::Signal(name) => format!("Signal({})", name.source()),
        Trigger::Timer(kind, text) => format!("{kind:?}({})", text.source()),
        Trigger::Error { code, code_variable, message_variable } => {
            let code = Some(format!("Error({})", code.as_deref().unwrap_or("*")));
            words([code, list("code", code_variable), list("message", message_variable)])
        }
        Trigger::Escalation { code, code_variable } => {
            words([Some(format!("Escalation({})", code.as_deref().unwrap_or("*"))), list("code", code_variable)])
        }
        Trigger::Conditional(it) => format!("When({}, {:?}, {:?})", logic(&it.test), it.variable, it.changes),
        other => format!("{other:?}"),
    }
}

fn logic(it: &Logic) -> String {
    match it {
        Logic::Expression(expression) => expression.source().to_owned(),
        Logic::Feel(_) => "Feel".to_owned(),
        Logic::Script(_) => "Script".to_owned(),
        Logic::List(items) => list("List", items.iter().map(logic)).unwrap(),
        Logic::Map(entries) => {
            list("Map", entries.iter().map(|(key, value)| format!("{}={}", key.source(), logic(value)))).unwrap()
        }
        Logic::Null => "Null".to_owned(),
        Logic::Unavailable(text) => format!("Unavailable({})", text.split_once(':').unwrap().0),
    }
}

fn mapping(mapping: &Mapping) -> String {
    let (text, local) = match mapping {
        Mapping::All { local } => ("all".to_owned(), *local),
        Mapping::Variable { source, target, local } => (format!("{source} as {target}"), *local),
        Mapping::Computed { source, target, local } => (format!("{} into {target}", source.source()), *local),
        Mapping::BusinessKey(key) => (format!("key {}", key.source()), false),
    };
    if local { text + " locally" } else { text }
}

fn listener(listener: &Listener) -> String {
    format!("{:?} {}", listener.on, logic(&listener.logic))
}

fn id(graph: &Graph, node: NodeIx) -> String {
    graph[node].id.to_string()
}

fn text(label: &str, expression: &Option<Expression>) -> Option<String> {
    list(label, expression.iter().map(Expression::source))
}

/// `label(a, b)`, or nothing where there are no items.
fn list(label: &str, items: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| format!("{label}({})", items.join(", ")))
}

fn words(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn target(target: &Target) -> String {
    let binding = match &target.binding {
        Binding::Version(version) => format!("Version {}", version.source()),
        Binding::VersionTag(tag) => format!("VersionTag {}", tag.source()),
        other => format!("{other:?}"),
    };
    format!("{}, {binding}", target.key.source())
}
