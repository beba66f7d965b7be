//! What the BPMN and DMN readers share: parsing within limits, and the values that both have.

use paraf_expr::check_xml_breadth;
use roxmltree::{Document, Error, Node};

use crate::{Diagnostic, Source};

/// The limit on ids, topics, codes, and the names of messages and signals.
pub(crate) const MAX_NAME_CHARS: usize = 255;

const MAX_DEPTH: usize = 256;

/// Attributes whose text is copied for each element that inherits it or refers to it.
const SHARED: [&str; 5] = ["id", "name", "namespace", "targetNamespace", "expressionLanguage"];
const MAX_SHARED_CHARS: usize = 1000;

pub(crate) fn parse(source: &Source) -> Result<Document<'_>, Diagnostic> {
    check_xml_breadth(&source.text).map_err(|error| source.error(error.offset, None, error.message))?;
    let document = Document::parse(&source.text).map_err(|error| malformed(source, &error))?;
    let mut open_until = Vec::new();
    for element in document.descendants().filter(Node::is_element) {
        let range = element.range();
        while open_until.pop_if(|end| *end <= range.start).is_some() {}
        open_until.push(range.end);
        if open_until.len() > MAX_DEPTH {
            return Err(source.error(range.start, None, format!("elements are nested more than {MAX_DEPTH} deep")));
        }
        let shared = element.attributes().filter(|it| SHARED.contains(&it.name())).map(|it| (it.name(), it.value()));
        let mut texts = shared.chain(element.tag_name().namespace().map(|uri| ("xmlns", uri)));
        let is_long = |text: &str| text.len() > MAX_SHARED_CHARS && text.chars().nth(MAX_SHARED_CHARS).is_some();
        if let Some((name, _)) = texts.find(|(_, text)| is_long(text)) {
            let message = format!("`{name}` is longer than the limit of {MAX_SHARED_CHARS} characters");
            return Err(source.error(range.start, None, message));
        }
    }
    Ok(document)
}

fn malformed(source: &Source, error: &Error) -> Diagnostic {
    let text = &source.text;
    match error {
        Error::DtdDetected => {
            let offset = text.find("<!DOCTYPE").unwrap_or(0);
            source.error(offset, None, "a model may not have a DTD; remove the <!DOCTYPE>")
        }
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            source.error(text.trim_end().len(), None, "the XML ends too early; the file may have been cut short")
        }
        Error::NoRootNode => source.error(0, None, "the file has no XML element; expected <definitions>"),
        _ => {
            let position = error.pos();
            let cause = error.to_string().replace(&format!(" at {position}"), "");
            source.error(source.offset(position.row, position.col), None, format!("the XML is broken: {cause}"))
        }
    }
}

/// The trimmed text inside an element, read across any comments.
pub(crate) fn content(element: Node) -> String {
    let content: String = element.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
    content.trim().to_owned()
}

pub(crate) fn is_short(text: &str) -> bool {
    text.chars().nth(MAX_NAME_CHARS).is_none()
}

pub(crate) fn history_days(text: &str) -> Result<u32, &'static str> {
    let days = text.strip_prefix('P').and_then(|days| days.strip_suffix('D')).unwrap_or(text).parse();
    days.map_err(|_| "`historyTimeToLive` must be a number of days, such as `30` or `P30D`")
}
