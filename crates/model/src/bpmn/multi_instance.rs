//! Activities that repeat, and the body that is put around each.

use std::mem;

use paraf_expr::Expression;
use smol_str::format_smolstr;

use super::draft::Draft;
use super::reader::Reader;
use super::xml::{Element, Text};
use super::{bean, logic, node};
use crate::{MultiInstance, Node, NodeIx, NodeKind};

/// Adds a body if the activity repeats. The activity must be the next node to be added.
pub(super) fn wrap<'a>(reader: &mut Reader, draft: &mut Draft<'a>, activity: &mut Node, element: Element<'a>) {
    let Some(settings) = element.child("multiInstanceLoopCharacteristics") else { return };
    if !element.is_activity() || element.is_event_subprocess() {
        return reader
            .error(settings, "only a task, a call activity, a transaction or an embedded subprocess can repeat");
    }
    let repetition = read(reader, settings, NodeIx(draft.graph.nodes.len() + 1));
    let mut body = Node {
        id: format_smolstr!("{}#multiInstanceBody", activity.id),
        activity_type: "multiInstanceBody",
        kind: NodeKind::MultiInstance(Box::new(repetition)),
        parent: activity.parent,
        ..node::continuations(reader, settings)
    };
    // What the activity's element says holds for the whole, and what the loop's says for each instance.
    mem::swap(&mut body.async_before, &mut activity.async_before);
    mem::swap(&mut body.async_after, &mut activity.async_after);
    mem::swap(&mut body.retry_cycle, &mut activity.retry_cycle);
    // Java that failed in any instance was retried by the body's cycle, so the task that stands in for it keeps that.
    let calls_out = matches!(activity.kind, NodeKind::ExternalTask(_) | NodeKind::HttpConnector(_));
    if calls_out && activity.retry_cycle.is_none() {
        activity.retry_cycle.clone_from(&body.retry_cycle);
    }
    activity.may_overlap |= body.may_overlap;
    activity.parent = Some(draft.add(body, element));
}

fn read(reader: &mut Reader, settings: Element, activity: NodeIx) -> MultiInstance {
    let text_of = |tag| settings.child(tag).map(|child| (child, child.content())).filter(|(_, text)| !text.is_empty());
    let (cardinality, input) = (text_of("loopCardinality"), text_of("loopDataInputRef"));
    let input = input.as_ref().map(|(child, text)| child.holding(text));
    let collections = [input, settings.camunda("collection")].into_iter().flatten();
    let source = collections.min_by_key(|text| !is_expression(text));
    let item = settings.child("inputDataItem").and_then(|item| item.attribute("name"));
    let element_variable = item.or(settings.camunda("elementVariable"));

    if cardinality.is_none() && source.is_none() {
        reader.error(settings, "an activity that repeats needs a <loopCardinality> or a `camunda:collection`");
    } else if let (Some(variable), None) = (element_variable, source) {
        reader.error(variable, "an element variable needs a `camunda:collection` to take its values from");
    }
    MultiInstance {
        activity,
        sequential: reader.flag(settings.attribute("isSequential")) == Some(true),
        cardinality: cardinality.and_then(|(child, text)| reader.expression(child.holding(&text))),
        collection: source.and_then(|source| collection(reader, source)),
        element_variable: element_variable.map(Text::name),
        completion: text_of("completionCondition").and_then(|(child, text)| logic::test(reader, child.holding(&text))),
    }
}

fn collection(reader: &mut Reader, source: Text) -> Option<Expression> {
    if is_expression(&source) {
        return reader.expression(source);
    }
    let name = source.value.trim();
    let read = if bean::is_variable_word(name) {
        format!("${{{name}}}")
    } else {
        format!("${{execution.getVariable('{}')}}", name.replace('\\', "\\\\").replace('\'', "\\'"))
    };
    reader.parse(Text { value: &read, ..source })
}

fn is_expression(text: &Text) -> bool {
    text.value.contains('{')
}
