//! `<paraf:approval>`, which puts a user task under an approval definition.

use std::collections::BTreeSet;

use paraf_expr::Name;

use super::reader::Reader;
use super::xml::{Element, PARAF, Text};
use crate::{Governed, Graph, NodeKind};

const ATTRIBUTES: [&str; 8] = [
    "definition",
    "documentId",
    "document",
    "variables",
    "createdBy",
    "outcomeVariable",
    "requestVariable",
    "unlessApproved",
];
/// What the definition's steps say instead.
const OF_PLAIN_TASKS: [&str; 6] =
    ["assignee", "candidateUsers", "candidateGroups", "dueDate", "followUpDate", "priority"];

pub(super) fn read(reader: &mut Reader, task: Element) -> Option<Box<Governed>> {
    let element = task.any_extensions().find(|element| is_approval(*element))?;
    for extra in task.any_extensions().filter(|other| is_approval(*other)).skip(1) {
        reader.error(extra, "a task may have one <approval>");
    }
    for unknown in element.attribute_names().filter(|name| !ATTRIBUTES.contains(name)) {
        reader.error(element, format!("<approval> has no attribute `{unknown}`; it has {}", ATTRIBUTES.join(", ")));
    }
    refuse_plain_parts(reader, task);

    let mut name = |attribute| Some(Name::from(reader.short(element.attribute(attribute)?)?.value.trim()));
    let document = name("document");
    let outcome_variable = name("outcomeVariable").unwrap_or_else(|| Governed::USUAL_VARIABLES[0].into());
    let request_variable = name("requestVariable").unwrap_or_else(|| Governed::USUAL_VARIABLES[1].into());
    let listed = element.attribute("variables").into_iter().flat_map(|list| list.value.split(','));
    let fields: Vec<Name> = listed.map(str::trim).filter(|name| !name.is_empty()).map(Name::from).collect();
    let inputs: BTreeSet<_> = document.iter().chain(&fields).collect();
    if inputs.is_empty() {
        reader.error(element, "<approval> needs `variables` or `document`, which name what is to be approved");
    }
    if let Some(odd) = inputs.iter().find(|name| name.contains(['{', ' ', '\n', '\t'])) {
        reader.error(element, format!("'{odd}' is not a variable's name; list plain names with commas between them"));
    }
    if outcome_variable == request_variable || inputs.contains(&outcome_variable) || inputs.contains(&request_variable)
    {
        reader.error(element, "the outcome and the request's id each need a variable that is no part of the document");
    }
    let always_continues = match element.attribute("unlessApproved") {
        None | Some(Text { value: "throw", .. }) => false,
        Some(Text { value: "continue", .. }) => true,
        Some(other) => {
            reader.error(other, "`unlessApproved` must be `throw` or `continue`");
            false
        }
    };
    let definition = reader.required(element, "definition").and_then(|code| reader.short(code));
    if let Some(computed) = definition.filter(|code| code.value.contains('{')) {
        reader.error(computed, "`definition` is a plain code, so that no variable can pick a laxer policy");
    }
    let document_id = reader.required(element, "documentId");
    let (document_id, created_by) = (reader.expression(document_id), reader.expression(element.attribute("createdBy")));
    Some(Box::new(Governed {
        definition: definition?.value.trim().into(),
        document_id: document_id?,
        document,
        fields,
        created_by,
        outcome_variable,
        request_variable,
        always_continues,
    }))
}

/// An approval that is misspelt or misplaced would leave a task that anybody can complete.
pub(super) fn check_strays(reader: &mut Reader, process: Element) {
    for element in process.any_descendants() {
        let holder = element.parent().filter(|parent| parent.tag() == "extensionElements").and_then(Element::parent);
        let on_user_task = holder.is_some_and(|holder| holder.tag() == "userTask");
        if element.is_paraf() && !(on_user_task && is_approval(element)) {
            reader.error(element, "Paraf's only extension is <approval>, in the <extensionElements> of a <userTask>");
        } else if !element.is_paraf() && element.tag() == "approval" && element.attribute("documentId").is_some() {
            reader.error(element, format!("<approval> must be in the namespace {PARAF}"));
        }
    }
}

pub(super) fn document_variables(graph: &Graph) -> BTreeSet<Name> {
    graph.nodes.iter().filter_map(|node| node.governed()).flat_map(Governed::variables).cloned().collect()
}

pub(super) fn may_reach_approvals(graph: &Graph) -> bool {
    graph.nodes.iter().any(|node| node.governed().is_some() || matches!(node.kind, NodeKind::Call(_)))
}

fn is_approval(element: Element) -> bool {
    element.is_paraf() && element.tag() == "approval"
}

fn refuse_plain_parts(reader: &mut Reader, task: Element) {
    for attribute in OF_PLAIN_TASKS.into_iter().filter_map(|name| task.camunda(name)) {
        let label = attribute.label;
        reader.error(attribute, format!("remove `{label}`: the approval definition says who decides, and by when"));
    }
    for part in task.all("humanPerformer").chain(task.all("potentialOwner")).chain(task.extensions("taskListener")) {
        reader.error(part, format!("remove <{}>: the tasks of an approval belong to its request", part.tag()));
    }
}
