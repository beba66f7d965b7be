//! Bounds how far a JSON Schema's references lead, because the validator follows them by recursion.

use std::collections::HashMap;

use serde_json::Value;

use super::reader::Field;

/// Of schemas that apply to one value, each within or behind the one before.
const MAX_LEVELS: usize = 40;
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const IN_PLACE_BY_NAME: [&str; 2] = ["dependencies", "dependentSchemas"];

struct Walk<'a> {
    root: &'a Value,
    /// The levels behind each reference that has been followed to its end.
    known: HashMap<&'a str, usize>,
}

pub(super) fn check(schema: &Field) -> bool {
    let (mut walk, mut pending) = (Walk { root: schema.value, known: HashMap::new() }, vec![schema.clone()]);
    while let Some(field) = pending.pop() {
        if field.value["$ref"].is_string() && walk.levels(field.value, MAX_LEVELS).is_none() {
            field.error(format_args!("this `$ref` leads in a circle, or through more than {MAX_LEVELS} schemas"));
            return false;
        }
        pending.extend(field.children());
    }
    true
}

impl<'a> Walk<'a> {
    /// None where there are more than `room`.
    fn levels(&mut self, schema: &'a Value, room: usize) -> Option<usize> {
        let (room, mut below) = (room.checked_sub(1)?, 0);
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let inner = match value {
                Value::String(target) if keyword == "$ref" => {
                    below = below.max(self.behind(target, room)?);
                    continue;
                }
                Value::Array(items) if IN_PLACE.contains(&keyword.as_str()) => items.iter().collect(),
                Value::Object(named) if IN_PLACE_BY_NAME.contains(&keyword.as_str()) => named.values().collect(),
                _ if IN_PLACE.contains(&keyword.as_str()) => vec![value],
                _ => continue,
            };
            for schema in inner {
                below = below.max(self.levels(schema, room)?);
            }
        }
        Some(below + 1)
    }

    fn behind(&mut self, target: &'a str, room: usize) -> Option<usize> {
        let levels = match (self.known.get(target), target.strip_prefix('#').and_then(|it| self.root.pointer(it))) {
            (Some(&known), _) => known,
            (None, Some(schema)) => self.levels(schema, room)?,
            (None, None) => 0,
        };
        self.known.insert(target, levels);
        (levels <= room).then_some(levels)
    }
}
