//! The values that a unit carries for rules to read, such as thresholds.

use paraf_expr::{Datum, Name, exact_decimal};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Number, Value};

/// Written as the JSON value that it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    Boolean(bool),
    Number(Decimal),
    Text(Name),
}

impl From<&Parameter> for Datum {
    fn from(parameter: &Parameter) -> Self {
        match parameter {
            Parameter::Boolean(flag) => Self::Boolean(*flag),
            Parameter::Number(number) => Self::Number(*number),
            Parameter::Text(text) => Self::Text(text.clone()),
        }
    }
}

impl Serialize for Parameter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Boolean(flag) => flag.serialize(serializer),
            Self::Number(exact) => {
                exact.to_string().parse::<Number>().map_err(ser::Error::custom)?.serialize(serializer)
            }
            Self::Text(text) => text.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Parameter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(flag) => Ok(Self::Boolean(flag)),
            Value::Number(number) => exact_decimal(number.as_str()).map(Self::Number).map_err(de::Error::custom),
            Value::String(text) => Ok(Self::Text(text.into())),
            _ => Err(de::Error::custom("a parameter is a number, text, true or false")),
        }
    }
}
