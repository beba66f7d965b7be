//! What all parts of the BPMN reader share: the file's declarations, its diagnostics, and the kinds of value.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use paraf_expr::{Expression, Name};

use super::bean::Beans;
use super::xml::{Element, Place, Text};
use crate::xml::{MAX_NAME_CHARS, is_short};
use crate::{Diagnostic, DiagnosticKind, Obstacle, Severity, Source};

pub(super) struct Reader<'a> {
    source: &'a Source,
    pub diagnostics: Vec<Diagnostic>,
    pub ids: HashSet<&'a str>,
    /// The name of each declared message and signal that has one, by tag and id.
    pub names: HashMap<(&'a str, &'a str), Option<Name>>,
    pub errors: HashMap<&'a str, DeclaredError>,
    /// The code of each declared escalation that has one, by id.
    pub escalations: HashMap<&'a str, Option<Name>>,
    /// The names of the messages that start a process of this file.
    pub start_messages: HashSet<Name>,
    pub beans: Beans<'a>,
}

#[derive(Clone)]
pub(super) struct DeclaredError {
    pub code: Option<Name>,
    pub message: Option<Expression>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            diagnostics: Vec::new(),
            ids: HashSet::new(),
            names: HashMap::new(),
            errors: HashMap::new(),
            escalations: HashMap::new(),
            start_messages: HashSet::new(),
            beans: Beans::default(),
        }
    }

    pub fn report<'p>(&mut self, severity: Severity, at: impl Into<Place<'p>>, message: impl Into<String>) {
        let Place { element, offset } = at.into();
        self.diagnostics.push(Diagnostic { severity, ..self.source.error(offset, Self::owner(element), message) });
    }

    /// The id by which messages name an element.
    pub fn owner(element: Element<'_>) -> Option<&str> {
        element.owner_id().filter(|id| is_short(id))
    }

    pub fn error<'p>(&mut self, at: impl Into<Place<'p>>, message: impl Into<String>) {
        self.report(Severity::Error, at, message);
    }

    pub fn warning<'p>(&mut self, at: impl Into<Place<'p>>, message: impl Into<String>) {
        self.report(Severity::Warning, at, message);
    }

    pub fn warning_of<'p>(&mut self, kind: DiagnosticKind, at: impl Into<Place<'p>>, message: impl Into<String>) {
        let Place { element, offset } = at.into();
        self.diagnostics.push(Diagnostic { kind, ..self.source.warning(offset, Self::owner(element), message) });
    }

    /// Refuses something valid that Paraf cannot run.
    pub fn not_yet<'p>(&mut self, at: impl Into<Place<'p>>, what: impl Display) {
        self.error(at, format!("Paraf does not run {what} yet"));
    }

    pub fn required<'e>(&mut self, element: Element<'e>, name: &str) -> Option<Text<'e>> {
        let text = element.attribute(name);
        if text.is_none() {
            self.error(element, format!("<{}> needs the attribute `{name}`", element.tag()));
        }
        text
    }

    /// Lets through a text that is short enough to be stored as a name.
    pub fn short<'t>(&mut self, text: Text<'t>) -> Option<Text<'t>> {
        if !is_short(text.value) {
            self.error(text, format!("`{}` is longer than the limit of {MAX_NAME_CHARS} characters", text.label));
            return None;
        }
        Some(text)
    }

    pub fn flag(&mut self, text: Option<Text>) -> Option<bool> {
        let text = text?;
        let is = |word| text.value.trim().eq_ignore_ascii_case(word);
        if !is("true") && !is("false") {
            self.warning(text, format!("`{}` should be `true` or `false`, and is read as `false`", text.label));
        }
        Some(is("true"))
    }

    pub fn expression<'t>(&mut self, text: impl Into<Option<Text<'t>>>) -> Option<Expression> {
        let text = text.into()?;
        let expression = self.parse(text)?;
        if let Some(call) = self.beans.first_call(text.value) {
            let kind = DiagnosticKind::Unrunnable(Obstacle::BeanCall);
            self.warning_of(kind, text, format!("`{}` {}", text.label, call.fault()));
        }
        super::java_api::check_expression(self, text, &expression);
        Some(expression)
    }

    /// An expression whose calls to beans are the caller's concern.
    pub fn parse(&mut self, text: Text) -> Option<Expression> {
        Expression::parse(text.value)
            .map_err(|error| {
                let character = error.character(text.value);
                let (label, cause) = (text.label, error.message);
                self.error(text, format!("the expression in `{label}` is broken at character {character}: {cause}"));
            })
            .ok()
    }

    /// A job's or an external task's priority: a whole number or an expression.
    pub fn priority(&mut self, text: Option<Text>) -> Option<Expression> {
        let text = text.map(|text| Text { value: text.value.trim(), ..text })?;
        let priority = self.expression(text)?;
        if priority.literal().is_some_and(|literal| literal.parse::<i64>().is_err()) {
            self.error(text, format!("`{}` must be a whole number or an expression", text.label));
        }
        Some(priority)
    }
}
