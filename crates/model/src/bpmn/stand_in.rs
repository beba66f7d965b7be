//! External tasks that stand in for code that Paraf cannot run, so that models which call Java deploy unchanged.

use std::collections::HashSet;

use paraf_expr::{Expression, Name};

use super::bean::BeanCall;
use super::logic::ScriptText;
use super::reader::Reader;
use super::service;
use super::xml::{Element, Text};
use crate::{DiagnosticKind, ExternalTask, Foreign, NodeKind};

/// `java` is a `camunda:class` or a `camunda:delegateExpression`.
pub(super) fn delegate(reader: &mut Reader, node: Element, java: Text) -> Option<NodeKind> {
    let name = java.value.trim();
    let inside = name.strip_prefix(['$', '#']).and_then(|rest| rest.strip_prefix('{')?.strip_suffix('}'));
    let topic = Text { value: inside.map_or(name, str::trim), ..java };
    let code = if java.label == "class" { Foreign::Class } else { Foreign::DelegateExpression };
    task(reader, node, topic, code(name.into()), fields(java.place.element)).map(external)
}

/// `kind` is the `camunda:type` of a mail or shell task.
pub(super) fn built_in(reader: &mut Reader, node: Element, kind: Text) -> Option<NodeKind> {
    task(reader, node, kind, Foreign::BuiltIn(kind.value.into()), fields(kind.place.element)).map(external)
}

pub(super) fn bean(
    reader: &mut Reader,
    node: Element,
    settings: Element,
    expression: Text,
    call: &BeanCall,
) -> Option<NodeKind> {
    reader.parse(expression)?;
    let BeanCall { bean, method, .. } = call;
    let topic = format!("{bean}.{method}");
    let details = [("expression".into(), expression.name())].into_iter().chain(result_variable(settings));
    let code = Foreign::Bean((*bean).into());
    let mut task = task(reader, node, Text { value: &topic, ..expression }, code, details)?;
    if !call.passes_engine_object {
        // As in Camunda, a variable hides a bean of its name. No value has this method, so the call then fails.
        let guarded = format!("${{execution.hasVariable('{bean}') ? {topic}() : '{topic}'}}");
        task.topic = reader.parse(Text { value: &guarded, ..expression })?;
    }
    Some(external(task))
}

pub(super) fn script(reader: &mut Reader, node: Element, script: &ScriptText) -> Option<NodeKind> {
    let topic = format!("script:{}", script.language.trim().to_lowercase());
    let text = match script.resource {
        Some(resource) => ("resource".into(), resource.name()),
        None => ("script".into(), script.source.name()),
    };
    let topic = Text { value: &topic, label: "scriptFormat", place: node.into() };
    task(reader, node, topic, script.foreignness(), [text].into_iter().chain(result_variable(node))).map(external)
}

pub(super) fn connector(reader: &mut Reader, node: Element, connector: Element) -> Option<NodeKind> {
    let id = connector.camunda_child("connectorId").map(Element::content).unwrap_or_default();
    match id.as_str() {
        "" => reader.error(connector, "a connector needs a <camunda:connectorId>"),
        "http-connector" => reader.not_yet(connector, "the `http-connector`"),
        id => return task(reader, node, connector.holding(id), Foreign::Connector(id.into()), []).map(external),
    }
    None
}

/// The connector of a task or of a message event.
pub(super) fn connector_of(node: Element<'_>) -> Option<Element<'_>> {
    node.child("messageEventDefinition").unwrap_or(node).extension("connector")
}

/// `details` win over the node's own properties of the same name.
fn task(
    reader: &mut Reader,
    node: Element,
    topic: Text,
    code: Foreign,
    details: impl IntoIterator<Item = (Name, Name)>,
) -> Option<ExternalTask> {
    let name = reader.short(topic)?.value;
    let effect = "It is now a wait state: a caller gets its reply before a worker has done the work";
    let message = format!("Paraf cannot run {code}, so this is an external task on the topic `{name}`. {effect}");
    reader.warning_of(DiagnosticKind::StandIn { topic: name.into(), replaces: Box::new(code) }, topic, message);
    let mut properties: Vec<_> = details.into_iter().chain(service::properties(node)).collect();
    let mut names = HashSet::new();
    properties.retain(|(name, _)| names.insert(name.clone()));
    Some(ExternalTask { topic: Expression::text(name), priority: None, properties, errors: Vec::new() })
}

fn external(task: ExternalTask) -> NodeKind {
    NodeKind::ExternalTask(Box::new(task))
}

fn result_variable(settings: Element) -> Option<(Name, Name)> {
    service::result_variable(settings).map(|variable| ("resultVariable".into(), variable.name()))
}

/// Each `camunda:field` with its text. An expression is passed on as it is written.
fn fields(settings: Element) -> Vec<(Name, Name)> {
    let field = |field: Element| {
        let attribute = field.attribute("stringValue").or(field.attribute("expression")).map(Text::name);
        let value = attribute.or_else(|| Some(field.camunda_children().next()?.content().into()));
        Some((field.attribute("name")?.name(), value.unwrap_or_default()))
    };
    settings.extensions("field").filter_map(field).collect()
}
