//! Reads BPMN, DMN and approval files into one checked graph.

pub mod approval;
mod bpmn;
mod diagnostic;
mod dmn;
mod graph;
mod source;
pub mod timer;
mod xml;
pub mod yaml;

pub use diagnostic::{Diagnostic, DiagnosticKind, Foreign, Obstacle, Severity};
pub use graph::*;
pub use source::{MAX_FILE_BYTES, Source};

/// Gives the content of a file that a definition names.
pub type Beside<'a> = &'a dyn Fn(&str) -> Option<std::sync::Arc<[u8]>>;

/// Reads and checks a file, and reports every problem that it has.
pub fn compile(format: Format, file: &str, bytes: &[u8]) -> Compiled {
    compile_with(format, file, bytes, &|_| None)
}

/// The same, for a file that may name others.
pub fn compile_with(format: Format, file: &str, bytes: &[u8], beside: Beside) -> Compiled {
    let (graphs, diagnostics) = match (Source::decode(file, bytes), format) {
        (Err(diagnostic), _) => (Vec::new(), vec![diagnostic]),
        (Ok(source), Format::Bpmn | Format::Dmn) => {
            let (graphs, diagnostics) = if format == Format::Bpmn { bpmn::read(&source) } else { dmn::read(&source) };
            let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
            (graphs, diagnostic::cut_short(&source, diagnostics, errors))
        }
        (Ok(source), Format::Approval) => {
            let (graph, diagnostics) = approval::read(&source, beside);
            (graph.into_iter().collect(), diagnostics)
        }
    };
    let mut compiled = Compiled { graphs, incomplete: Vec::new(), diagnostics };
    compiled.diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
    if compiled.has_errors() {
        compiled.incomplete = std::mem::take(&mut compiled.graphs);
    }
    compiled
}

#[derive(Debug)]
pub struct Compiled {
    /// Empty when there is any error.
    pub graphs: Vec<Graph>,
    /// What could be read of a file with errors. It is for reports, and must never run.
    pub incomplete: Vec<Graph>,
    /// In the order of the file.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiled {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Bpmn,
    Dmn,
    Approval,
}

impl Format {
    /// The format that a file's name announces, in any letter case.
    pub fn of(file: &str) -> Option<Format> {
        let file = file.to_ascii_lowercase();
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| file.ends_with(ending));
        if ends_with(&[".bpmn", ".bpmn20.xml"]) {
            Some(Format::Bpmn)
        } else if ends_with(&[".dmn", ".dmn11.xml"]) {
            Some(Format::Dmn)
        } else {
            ends_with(&[".yaml", ".yml", ".json"]).then_some(Format::Approval)
        }
    }
}
