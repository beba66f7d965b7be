//! A document's JSON Schema: it validates documents, and says which fields exist and what type they have.

use std::collections::HashSet;

use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::LocationSegment;
use jsonschema::{PatternOptions, ValidationError, Validator};
use paraf_expr::exact_decimal;
use serde_json::Value;

use super::fields::{Hop, Path, describe};
use super::reader::{Field, nearest, unknown};
use super::references;

/// Keywords that hold a schema or a list of schemas.
#[rustfmt::skip]
const HOLD_SCHEMAS: &[&str] = &[
    "additionalItems", "additionalProperties", "allOf", "anyOf", "contains", "contentSchema", "else", "if", "items",
    "not", "oneOf", "prefixItems", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties",
];
/// Keywords that map names to schemas.
const NAME_SCHEMAS: &[&str] =
    &["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];
#[rustfmt::skip]
const OTHER_KEYWORDS: &[&str] = &[
    "$comment", "$id", "$ref", "$schema", "const", "contentEncoding", "contentMediaType", "default",
    "dependentRequired", "deprecated", "description", "enum", "example", "examples", "exclusiveMaximum",
    "exclusiveMinimum", "format", "maxContains", "maxItems", "maxLength", "maxProperties", "maximum", "minContains",
    "minItems", "minLength", "minProperties", "minimum", "multipleOf", "pattern", "readOnly", "required", "title",
    "type", "uniqueItems", "writeOnly",
];
/// Keywords whose schemas describe the same value as the schema that holds them.
const SAME_VALUE: &[&str] = &["allOf", "anyOf", "oneOf", "then", "else"];

#[derive(Debug)]
pub(super) struct Schema {
    root: Value,
    validator: Validator,
}

impl Schema {
    pub fn compile(field: &Field) -> Option<Self> {
        field.entries()?;
        if !(check_keywords(field) & check_numbers(field)) || !references::check(field) {
            return None;
        }
        // `regex` matches in linear time, so no document can stall a pattern.
        let options =
            jsonschema::options().offline().should_validate_formats(true).with_pattern_options(PatternOptions::regex());
        let schema = match options.build(field.value) {
            Ok(validator) => Self { root: field.value.clone(), validator },
            Err(error) => {
                field.error_within(error.instance_path().as_str(), format_args!("the schema is not valid: {error}"));
                return None;
            }
        };
        let types = schema.types([]);
        if !types.is_empty() && !types.contains(&"object") {
            return field.refuse("a document is an object, so its schema must have `type: object`");
        }
        Some(schema)
    }

    pub fn as_written(&self) -> &Value {
        &self.root
    }

    /// A sentence for each way in which a document breaks the schema.
    pub fn faults<'a>(&'a self, document: &'a Value) -> impl Iterator<Item = String> {
        let errors = (!self.validator.is_valid(document)).then(|| self.validator.iter_errors(document));
        errors.into_iter().flatten().map(|error| sentence(&error))
    }

    /// Every type that the schema names for a field.
    pub fn types<'a>(&self, path: impl IntoIterator<Item = Hop<'a>>) -> Vec<&str> {
        type_names(&self.parts(path))
    }

    /// Every schema that describes a field.
    pub fn parts<'a>(&self, path: impl IntoIterator<Item = Hop<'a>>) -> Vec<&Value> {
        let start = self.expand(vec![&self.root], None);
        path.into_iter().fold(start, |parts, hop| self.descend(&parts, hop))
    }

    /// Says why a path cannot be one of the document's, if the schema shows that. It may lead through lists.
    pub fn undeclared(&self, path: &Path) -> Option<String> {
        let mut parts = vec![&self.root];
        for (depth, key) in path.0.iter().enumerate() {
            parts = self.expand(parts, Some("items"));
            let types = type_names(&parts);
            if !types.is_empty() && !types.contains(&"object") && !types.contains(&"array") {
                return Some(format!("{path} cannot exist: {} has no fields", describe(path.hops().take(depth))));
            }
            let listed = parts.iter().filter_map(|part| part.get("properties")?.as_object());
            let listed: Vec<_> = listed.flat_map(|properties| properties.keys().map(String::as_str)).collect();
            let is_open = parts.iter().any(|part| part.get("patternProperties").is_some());
            parts = self.descend(&parts, Hop::Key(key));
            if parts.is_empty() && !listed.is_empty() && !is_open {
                return Some(format!("the schema does not declare {path}: {}", unknown("field", key, &listed)));
            }
        }
        None
    }

    /// From the schemas of a value to those of one of its fields or items.
    fn descend<'a>(&'a self, parts: &[&'a Value], hop: Hop) -> Vec<&'a Value> {
        let child = |part: &&'a Value| match hop {
            Hop::Key(key) => part["properties"].get(key).or_else(|| {
                part.get("additionalProperties").filter(|rest| rest.is_object() && part["patternProperties"].is_null())
            }),
            Hop::Item(index) => {
                part["prefixItems"].get(index).or_else(|| part["items"].get(index)).or(part.get("items"))
            }
        };
        self.expand(parts.iter().filter_map(child).collect(), None)
    }

    /// Adds the schemas that these refer to or are combined from, and those under the keyword `also`.
    fn expand<'a>(&'a self, mut pending: Vec<&'a Value>, also: Option<&str>) -> Vec<&'a Value> {
        let (mut parts, mut followed) = (Vec::new(), HashSet::new());
        while let Some(part) = pending.pop() {
            for (keyword, value) in part.as_object().into_iter().flatten() {
                match value {
                    Value::String(target) if keyword == "$ref" && followed.insert(target) => {
                        pending.extend(target.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer)));
                    }
                    _ if SAME_VALUE.contains(&keyword.as_str()) || also == Some(keyword) => {
                        pending.extend(one_or_many(value));
                    }
                    _ => {}
                }
            }
            parts.push(part);
        }
        parts
    }
}

pub(super) fn type_names<'a>(parts: &[&'a Value]) -> Vec<&'a str> {
    parts.iter().flat_map(|part| one_or_many(&part["type"])).filter_map(Value::as_str).collect()
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// JSON Schema ignores a keyword that it does not know, so a misspelt `required` would check nothing.
fn check_keywords(schema: &Field) -> bool {
    let check_all = |schemas: Vec<Field>| schemas.iter().filter(|schema| !check_keywords(schema)).count() == 0;
    if schema.value.is_array() {
        return check_all(schema.children());
    }
    let check = |entry: &Field| match entry.key {
        "$ref" if entry.value.as_str().is_some_and(|target| target != "#" && !target.starts_with("#/")) => {
            entry.error("a `$ref` must point into this schema, as `#/$defs/line` does; files and URLs are not read");
            false
        }
        key if HOLD_SCHEMAS.contains(&key) => check_keywords(entry),
        key if NAME_SCHEMAS.contains(&key) => check_all(entry.children()),
        key if OTHER_KEYWORDS.contains(&key) || key.starts_with("x-") => true,
        key => {
            let advice = match nearest(key, &[HOLD_SCHEMAS, NAME_SCHEMAS, OTHER_KEYWORDS].concat()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "a field belongs under `properties`, and a note of your own starts with x-".into(),
            };
            entry.error(format_args!("unknown schema keyword `{key}`; {advice}"));
            false
        }
    };
    schema.children().iter().filter(|entry| !check(entry)).count() == 0
}

/// The validator would write `1e999999999` out in full.
fn check_numbers(field: &Field) -> bool {
    match field.value {
        Value::Number(number) if exact_decimal(number.as_str()).is_err() => {
            field.expected::<()>("a number of up to 28 digits").is_some()
        }
        _ => field.children().iter().filter(|child| !check_numbers(child)).count() == 0,
    }
}

/// Puts the field's name where the validator would quote its value, which may be long or private.
fn sentence(error: &ValidationError) -> String {
    let segments: Vec<_> = error.instance_path().segments().collect();
    let hops = segments.iter().map(|segment| match segment {
        LocationSegment::Property(key) => Hop::Key(key),
        LocationSegment::Index(index) => Hop::Item(*index),
    });
    if let ValidationErrorKind::Required { property: Value::String(key) } = error.kind() {
        return format!("{} is required.", describe(hops.chain([Hop::Key(key)])));
    }
    let field = describe(hops);
    let message = error.masked_with(field.as_str()).to_string();
    if message.starts_with('`') { format!("{message}.") } else { format!("In {field}: {message}.") }
}
