//! Values as text, the way Java prints them.

use std::fmt::{self, Display, Formatter};

use crate::{TimeZone, Value};

/// As [`Value::in_zone`], in UTC.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.print(&TimeZone::UTC, f)
    }
}

impl Value {
    /// JUEL's coercion to text: Java's `toString`, except that null is empty.
    pub fn in_zone(&self, zone: &TimeZone) -> impl Display {
        fmt::from_fn(|f| self.print(zone, f))
    }

    fn print(&self, zone: &TimeZone, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Boolean(flag) => write!(f, "{flag}"),
            Self::Short(number) => write!(f, "{number}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Long(number) => write!(f, "{number}"),
            Self::Double(number) => double(*number, f),
            Self::String(text) => f.write_str(text),
            Self::Date(time) => write!(f, "{}", time.in_zone(zone).strftime("%a %b %d %H:%M:%S %Z %Y")),
            Self::Bytes(bytes) => write!(f, "byte[{}]", bytes.len()),
            Self::Json(_) => write!(f, "{}", self.to_json()),
            Self::Xml(text) => f.write_str(text),
            Self::Object(object) => match object.content() {
                Some(content) => content.print(zone, f),
                None => f.write_str(&object.type_name),
            },
            Self::File(file) => f.write_str(&file.name),
            Self::Transient(value) => value.print(zone, f),
            Self::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    member(index, None, item, zone, f)?;
                }
                f.write_str("]")
            }
            Self::Map(entries) => {
                f.write_str("{")?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    member(index, Some(key), value, zone, f)?;
                }
                f.write_str("}")
            }
        }
    }
}

fn member(index: usize, key: Option<&str>, value: &Value, zone: &TimeZone, f: &mut Formatter<'_>) -> fmt::Result {
    if index > 0 {
        f.write_str(", ")?;
    }
    if let Some(key) = key {
        write!(f, "{key}=")?;
    }
    if matches!(value, Value::Null) { f.write_str("null") } else { value.print(zone, f) }
}

fn double(number: f64, f: &mut Formatter<'_>) -> fmt::Result {
    if number.is_infinite() {
        f.write_str(if number < 0.0 { "-Infinity" } else { "Infinity" })
    } else if number.is_nan() || number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        write!(f, "{number:?}")
    } else {
        let text = format!("{number:E}");
        f.write_str(&if text.contains('.') { text } else { text.replace('E', ".0E") })
    }
}
