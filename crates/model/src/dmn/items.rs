//! Item definitions: the types that a file declares.

use std::collections::HashMap;

use paraf_expr::feel::{Tests, Type};

use super::element::Element;
use super::reader::Reader;

const MAX_DEPTH: usize = 100;

struct Items<'r, 's, 'a> {
    reader: &'r mut Reader<'s>,
    /// Those not yet begun. A type that contains itself takes anything in that place.
    waiting: HashMap<&'a str, Element<'a>>,
    depths: HashMap<&'a str, usize>,
}

pub(super) fn declare(reader: &mut Reader, root: Element) {
    let named: Vec<_> = root.all("itemDefinition").map(|item| (reader.required(item, "name"), item)).collect();
    let mut items = Items { reader, waiting: named.iter().copied().collect(), depths: HashMap::new() };
    named.iter().for_each(|(name, _)| items.define(name, 0));
}

impl<'a> Items<'_, '_, 'a> {
    fn define(&mut self, name: &'a str, above: usize) {
        if let Some(item) = self.waiting.remove(name) {
            let (kind, depth) = self.read(item, above);
            self.reader.vocabulary.types.insert(name.to_owned(), kind);
            self.depths.insert(name, depth);
        }
    }

    /// The type, and how deep it is.
    fn read(&mut self, item: Element<'a>, above: usize) -> (Type, usize) {
        let mut depth = 0;
        let mut named = |items: &mut Self, name: Option<&'a str>| {
            let Some(name) = name.filter(|_| above < MAX_DEPTH) else { return Type::Any };
            items.define(name, above + 1);
            depth = items.depths.get(name).copied().unwrap_or(0);
            items.reader.vocabulary.types.get(name).cloned().or_else(|| Type::built_in(name)).unwrap_or_default()
        };
        let mut kind = if let Some(function) = item.child("functionItem") {
            Type::Function(named(self, function.attribute("outputTypeRef")).into())
        } else if item.child("itemComponent").is_some() && above < MAX_DEPTH {
            let entry = |component| {
                let (kind, below) = self.read(component, above + 1);
                depth = depth.max(below);
                (self.reader.required(component, "name").into(), kind)
            };
            Type::Context(item.all("itemComponent").map(entry).collect())
        } else {
            named(self, item.type_name())
        };
        if above + depth >= MAX_DEPTH {
            self.reader.error(item, format!("types are nested more than {MAX_DEPTH} deep"));
            return (Type::Any, 0);
        }
        if let Some(allowed) = item.child("allowedValues").or(item.child("typeConstraint")) {
            let tests = Tests::parse(&allowed.text(), "?", &self.reader.vocabulary).ok();
            match tests.as_ref().and_then(Tests::constants) {
                Some(values) if values.is_empty() => {}
                Some(values) => kind = Type::Limited(kind.into(), values.into()),
                None => {
                    self.reader.warning(allowed, "this is not checked: Paraf checks only lists of values and ranges")
                }
            }
        }
        (if item.attribute("isCollection") == Some("true") { Type::List(kind.into()) } else { kind }, depth + 1)
    }
}
