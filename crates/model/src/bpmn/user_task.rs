//! User tasks, assigned by Camunda's attributes or by BPMN's performers.

use std::iter;

use paraf_expr::Expression;

use super::reader::Reader;
use super::xml::{Element, Text};
use super::{governed, listener};
use crate::{NodeKind, UserTask};

pub(super) fn read(reader: &mut Reader, element: Element) -> NodeKind {
    let documentation = element.documentation();
    let description = element.child("documentation").zip(documentation.as_deref());
    let mut task = UserTask {
        name: reader.expression(element.attribute("name")),
        description: reader.expression(description.map(|(first, text)| first.holding(text))),
        assignee: assignee(reader, element),
        candidate_users: candidates(reader, element.camunda("candidateUsers")),
        candidate_groups: candidates(reader, element.camunda("candidateGroups")),
        due_date: reader.expression(element.camunda("dueDate")),
        follow_up_date: reader.expression(element.camunda("followUpDate")),
        priority: reader.expression(element.camunda("priority")),
        form_key: reader.expression(element.camunda("formKey")),
        listeners: listener::of_task(reader, element),
        timeouts: listener::timeouts(reader, element),
        policy: None,
        governed: governed::read(reader, element),
    };
    for (owner, list) in performers(element, "potentialOwner") {
        for entry in entries(&list) {
            let inside = |kind| entry.strip_prefix(kind)?.strip_suffix(')').map(str::trim);
            let (candidates, id) = match inside("user(") {
                Some(user) => (&mut task.candidate_users, user),
                None => (&mut task.candidate_groups, inside("group(").unwrap_or(entry)),
            };
            candidates.extend(reader.expression(owner.holding(id)));
        }
    }
    if let (Some(_), Some(reference)) = (element.camunda("formKey"), element.camunda("formRef")) {
        reader.error(reference, "a task may have a `formKey` or a `formRef`, not both");
    }
    NodeKind::UserTask(Box::new(task))
}

fn assignee(reader: &mut Reader, task: Element) -> Option<Expression> {
    let performers: Vec<_> = performers(task, "humanPerformer").collect();
    let performers = performers.iter().map(|(performer, text)| performer.holding(text));
    let mut assignees = task.camunda("assignee").into_iter().chain(performers);
    let first = assignees.next();
    for extra in assignees {
        reader.error(extra, "a task may have one assignee: one `camunda:assignee` or one <humanPerformer>");
    }
    reader.expression(first)
}

fn candidates(reader: &mut Reader, list: Option<Text>) -> Vec<Expression> {
    let Some(list) = list else { return Vec::new() };
    entries(list.value).filter_map(|value| reader.expression(Text { value, ..list })).collect()
}

/// Each performer of one kind, with the text of its assignment.
fn performers<'a>(task: Element<'a>, tag: &str) -> impl Iterator<Item = (Element<'a>, String)> {
    task.all(tag).filter_map(|performer| {
        let text = performer.child("resourceAssignmentExpression")?.child("formalExpression")?.content();
        (!text.is_empty()).then_some((performer, text))
    })
}

/// Splits a list at the commas that stand outside its expressions.
fn entries(list: &str) -> impl Iterator<Item = &str> {
    let (mut in_expression, mut quote, mut escaped) = (false, None, false);
    let commas = list.char_indices().filter(move |&(_, character)| {
        match (quote, character) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '"') if in_expression => quote = Some(character),
            (None, '{' | '}') => in_expression = character == '{',
            _ => {}
        }
        character == ',' && !in_expression
    });
    let mut start = 0;
    let ends = commas.map(|(at, _)| at).chain(iter::once(list.len()));
    ends.map(move |end| list[std::mem::replace(&mut start, end + 1)..end].trim()).filter(|entry| !entry.is_empty())
}
