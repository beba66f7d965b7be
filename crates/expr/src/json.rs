//! Values to and from JSON that carries no type names.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use crate::{Object, Value, read_json};

impl Value {
    /// Picks types as Jackson does: a whole number is an Integer if it fits, else a Long; any other is a Double.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Boolean(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => whole.try_into().map_or(Self::Long(whole), Self::Integer),
                // `as_f64` refuses a number that overflows, which Jackson reads as infinity.
                None => Self::Double(number.as_str().parse().unwrap_or(f64::NAN)),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            Json::Object(members) => {
                Self::Map(members.iter().map(|(key, value)| (key.into(), Self::from_json(value))).collect())
            }
        }
    }

    /// Dates take Camunda's format, bytes become Base64, a file gives its name, and NaN and the infinities text.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Boolean(flag) => (*flag).into(),
            Self::Short(_) | Self::Integer(_) | Self::Long(_) => self.as_i64().into(),
            Self::Double(number) if !number.is_finite() => self.to_string().into(),
            Self::Double(number) => (*number).into(),
            Self::String(text) => text.as_str().into(),
            Self::Date(time) => time.timestamp().strftime("%Y-%m-%dT%H:%M:%S%.3f+0000").to_string().into(),
            Self::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Self::Json(text) => read_json(&**text).unwrap_or_else(|_| (**text).into()),
            Self::Xml(text) => (**text).into(),
            Self::Object(object) => object.json().unwrap_or_else(|| object.serialized.as_str().into()),
            Self::File(file) => file.name.as_str().into(),
            Self::Transient(value) => value.to_json(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(entries) => entries.iter().map(|(key, value)| (key.as_str(), value.to_json())).collect(),
        }
    }
}

impl Object {
    pub fn new(type_name: String, format: String, serialized: String) -> Self {
        Self { type_name, format, serialized, parsed: Default::default() }
    }

    /// The object's content as lists, maps and plain values, if it was serialised as JSON.
    pub fn content(&self) -> Option<Value> {
        self.parsed.0.get_or_init(|| self.json().as_ref().map(Value::from_json)).clone()
    }

    fn json(&self) -> Option<Json> {
        if self.format == "application/json" { read_json(&self.serialized).ok() } else { None }
    }
}
