//! The top of a file: its ids, its declarations, and which of its processes run.

use std::collections::HashSet;

use paraf_expr::Name;

use super::bean::Beans;
use super::process;
use super::reader::{DeclaredError, Reader};
use super::xml::{BPMN, Element, Text};
use crate::Graph;

pub(super) fn read<'a>(reader: &mut Reader<'a>, root: Element<'a>) -> Vec<Graph> {
    if !root.is_bpmn() || root.tag() != "definitions" {
        reader.error(root, format!("this is not a BPMN 2.0 file: expected <definitions xmlns=\"{BPMN}\">"));
        return Vec::new();
    }
    collect_ids(reader, root);
    check_signals(reader, root);
    reader.beans = Beans::of(root);
    root.children().for_each(|child| declare(reader, child));

    let category = root.attribute("targetNamespace").map(|namespace| namespace.value);
    let mut graphs = Vec::new();
    for element in root.all("process") {
        if reader.flag(element.attribute("isExecutable")) == Some(true) {
            graphs.push(Graph { category: category.map(str::to_owned), ..process::read(reader, element) });
        }
    }
    if graphs.is_empty() {
        let message = "no process in this file has isExecutable=\"true\", so nothing in it will run";
        reader.warning(root.child("process").unwrap_or(root), message);
    }
    graphs
}

fn collect_ids<'a>(reader: &mut Reader<'a>, root: Element<'a>) {
    for element in root.descendants() {
        let Some(text) = element.attribute("id").and_then(|id| reader.short(id)) else { continue };
        let id = text.value.trim();
        if !reader.ids.insert(id) {
            reader.error(text, format!("the id `{id}` is already used in this file"));
        } else if !is_xml_name(id) {
            let rule = "begin with a letter or `_`, and go on with letters, digits, `_`, `-` or `.`";
            reader.error(text, format!("`{id}` cannot be an id, which must {rule}"));
        }
    }
}

fn declare<'a>(reader: &mut Reader<'a>, element: Element<'a>) {
    let tag = element.tag();
    if matches!(tag, "signal" | "error" | "escalation") {
        reader.required(element, "id");
    }
    let Some(id) = element.id() else { return };
    match tag {
        "message" | "signal" => {
            reader.names.insert((tag, id), element.attribute("name").map(Text::name));
        }
        "error" => {
            let code = code(reader, element, "errorCode");
            let message = reader.expression(element.camunda("errorMessage"));
            reader.errors.insert(id, DeclaredError { code, message });
        }
        "escalation" => {
            let code = code(reader, element, "escalationCode");
            reader.escalations.insert(id, code);
        }
        _ => {}
    }
}

/// An empty code is still a code: unlike a missing one, it does not catch everything.
fn code(reader: &mut Reader, element: Element, name: &str) -> Option<Name> {
    if let Some(code) = element.attribute(name) {
        reader.short(code);
    }
    element.verbatim(name).map(Name::from)
}

fn is_xml_name(id: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_' || !(c.is_ascii() || c.is_whitespace());
    id.starts_with(is_letter) && id.chars().all(|c| is_letter(c) || matches!(c, '0'..='9' | '-' | '.'))
}

/// Camunda checks signals even where no event uses them.
fn check_signals(reader: &mut Reader, root: Element) {
    let mut names = HashSet::new();
    for signal in root.all("signal") {
        if let Some(name) = reader.required(signal, "name")
            && !names.insert(name.value)
        {
            reader.error(name, format!("another signal is already named `{}`", name.value));
        }
    }
}
