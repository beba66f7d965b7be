//! External tasks that stand in for code that Paraf cannot run, so that models which call Java deploy unchanged.

use std::collections::HashSet;

use paraf_expr::{Expression, Name};

use super::bean::BeanCall;
use super::logic::ScriptText;
use super::reader::Reader;
use super::xml::{Element, Text};
use super::{parameter, service};
use crate::{DiagnosticKind, ExternalTask, Foreign, Logic, NodeKind, Parameter, StandIn};

/// `java` is a `camunda:class` or a `camunda:delegateExpression`.
pub(super) fn delegate(reader: &mut Reader, node: Element, java: Text) -> Option<NodeKind> {
    let name = java.value.trim();
    let inside = name.strip_prefix(['$', '#']).and_then(|rest| rest.strip_prefix('{')?.strip_suffix('}'));
    let topic = Text { value: inside.map_or(name, str::trim), ..java };
    let code = if java.label == "class" { Foreign::Class } else { Foreign::DelegateExpression };
    with_fields(reader, node, topic, code(name.into()))
}

/// `kind` is the `camunda:type` of a mail or shell task.
pub(super) fn built_in(reader: &mut Reader, node: Element, kind: Text) -> Option<NodeKind> {
    with_fields(reader, node, kind, Foreign::BuiltIn(kind.value.into()))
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
    Some(with_result(task, settings))
}

pub(super) fn script(reader: &mut Reader, node: Element, script: &ScriptText) -> Option<NodeKind> {
    let topic = format!("script:{}", script.language.trim().to_lowercase());
    let text = match script.resource {
        Some(resource) => ("resource".into(), resource.name()),
        None => ("script".into(), script.source.name()),
    };
    let topic = Text { value: &topic, label: "scriptFormat", place: node.into() };
    let task = task(reader, node, topic, script.foreignness(), [text].into_iter().chain(result_variable(node)))?;
    Some(with_result(task, node))
}

pub(super) fn connector(reader: &mut Reader, node: Element, connector: Element) -> Option<NodeKind> {
    let id = connector.camunda_child("connectorId").map(Element::content).unwrap_or_default();
    match id.as_str() {
        "" => reader.error(connector, "a connector needs a <camunda:connectorId>"),
        "http-connector" => return Some(http_connector(reader, connector)),
        id => return task(reader, node, connector.holding(id), Foreign::Connector(id.into()), []).map(external),
    }
    None
}

fn http_connector(reader: &mut Reader, element: Element) -> NodeKind {
    let connector = parameter::of_connector(reader, element);
    let effect = "the `http-connector` runs as a job, and only against the hosts that `connector-hosts` allows. \
                  It is now a wait state: a caller gets its reply before the request is made";
    reader.warning_of(DiagnosticKind::HttpConnector, element, effect);
    NodeKind::HttpConnector(Box::new(connector))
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
    let stand_in = Some(StandIn::default());
    Some(ExternalTask { topic: Expression::text(name), priority: None, properties, errors: Vec::new(), stand_in })
}

/// The fields are those of the element that names the topic.
fn with_fields(reader: &mut Reader, node: Element, topic: Text, code: Foreign) -> Option<NodeKind> {
    let fields: Vec<_> = topic.place.element.extensions("field").filter_map(Field::read).collect();
    let task = task(reader, node, topic, code, fields.iter().map(|field| (field.name.clone(), field.text.clone())))?;
    let computed_fields = fields.into_iter().filter_map(Field::computed).collect();
    Some(external(ExternalTask { stand_in: Some(StandIn { computed_fields, result_variable: None }), ..task }))
}

fn with_result(task: ExternalTask, settings: Element) -> NodeKind {
    let result_variable = service::result_variable(settings).map(Text::name);
    external(ExternalTask { stand_in: Some(StandIn { result_variable, ..StandIn::default() }), ..task })
}

fn external(task: ExternalTask) -> NodeKind {
    NodeKind::ExternalTask(Box::new(task))
}

fn result_variable(settings: Element) -> Option<(Name, Name)> {
    service::result_variable(settings).map(|variable| ("resultVariable".into(), variable.name()))
}

/// A `camunda:field`.
struct Field {
    name: Name,
    text: Name,
    is_expression: bool,
}

impl Field {
    fn read(field: Element) -> Option<Self> {
        let attribute = field.attribute("stringValue").or(field.attribute("expression"));
        let child = || field.camunda_children().next().map(|child| (child.tag(), child.content().into()));
        let (form, text) = attribute.map(|text| (text.label, text.name())).or_else(child).unwrap_or_default();
        Some(Self { name: field.attribute("name")?.name(), text, is_expression: form == "expression" })
    }

    /// A worker may make sense of an expression that Paraf cannot read, so that fails only a delegate which asks for it.
    fn computed(self) -> Option<Parameter> {
        let broken = |cause| Logic::Unavailable(format!("the field `{}` is broken: {cause}", self.name));
        let parsed = self.is_expression.then(|| Expression::parse(&self.text))?;
        Some(Parameter { value: parsed.map_or_else(|error| broken(error.message), Logic::Expression), name: self.name })
    }
}
