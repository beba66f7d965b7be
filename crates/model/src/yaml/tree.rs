//! Builds values from the parser's events, within the limits of JSON, and those on nesting and on what aliases may copy.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarKind, ScanError, StrInput};
use paraf_expr::{JsonExcess, MAX_NUMBER_CHARS, MAX_VALUES, is_reserved_key};
use serde_json::{Map, Value};

use super::{Place, Yaml, scalar};

const MAX_DEPTH: usize = 64;
/// How many values anchors and aliases may copy in one file.
const MAX_COPIED: usize = 500_000;
/// Long text counts as one more value for each so many bytes.
const BYTES_PER_VALUE: usize = 64;

pub(super) struct Fault {
    pub offset: usize,
    pub message: String,
}

pub(super) fn build(text: &str) -> Result<Yaml, Fault> {
    let mut builder =
        Builder { text, events: Parser::new_from_str(text), anchors: HashMap::new(), values: 0, copied: 0 };
    let mut document = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => {
                return document.ok_or_else(|| fault(0, "the file is empty; expected YAML or JSON"));
            }
            (event, offset) if event.is_node() => {
                let yaml = builder.node(event, offset, 0)?;
                // A stray `---` opens a document with nothing in it.
                if !yaml.value.is_null() && document.replace(yaml).is_some() {
                    return Err(fault(offset, "a second document starts here; give each document its own file"));
                }
            }
            _ => {}
        }
    }
}

struct Builder<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, (Value, Extent)>,
    values: usize,
    copied: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Fault> {
        let parsed = self.events.next().ok_or_else(|| fault(self.text.len(), "the file ends too early"))?;
        let (event, span) = parsed.map_err(|error| syntax_fault(self.text, &error))?;
        Ok((event, byte_offset(&span.start)))
    }

    fn node(&mut self, event: Event<'a>, offset: usize, depth: usize) -> Result<Yaml, Fault> {
        if depth > MAX_DEPTH {
            return Err(too_deep(offset));
        }
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(beyond(offset, JsonExcess::Values));
        }
        let tag = event.tag().map(|tag| (tag.core_suffix(), tag));
        let is_text = match (tag, event.scalar()) {
            (None, _) => false,
            (Some((Some("str"), _)), Some(_)) => true,
            (Some((_, tag)), _) => {
                let tag = tag.original();
                return Err(fault(
                    offset,
                    format!("`{tag}` reads as a YAML tag; put text that starts with ! in quotes"),
                ));
            }
        };
        let anchor = event.anchor_id();
        let mut place = Place { offset, ..Place::default() };
        let value = match event {
            Event::Scalar { value, style, .. } if style.kind() == ScalarKind::Plain && !is_text => {
                scalar::resolve(&value)
            }
            Event::Scalar { value, .. } => value.into(),
            Event::SequenceStart { .. } => self.list(&mut place, depth)?,
            Event::MappingStart { .. } => self.mapping(&mut place, depth)?,
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, offset, depth)?,
            _ => return Err(fault(offset, "expected a value")),
        };
        if value.as_number().is_some_and(|number| number.as_str().len() > MAX_NUMBER_CHARS) {
            return Err(beyond(offset, JsonExcess::Number));
        }
        if let Some(anchor) = anchor {
            let extent = Extent::of(&value);
            charge(&mut self.copied, extent, offset)?;
            self.anchors.insert(anchor, (value.clone(), extent));
        }
        Ok(Yaml { value, place })
    }

    fn list(&mut self, place: &mut Place, depth: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        loop {
            let item = match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items.into()),
                (event, offset) => self.node(event, offset, depth + 1)?,
            };
            items.push(item.value);
            place.items.push(item.place);
        }
    }

    fn mapping(&mut self, place: &mut Place, depth: usize) -> Result<Value, Fault> {
        let mut entries = Map::new();
        loop {
            let (key, offset) = match self.next()? {
                (Event::MappingEnd { .. }, _) => return Ok(entries.into()),
                (Event::Scalar { value, style, .. }, offset) if value == "<<" && style.kind() == ScalarKind::Plain => {
                    return Err(fault(offset, "YAML 1.2 has no merge key `<<`; write the entries out"));
                }
                (Event::Scalar { value, .. }, offset) => (value.into_owned(), offset),
                (_, offset) => return Err(fault(offset, "expected plain text as a key")),
            };
            if is_reserved_key(&key) {
                return Err(beyond(offset, JsonExcess::ReservedKey));
            }
            if entries.contains_key(&key) {
                return Err(fault(offset, format!("the key `{key}` is given twice; remove one")));
            }
            let (event, value_offset) = self.next()?;
            let entry = self.node(event, value_offset, depth + 1)?;
            place.entries.insert(key.clone(), Place { offset, ..entry.place });
            entries.insert(key, entry.value);
        }
    }

    fn alias(&mut self, anchor: usize, offset: usize, depth: usize) -> Result<Value, Fault> {
        let (value, extent) =
            self.anchors.get(&anchor).ok_or_else(|| fault(offset, "an alias cannot stand inside its own anchor"))?;
        if depth + extent.depth > MAX_DEPTH {
            return Err(too_deep(offset));
        }
        charge(&mut self.copied, *extent, offset)?;
        Ok(value.clone())
    }
}

/// What a copy of a value costs.
#[derive(Clone, Copy)]
struct Extent {
    values: usize,
    depth: usize,
}

impl Extent {
    fn of(value: &Value) -> Self {
        let text = |text: &str| Self { values: 1 + text.len() / BYTES_PER_VALUE, depth: 0 };
        let add = |sum: Self, (key, child): (&str, &Value)| {
            let child = Self::of(child);
            Self {
                values: sum.values + child.values + key.len() / BYTES_PER_VALUE,
                depth: sum.depth.max(child.depth + 1),
            }
        };
        match value {
            Value::Array(items) => items.iter().map(|item| ("", item)).fold(text(""), add),
            Value::Object(entries) => entries.iter().map(|(key, entry)| (key.as_str(), entry)).fold(text(""), add),
            Value::String(string) => text(string),
            Value::Number(number) => text(number.as_str()),
            Value::Null | Value::Bool(_) => text(""),
        }
    }
}

fn charge(copied: &mut usize, extent: Extent, offset: usize) -> Result<(), Fault> {
    *copied += extent.values;
    if *copied > MAX_COPIED {
        return Err(fault(offset, format!("aliases expand to more than {MAX_COPIED} values")));
    }
    Ok(())
}

fn syntax_fault(text: &str, error: &ScanError) -> Fault {
    let offset = byte_offset(error.marker());
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep(offset);
    }
    // Text pasted from a web page looks right, and the parser stumbles up to a line later.
    let line_end = text.get(offset..).and_then(|rest| rest.find('\n')).map_or(text.len(), |end| offset + end);
    let mut recent_lines = text[..line_end].rsplit('\n').take(2);
    let has_nbsp = recent_lines.any(|line| line.contains('\u{a0}'));
    let hint =
        if has_nbsp { "; replace the no-break space on this line or the one above with a plain space" } else { "" };
    fault(offset, format!("not valid YAML or JSON: {}{hint}", error.info()))
}

fn byte_offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or_default()
}

fn beyond(offset: usize, excess: JsonExcess) -> Fault {
    fault(offset, format!("the file cannot be read: {excess}"))
}

fn too_deep(offset: usize) -> Fault {
    fault(offset, format!("values are nested more than {MAX_DEPTH} deep"))
}

fn fault(offset: usize, message: impl Into<String>) -> Fault {
    Fault { offset, message: message.into() }
}
