//! What a document's schema tells the checker of rules.

use paraf_expr::{Datum, Declared, Descent, Kind, Layout};
use serde_json::Value;

use super::fields::{Hop, Path};
use super::schema::{Schema, type_names};

/// Without a schema, any field may hold anything.
pub(super) struct DocumentLayout<'a>(pub Option<&'a Schema>);

impl Layout for DocumentLayout<'_> {
    fn declared(&self, path: &[Descent]) -> Result<Declared, String> {
        let Some(schema) = self.0 else { return Ok(Declared::default()) };
        let keys = path.iter().filter_map(|step| if let Descent::Field(key) = step { Some(key.clone()) } else { None });
        if let Some(fault) = schema.undeclared(&Path(keys.collect())) {
            return Err(fault);
        }
        let hops = path.iter().map(|step| match step {
            Descent::Field(key) => Hop::Key(key),
            // Past any `prefixItems`, where `items` applies.
            Descent::Item => Hop::Item(usize::MAX),
        });
        let parts = schema.parts(hops);
        let values: Vec<_> = parts.iter().filter_map(|part| listed(part)).flatten().collect();
        let values = values.into_iter().filter_map(|value| Datum::from_json(value).ok());
        let values: Vec<_> = values.filter(|value| Kind::of(value).is_some()).collect();

        let mut kinds: Vec<_> = type_names(&parts).into_iter().filter_map(kind).collect();
        kinds.extend(values.iter().filter_map(Kind::of));
        kinds.sort();
        kinds.dedup();
        // An `enum` in one alternative says nothing of another that only names a type.
        let is_open = |part: &&Value| listed(part).is_none() && type_names(&[part]).iter().any(|name| *name != "null");
        let is_closed = !values.is_empty() && !parts.iter().any(is_open);
        Ok(Declared { kinds, values: is_closed.then_some(values) })
    }
}

fn listed(part: &Value) -> Option<&[Value]> {
    part.get("const").map(std::slice::from_ref).or_else(|| part.get("enum")?.as_array().map(Vec::as_slice))
}

fn kind(name: &str) -> Option<Kind> {
    Some(match name {
        "boolean" => Kind::Boolean,
        "number" | "integer" => Kind::Number,
        "string" => Kind::Text,
        "array" => Kind::List,
        "object" => Kind::Record,
        _ => return None,
    })
}
