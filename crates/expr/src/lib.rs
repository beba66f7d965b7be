//! Values and the expressions that compute them.
//!
//! One JUEL parser serves two dialects: [`Expression`] follows Camunda 7, and [`Rule`] is strict and exact.
//! A [`Script`] is JavaScript in a sandbox, and [`feel`] is the language of decisions.
//! Nothing here does I/O, and the time of day comes from the caller.

mod decimal;
pub mod effort;
mod error;
pub mod feel;
mod java;
mod json;
mod json_limits;
mod process;
mod rule;
mod syntax;
mod time;
mod value;
mod xml;

pub use decimal::{exact_decimal, exact_product, exact_sum};
pub use error::{EvalError, SyntaxError, abridged};
pub use jiff::tz::TimeZone;
pub use json_limits::{JsonExcess, MAX_NUMBER_CHARS, MAX_VALUES, check_json, is_reserved_key, read_json};
pub use process::{Expression, Host, Scope, Script};
pub use rule::{
    Candidate, Checked, Climb, Datum, Declared, Descent, Function, Kind, Layout, Rule, RuleBook, RuleScope,
};
pub use time::Time;
pub use value::{File, Object, Value};
pub use xml::check_xml_breadth;

/// A short, immutable text that is cheap to clone: an id, a key or a variable name.
pub type Name = smol_str::SmolStr;
