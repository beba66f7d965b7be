//! The texts of cells and literal expressions, in FEEL, JUEL or JavaScript.
//!
//! Camunda compiles a text only when it is reached, so a broken one deploys. Here it is warned of, and fails with the
//! same words when it is reached.

use paraf_expr::feel::{EXTERNAL_FUNCTION, Term, Test, Tests};
use paraf_expr::{Expression, Script, SyntaxError};

use super::element::Element;
use super::reader::Reader;
use crate::Obstacle;

/// Until Camunda 7.13, which brought DMN 1.3, everything but input entries was JUEL by default.
const BEFORE_FEEL: [&str; 2] = ["20151101", "20180521"];

/// None for a cell that is empty or holds a dash.
pub(super) fn expression(reader: &mut Reader, cell: Element) -> Option<Term> {
    let text = Some(cell.text()).filter(|text| !matches!(text.as_str(), "" | "-"))?;
    if let Some(language) = other_language(reader, cell) {
        return Some(foreign(reader, cell, &language, &text));
    }
    Some(Term::parse(&text, &reader.vocabulary).unwrap_or_else(|error| {
        let is_old = cell.version().is_some_and(|version| BEFORE_FEEL.contains(&version));
        match juel(&text) {
            Ok(term) if is_old && cell.attribute("expressionLanguage").is_none() => {
                reader.warning(cell, "this is not FEEL and is read as JUEL; say so with expressionLanguage=\"juel\"");
                term
            }
            _ => broken(reader, cell, &text, error),
        }
    }))
}

/// `input` is what the cell calls the value of its column.
pub(super) fn tests(reader: &mut Reader, cell: Element, input: &str) -> Tests {
    let only = |term| Tests { negated: false, any: Option::into_iter(term).map(Test::Condition).collect() };
    if other_language(reader, cell).is_some() {
        return only(expression(reader, cell));
    }
    let text = cell.text();
    Tests::parse(&text, input, &reader.vocabulary)
        .unwrap_or_else(|error| only(Some(broken(reader, cell, &text, error))))
}

/// None for FEEL, which goes by its name or by one of several URIs.
fn other_language(reader: &Reader, cell: Element) -> Option<String> {
    let language = cell.attribute("expressionLanguage").or(reader.language)?.to_ascii_lowercase();
    (!language.contains("feel")).then_some(language)
}

fn foreign(reader: &mut Reader, cell: Element, language: &str, text: &str) -> Term {
    let compiled = match language {
        "juel" => juel(text),
        "javascript" | "js" | "ecmascript" => Script::compile(text).map(Term::Script),
        _ => {
            let remedy = "write it in FEEL, JUEL or JavaScript";
            return unavailable(
                reader,
                Obstacle::ForeignScript,
                cell,
                format!("Paraf cannot run `{language}`, so reaching this is an error; {remedy}"),
            );
        }
    };
    compiled.unwrap_or_else(|error| broken(reader, cell, text, error))
}

/// In a decision, JUEL needs no `${...}` around it.
fn juel(text: &str) -> Result<Term, SyntaxError> {
    let template = Expression::parse(text)?;
    if template.literal().is_none() {
        return Ok(Term::Juel(template));
    }
    let unwrapped = |error: SyntaxError| SyntaxError { offset: error.offset.saturating_sub(2), ..error };
    Expression::parse(&format!("${{{text}}}")).map(Term::Juel).map_err(unwrapped)
}

fn broken(reader: &mut Reader, cell: Element, text: &str, error: SyntaxError) -> Term {
    if error.message == EXTERNAL_FUNCTION {
        reader.error(cell, EXTERNAL_FUNCTION);
        return Term::NULL;
    }
    let (character, cause) = (error.character(text), error.message);
    let fault = format!("the <{}> is broken at character {character} ({cause})", cell.tag());
    unavailable(reader, Obstacle::BrokenScript, cell, format!("{fault}, so reaching it is an error; correct it"))
}

fn unavailable(reader: &mut Reader, obstacle: Obstacle, cell: Element, message: String) -> Term {
    reader.unrunnable(obstacle, cell.child("text").unwrap_or(cell), &message);
    Term::Unavailable(message)
}
