//! The text of a model file, and positions in it.

use std::iter;
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use encoding_rs::{Encoding, UTF_8};
use paraf_expr::abridged;

use crate::{Diagnostic, DiagnosticKind, Severity};

pub const MAX_FILE_BYTES: usize = 16 << 20;

/// Many messages may quote one long text.
const MAX_MESSAGE_BYTES: usize = 2000;

/// Characters between two remembered positions, and so the most that finding a position scans.
const MARK_SPACING: usize = 256;

/// Lines are shown up to this many characters.
const SHOWN_CHARS: usize = 400;

#[derive(Debug)]
pub struct Source {
    pub file: String,
    pub text: String,
    marks: OnceLock<Vec<Position>>,
}

#[derive(Clone, Copy, Debug)]
struct Position {
    offset: usize,
    line: u32,
    column: u32,
}

impl Position {
    const START: Self = Self { offset: 0, line: 1, column: 1 };
}

impl Source {
    /// Decodes by the byte-order mark, else by an XML declaration, else as UTF-8.
    pub fn decode(file: &str, bytes: &[u8]) -> Result<Source, Diagnostic> {
        let source = |text: String| Source { file: file.to_owned(), text, marks: OnceLock::new() };
        let refuse = |message: String| source(String::new()).error(0, None, message);
        if bytes.len() > MAX_FILE_BYTES {
            return Err(refuse(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let label = declared_encoding(bytes).unwrap_or(UTF_8.name().as_bytes());
        let encoding = Encoding::for_label_no_replacement(label).ok_or_else(|| {
            refuse(format!("the declared encoding `{}` is unknown; save the file as UTF-8", label.escape_ascii()))
        })?;
        // A declaration that was legible as ASCII is not in UTF-16, whatever it claims.
        let (text, encoding, malformed) = encoding.output_encoding().decode(bytes);
        let source = source(text.into_owned());
        if malformed {
            let offset = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let message = format!("the file has bytes that are not valid {}; save it as UTF-8", encoding.name());
            return Err(source.error(offset, None, message));
        }
        if let Some(offset) = source.text.find('\0') {
            let message = "the file has NUL bytes: it is binary, or UTF-16 without a byte-order mark; save it as UTF-8";
            return Err(source.error(offset, None, message));
        }
        Ok(source)
    }

    /// An error at a byte offset of `text`.
    pub fn error(&self, offset: usize, element: Option<&str>, message: impl Into<String>) -> Diagnostic {
        let Position { line, column, .. } = self.first_position(|position| position.offset >= offset);
        let (file, element) = (self.file.clone(), element.map(|id| format!("{id:.255}")));
        Diagnostic {
            severity: Severity::Error,
            kind: DiagnosticKind::General,
            file,
            line,
            column,
            element,
            message: abridged(message.into(), MAX_MESSAGE_BYTES),
        }
    }

    pub fn warning(&self, offset: usize, element: Option<&str>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error(offset, element, message) }
    }

    /// A diagnostic of this file with the line that it points at, as plain text.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = level.primary_title(match &diagnostic.element {
            Some(element) => format!("{element}: {}", diagnostic.message),
            None => diagnostic.message.clone(),
        });
        let (line, column) = (diagnostic.line as usize, diagnostic.column as usize);
        let group = if column < SHOWN_CHARS {
            let rest = &self.text[self.offset(diagnostic.line, 1)..];
            let shown: String = rest.chars().take_while(|c| !matches!(c, '\r' | '\n')).take(SHOWN_CHARS).collect();
            let at = shown.chars().take(column.saturating_sub(1)).map(char::len_utf8).sum();
            let snippet = Snippet::source(shown).path(&self.file).line_start(line);
            title.element(snippet.annotation(AnnotationKind::Primary.span(at..at)))
        } else {
            // A snippet counts columns from the start of its text, so an excerpt would show a wrong one.
            title.element(Origin::path(&self.file).line(line).char_column(column))
        };
        Renderer::plain().render(&[group])
    }

    /// The byte offset of a line and a column.
    pub(crate) fn offset(&self, line: u32, column: u32) -> usize {
        self.first_position(|position| (position.line, position.column) >= (line, column)).offset
    }

    /// The first position that is far enough, or the end of the text.
    fn first_position(&self, far_enough: impl Fn(&Position) -> bool) -> Position {
        let marks = self.marks.get_or_init(|| self.positions_from(Position::START).step_by(MARK_SPACING).collect());
        let mut found = marks[marks.partition_point(|mark| !far_enough(mark)).saturating_sub(1)];
        for position in self.positions_from(found) {
            found = position;
            if far_enough(&found) {
                break;
            }
        }
        found
    }

    fn positions_from(&self, start: Position) -> impl Iterator<Item = Position> {
        iter::successors(Some(start), |&Position { offset, line, column }| {
            let character = self.text[offset..].chars().next()?;
            let offset = offset + character.len_utf8();
            Some(if character == '\n' || (character == '\r' && !self.text[offset..].starts_with('\n')) {
                Position { offset, line: line + 1, column: 1 }
            } else {
                Position { offset, line, column: column + 1 }
            })
        })
    }
}

/// The label in `<?xml version="1.0" encoding="label"?>`.
fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let mut parts = declaration.split(|byte| matches!(byte, b'"' | b'\''));
    parts.find(|part| part.trim_ascii_start().starts_with(b"encoding"))?;
    parts.next()
}
