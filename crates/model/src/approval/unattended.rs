//! Whether requests may be approved with no human decision, and how many.

use paraf_expr::{Name, Rule, exact_decimal};
use rust_decimal::Decimal;

use super::reader::Field;
use super::rules::{Purpose, Rules};

pub(super) struct Allowed {
    pub cap: Option<Cap>,
}

/// A request that would pass the cap goes to the first approval step that it would have passed over.
#[derive(Debug)]
pub struct Cap {
    /// Each value has an allowance of its own. Without a key all requests share one.
    pub key: Option<Rule>,
    pub period: Period,
    pub count: Option<u32>,
    /// An amount and its currency.
    pub sum: Option<(Decimal, Name)>,
}

/// Of the calendar, in the engine's zone. A week begins on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Week,
    Month,
    Year,
}

pub(super) fn read(field: &Field, rules: &Rules) -> Option<Allowed> {
    if field.value.is_object() {
        return Some(Allowed { cap: cap(field, rules) });
    }
    field.choice("value", &[("allow", true), ("deny", false)])?.then_some(Allowed { cap: None })
}

fn cap(field: &Field, rules: &Rules) -> Option<Cap> {
    field.mapping(&["key", "period", "count", "sum"])?;
    let periods = [("day", Period::Day), ("week", Period::Week), ("month", Period::Month), ("year", Period::Year)];
    let period =
        field.require("period", "day, week, month or year").and_then(|period| period.choice("period", &periods));
    if field.get("count").is_none() && field.get("sum").is_none() {
        field.error("a cap needs `count`, `sum` or both; for no cap, say `unattended: allow`");
    }
    Some(Cap {
        key: field.get("key").and_then(|key| rules.compile(&key, Purpose::Values)),
        count: field.get("count").and_then(|count| count.whole()),
        sum: field.get("sum").and_then(|sum| money(&sum, rules)),
        period: period?,
    })
}

fn money(field: &Field, rules: &Rules) -> Option<(Decimal, Name)> {
    if rules.lacks_amount() {
        return field.refuse("`sum` needs `amount` and `currency` under `document`");
    }
    let parts = field.value.as_str().and_then(|text| text.trim().split_once(' '));
    let money = parts.and_then(|(amount, currency)| Some((exact_decimal(amount).ok()?, Name::from(currency.trim()))));
    money.filter(|(amount, _)| *amount > Decimal::ZERO).or_else(|| field.expected("an amount such as 500.00 EUR"))
}
