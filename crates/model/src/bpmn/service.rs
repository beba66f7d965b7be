//! Work that a program does: service, send, business rule and script tasks, and message events that throw.

use paraf_expr::Name;

use super::logic::{Language, ScriptText};
use super::reader::Reader;
use super::xml::{Element, Text};
use super::{stand_in, trigger};
use crate::{ErrorRule, ExternalTask, Logic, NodeKind};

pub(super) fn task(reader: &mut Reader, task: Element) -> Option<NodeKind> {
    if let Some(key) = task.camunda("decisionRef").filter(|_| task.tag() == "businessRuleTask") {
        return super::decision::read(reader, task, key);
    }
    let kind = implementation(reader, task, task)?;
    if matches!(kind, NodeKind::PassThrough) {
        let choices = "camunda:type=\"external\" with a `camunda:topic`, or a `camunda:expression`";
        reader.error(task, format!("<{}> needs an implementation: {choices}", task.tag()));
    }
    Some(kind)
}

pub(super) fn script_task(reader: &mut Reader, task: Element) -> Option<NodeKind> {
    let (child, resource) = (task.child("script"), task.camunda("resource"));
    if child.is_none() && resource.is_none() {
        reader.error(task, "a script task needs a <script> or a `camunda:resource`");
        return None;
    }
    let language = task.attribute("scriptFormat").map_or("juel", |format| format.value);
    let content = child.map(Element::content).unwrap_or_default();
    let script = ScriptText { language, source: child.unwrap_or(task).holding(&content), resource };
    match script.runs_as() {
        Some(Language::Juel) => expression_task(reader, task, task, script.source),
        Some(Language::JavaScript | Language::Feel) => Some(compute(script.compile(reader)?, task)),
        None => stand_in::script(reader, task, &script),
    }
}

/// Reads `settings`, which is the node or its message definition, in Camunda's order of precedence. Without an
/// implementation, the node passes through.
pub(super) fn implementation(reader: &mut Reader, node: Element, settings: Element) -> Option<NodeKind> {
    if let Some(connector) = settings.extension("connector") {
        return stand_in::connector(reader, node, connector);
    }
    if let Some(kind) = settings.camunda("type") {
        return match kind.value.trim().to_ascii_lowercase().as_str() {
            "external" => external(reader, node, settings),
            name @ ("mail" | "shell") => stand_in::built_in(reader, node, Text { value: name, ..kind }),
            _ => {
                reader.error(kind, format!("`{}` is not a type of task; expected `external`", kind.value));
                None
            }
        };
    }
    if let Some(java) = settings.camunda("class").or_else(|| settings.camunda("delegateExpression")) {
        if let Some(variable) = result_variable(settings) {
            reader.error(variable, format!("a task with `camunda:{}` may not have a result variable", java.label));
        }
        return stand_in::delegate(reader, node, java);
    }
    match settings.camunda("expression") {
        Some(expression) => expression_task(reader, node, settings, expression),
        None => Some(NodeKind::PassThrough),
    }
}

pub(super) fn result_variable(settings: Element<'_>) -> Option<Text<'_>> {
    settings.camunda("resultVariable").or_else(|| settings.camunda("resultVariableName"))
}

pub(super) fn properties(node: Element) -> Vec<(Name, Name)> {
    let property = |property: Element| {
        Some((property.attribute("name")?.name(), property.verbatim("value").unwrap_or_default().into()))
    };
    node.extension("properties").into_iter().flat_map(Element::camunda_children).filter_map(property).collect()
}

fn expression_task(reader: &mut Reader, node: Element, settings: Element, text: Text) -> Option<NodeKind> {
    match reader.beans.leading_call(text.value) {
        Some(call) => stand_in::bean(reader, node, settings, text, &call),
        None => Some(compute(Logic::Expression(reader.expression(text)?), settings)),
    }
}

fn compute(logic: Logic, settings: Element) -> NodeKind {
    NodeKind::Compute { logic, result_variable: result_variable(settings).map(Text::name) }
}

fn external(reader: &mut Reader, node: Element, settings: Element) -> Option<NodeKind> {
    let priority = reader.priority(settings.camunda("taskPriority"));
    let errors = settings.extensions("errorEventDefinition").filter_map(|rule| error_rule(reader, rule)).collect();
    let Some(topic) = settings.camunda("topic") else {
        reader.error(settings, "an external task needs a `camunda:topic`");
        return None;
    };
    let topic = reader.short(topic)?;
    let topic = reader.expression(topic)?;
    let task = ExternalTask { topic, priority, properties: properties(node), errors, stand_in: None };
    Some(NodeKind::ExternalTask(Box::new(task)))
}

fn error_rule(reader: &mut Reader, rule: Element) -> Option<ErrorRule> {
    let Some(reference) = rule.attribute("errorRef") else {
        reader.warning(rule, "this error definition has no effect, because it has no `errorRef`");
        return None;
    };
    let Some(when) = rule.attribute("expression") else {
        reader.warning(rule, "this error definition has no effect, because it has no `expression`");
        return None;
    };
    let (code, _) = trigger::thrown_error(reader, reference)?;
    Some(ErrorRule { when: reader.expression(when)?, code })
}
