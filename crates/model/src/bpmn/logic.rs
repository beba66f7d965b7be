//! Conditions and scripts. What Paraf cannot compute is warned of, and fails with the same words when it is reached.

use std::fmt::Display;

use paraf_expr::Script;
use paraf_expr::feel::{EXTERNAL_FUNCTION, Term, Vocabulary};

use super::reader::Reader;
use super::xml::{Element, Place, Text};
use crate::{DiagnosticKind, Foreign, Logic, Obstacle};

/// A script as a task, a condition or a `camunda:script` gives it.
pub(super) struct ScriptText<'a> {
    pub language: &'a str,
    pub source: Text<'a>,
    pub resource: Option<Text<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Juel,
    JavaScript,
    Feel,
}

impl ScriptText<'_> {
    /// `None` if Paraf lacks the language or the text.
    pub fn runs_as(&self) -> Option<Language> {
        match self.language.trim().to_ascii_lowercase().as_str() {
            _ if self.resource.is_some() => None,
            "juel" => Some(Language::Juel),
            "javascript" | "js" | "ecmascript" => Some(Language::JavaScript),
            "feel" => Some(Language::Feel),
            _ => None,
        }
    }

    pub fn foreignness(&self) -> Foreign {
        match self.resource {
            Some(resource) => Foreign::ScriptResource(resource.value.into()),
            None => Foreign::Script(self.language.into()),
        }
    }

    pub fn compile(&self, reader: &mut Reader) -> Option<Logic> {
        let source = self.source;
        if self.runs_as() == Some(Language::JavaScript) {
            super::java_api::check_script(reader, source);
        }
        let compiled = match self.runs_as() {
            Some(Language::Juel) => return expression(reader, source),
            Some(Language::JavaScript) => Script::compile(source.value).map(Logic::Script),
            Some(Language::Feel) => {
                Term::parse(source.value, &Vocabulary::default()).map(|term| Logic::Feel(term.into()))
            }
            None => return Some(foreign(reader, Obstacle::ForeignScript, source, self.foreignness())),
        };
        if compiled.as_ref().is_err_and(|error| error.message == EXTERNAL_FUNCTION) {
            reader.error(source, EXTERNAL_FUNCTION);
            return None;
        }
        // Camunda compiles a script only when it is reached, so a broken one deploys.
        Some(compiled.unwrap_or_else(|error| {
            let line = source.value.bytes().take(error.offset).filter(|&byte| byte == b'\n').count() + 1;
            let fault = format_args!("the script is broken at its line {line} ({})", error.message);
            unavailable(
                reader,
                Obstacle::BrokenScript,
                source,
                format_args!("{fault}, so reaching it is an error; correct it"),
            )
        }))
    }
}

/// A `camunda:script`.
pub(super) fn script(reader: &mut Reader, element: Element) -> Option<Logic> {
    let language = reader.required(element, "scriptFormat")?.value;
    let content = element.content();
    ScriptText { language, source: element.holding(&content), resource: element.attribute("resource") }.compile(reader)
}

/// The condition of a flow or of an event.
pub(super) fn condition(reader: &mut Reader, element: Element) -> Option<Logic> {
    if let Some(kind) = element.schema_type().filter(|kind| kind.referenced_id() != "tFormalExpression") {
        reader.error(kind, "the type of a condition must be `tFormalExpression`");
    }
    let content = element.content();
    let source = element.holding(&content);
    let Some(language) = element.attribute("language") else { return test(reader, source) };
    ScriptText { language: language.value, source, resource: element.camunda("resource") }.compile(reader)
}

/// An expression that must give true or false.
pub(super) fn test(reader: &mut Reader, text: Text) -> Option<Logic> {
    let test = expression(reader, text)?;
    if matches!(&test, Logic::Expression(expression) if expression.literal().is_some()) {
        reader.warning(text, "this condition is plain text, and fails when it is tried; write it as `${...}`");
    }
    Some(test)
}

pub(super) fn expression(reader: &mut Reader, text: Text) -> Option<Logic> {
    // A call further in may never be evaluated, as in `${done || orders.check()}`.
    let Some(call) = reader.beans.leading_call(text.value) else {
        return reader.expression(text).map(Logic::Expression);
    };
    reader.parse(text)?;
    Some(unavailable(reader, Obstacle::BeanCall, text, format_args!("`{}` {}", text.label, call.fault())))
}

/// Stands for code that Paraf cannot run, in a place where no worker can take over.
pub(super) fn foreign(reader: &mut Reader, obstacle: Obstacle, at: Text, code: impl Display) -> Logic {
    let remedy = "write it in JUEL or JavaScript in the file, or move the work to a task";
    unavailable(reader, obstacle, at, format_args!("Paraf cannot run {code}, so reaching this is an error; {remedy}"))
}

fn unavailable(reader: &mut Reader, obstacle: Obstacle, at: Text, message: impl Display) -> Logic {
    let Place { element, .. } = at.place;
    reader.warning_of(DiagnosticKind::Unrunnable(obstacle), at, message.to_string());
    let owner = Reader::owner(element).unwrap_or_default();
    Logic::Unavailable(format!("<{}> of `{owner}`: {message}", element.tag()))
}
