//! Work that a program does: service, send and business rule tasks, and message events that throw.

use paraf_expr::Name;

use super::reader::Reader;
use super::xml::Element;
use crate::{ExternalTask, NodeKind};

pub(super) fn task(reader: &mut Reader, task: Element) -> Option<NodeKind> {
    if let Some(decision) = task.camunda("decisionRef") {
        reader.not_yet(decision, "DMN decisions (`camunda:decisionRef`)");
        return None;
    }
    let kind = implementation(reader, task, task)?;
    // A connector has already been refused as such.
    if matches!(kind, NodeKind::PassThrough) && task.extension("connector").is_none() {
        let choices = "camunda:type=\"external\" with a `camunda:topic`, or a `camunda:expression`";
        reader.error(task, format!("<{}> needs an implementation: {choices}", task.tag()));
    }
    Some(kind)
}

pub(super) fn message_event(reader: &mut Reader, event: Element, definition: Element) -> Option<NodeKind> {
    implementation(reader, event, definition)
}

/// Reads the attributes of `settings` in Camunda's order of precedence. Without any, the node passes through.
fn implementation(reader: &mut Reader, node: Element, settings: Element) -> Option<NodeKind> {
    if let Some(kind) = settings.camunda("type") {
        match kind.value.trim().to_ascii_lowercase().as_str() {
            "external" => return external(reader, node, settings),
            name @ ("mail" | "shell") => reader.not_yet(kind, format_args!("{name} tasks")),
            _ => reader.error(kind, format!("`{}` is not a type of task; expected `external`", kind.value)),
        }
        return None;
    }
    if let Some(java) = settings.camunda("class").or_else(|| settings.camunda("delegateExpression")) {
        reader.not_yet(java, format_args!("Java delegates (`camunda:{}`)", java.label));
        return None;
    }
    let Some(expression) = settings.camunda("expression") else { return Some(NodeKind::PassThrough) };
    let result_variable = settings.camunda("resultVariable").or_else(|| settings.camunda("resultVariableName"));
    Some(NodeKind::ExpressionTask {
        expression: reader.expression(expression)?,
        result_variable: result_variable.map(|variable| variable.value.into()),
    })
}

fn external(reader: &mut Reader, node: Element, settings: Element) -> Option<NodeKind> {
    let priority = reader.priority(settings.camunda("taskPriority"));
    let Some(topic) = settings.camunda("topic") else {
        reader.error(settings, "an external task needs a `camunda:topic`");
        return None;
    };
    let topic = reader.short(topic)?;
    let task = ExternalTask { topic: reader.expression(topic)?, priority, properties: properties(node) };
    Some(NodeKind::ExternalTask(Box::new(task)))
}

fn properties(node: Element) -> Vec<(Name, Name)> {
    let property = |property: Element| {
        let value = property.attribute("value").map_or("", |value| value.value);
        Some((property.attribute("name")?.value.into(), value.into()))
    };
    node.extension("properties").into_iter().flat_map(Element::camunda_children).filter_map(property).collect()
}
