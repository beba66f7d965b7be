//! What is wrong with a file, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Source;

/// A file of nothing but faults is cut short.
pub(crate) const MAX_ERRORS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub kind: DiagnosticKind,
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// The id of the BPMN element or the key of the approval step.
    pub element: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// What a diagnostic means for somebody who comes from Camunda.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DiagnosticKind {
    /// Any error, and a warning of something that runs as it did.
    General,
    /// The element has become an external task.
    StandIn { topic: Box<str>, replaces: Box<Foreign> },
    /// The element has become a wait state, and its host must be allowed.
    HttpConnector,
    /// The model deploys, and fails where it reaches this.
    Unrunnable(Obstacle),
}

/// Code that Paraf cannot run, as the file names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Foreign {
    Class(String),
    DelegateExpression(String),
    Bean(String),
    /// Holds the language.
    Script(String),
    ScriptResource(String),
    /// A mail or shell task.
    BuiltIn(String),
    Connector(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    JavaListener,
    BeanCall,
    ForeignScript,
    JavaApi,
    BrokenScript,
}

/// Keeps the first errors, and says how many of all `errors` it leaves out.
pub(crate) fn cut_short(source: &Source, mut diagnostics: Vec<Diagnostic>, errors: usize) -> Vec<Diagnostic> {
    let mut seen = 0;
    diagnostics.retain(|diagnostic| {
        seen += usize::from(diagnostic.severity == Severity::Error);
        diagnostic.severity != Severity::Error || seen <= MAX_ERRORS
    });
    if let unlisted @ 1.. = errors.saturating_sub(MAX_ERRORS) {
        diagnostics.push(source.error(0, None, format!("{unlisted} more errors are not listed")));
    }
    diagnostics
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: ", self.file, self.line, self.column)?;
        if let Some(element) = &self.element {
            write!(f, "{element}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(name) | Self::DelegateExpression(name) => write!(f, "the Java delegate `{name}`"),
            Self::Bean(name) => write!(f, "the Java bean `{name}`"),
            Self::Script(language) => write!(f, "scripts in `{language}`"),
            Self::ScriptResource(name) => write!(f, "the script in the resource `{name}`"),
            Self::BuiltIn(kind) => write!(f, "{kind} tasks"),
            Self::Connector(id) => write!(f, "the connector `{id}`"),
        }
    }
}
