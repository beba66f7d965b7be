//! What all parts of the DMN reader share: the file's names and types, and its diagnostics.

use paraf_expr::Name;
use paraf_expr::feel::{Type, Vocabulary};

use super::element::Element;
use crate::{Diagnostic, DiagnosticKind, Obstacle, Source, xml};

pub(super) struct Reader<'a> {
    source: &'a Source,
    pub diagnostics: Vec<Diagnostic>,
    pub vocabulary: Vocabulary,
    /// Of the expressions that name none.
    pub language: Option<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, root: Element<'a>) -> Self {
        let mut vocabulary = Vocabulary::default();
        let names = ["variable", "itemDefinition", "itemComponent", "formalParameter", "column"];
        for element in root.0.descendants().map(Element) {
            // In Camunda's tables, which have no variable, an output named `a-b` does not hide a subtraction.
            let is_entry =
                element.tag() == "output" && element.owner().is_some_and(|owner| owner.child("variable").is_some());
            let name =
                element.attribute(if is_entry || names.contains(&element.tag()) { "name" } else { "iteratorVariable" });
            name.into_iter().for_each(|name| vocabulary.declare(name));
        }
        Self { source, diagnostics: Vec::new(), vocabulary, language: root.attribute("expressionLanguage") }
    }

    pub fn error(&mut self, at: Element, message: impl Into<String>) {
        self.diagnostics.push(self.source.error(at.0.range().start, owner(at), message));
    }

    pub fn warning(&mut self, at: Element, message: impl Into<String>) {
        self.diagnostics.push(self.source.warning(at.0.range().start, owner(at), message));
    }

    pub fn unrunnable(&mut self, obstacle: Obstacle, at: Element, message: &str) {
        let warning = self.source.warning(at.0.range().start, owner(at), message);
        self.diagnostics.push(Diagnostic { kind: DiagnosticKind::Unrunnable(obstacle), ..warning });
    }

    pub fn required<'e>(&mut self, element: Element<'e>, name: &str) -> &'e str {
        element.attribute(name).unwrap_or_else(|| {
            self.error(element, format!("<{}> needs the attribute `{name}`", element.tag()));
            ""
        })
    }

    pub fn key(&mut self, element: Element) -> Name {
        if element.key().is_empty() {
            self.required(element, "id");
        } else if !xml::is_short(element.key()) {
            self.error(element, format!("`id` is longer than the limit of {} characters", xml::MAX_NAME_CHARS));
        }
        element.key().into()
    }

    pub fn history_days(&mut self, element: Element) -> Option<u32> {
        xml::history_days(element.camunda("historyTimeToLive")?).map_err(|fault| self.error(element, fault)).ok()
    }

    /// As in Camunda, a type that is not known lets every value through.
    pub fn kind(&self, element: Element) -> Type {
        let known = |name| self.vocabulary.types.get(name).cloned().or_else(|| Type::built_in(name));
        element.type_name().and_then(known).unwrap_or_default()
    }

    /// None where it has no variable.
    pub fn variable_type(&self, element: Element) -> Option<Type> {
        element.child("variable").map(|variable| self.kind(variable))
    }
}

fn owner(element: Element<'_>) -> Option<&str> {
    element.owner().map(Element::key).filter(|key| !key.is_empty() && xml::is_short(key))
}
