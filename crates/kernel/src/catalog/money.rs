//! Exact amounts and the dated rates between currencies.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use paraf_expr::{EvalError, Name, exact_decimal, exact_product};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Written as `1250.00 EUR`.
#[derive(Clone, Debug, PartialEq)]
pub struct Money {
    pub amount: Decimal,
    pub currency: Name,
}

/// From `since` on, one `from` is worth `rate` of `to`. It serves both directions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub from: Name,
    pub to: Name,
    #[serde(deserialize_with = "number_or_text")]
    pub rate: Decimal,
    pub since: Date,
}

impl Rate {
    pub(crate) fn key(&self) -> (Name, Name, Date) {
        ((&self.from).min(&self.to).clone(), (&self.from).max(&self.to).clone(), self.since)
    }

    /// The amount in the rate's other currency. Against the rate's direction this divides, to 28 digits.
    pub fn convert(&self, money: &Money) -> Result<Decimal, EvalError> {
        if money.currency == self.from {
            return exact_product(money.amount, self.rate);
        }
        money.amount.checked_div(self.rate).ok_or_else(|| EvalError(format!("{money} is too large to convert")))
    }

    /// Compares across the two currencies without dividing, so nothing is rounded.
    pub fn is_within(&self, amount: &Money, limit: &Money) -> Result<bool, EvalError> {
        Ok(if amount.currency == self.from {
            self.convert(amount)? <= limit.amount
        } else {
            amount.amount <= self.convert(limit)?
        })
    }
}

fn number_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
    if !deserializer.is_human_readable() {
        return <Decimal as Deserialize>::deserialize(deserializer);
    }
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => exact_decimal(&text),
        other => exact_decimal(&other.to_string()),
    }
    .map_err(de::Error::custom)
}

impl FromStr for Money {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected = || format!("'{text}' is not an amount with its currency, such as '1250.00 EUR'");
        let (amount, currency) = text.trim().split_once(char::is_whitespace).ok_or_else(expected)?;
        let amount = exact_decimal(amount).map_err(|_| expected())?;
        Ok(Self { amount, currency: currency.trim_start().into() })
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.amount, self.currency)
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return serializer.collect_str(self);
        }
        (self.amount, &self.currency).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return String::deserialize(deserializer)?.parse().map_err(de::Error::custom);
        }
        <_>::deserialize(deserializer).map(|(amount, currency)| Self { amount, currency })
    }
}
