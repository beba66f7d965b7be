//! Values and the expressions that compute them.

mod time;
mod value;

pub use time::Time;
pub use value::{File, Object, Value};

/// A short, immutable text that is cheap to clone: an id, a key or a variable name.
pub type Name = smol_str::SmolStr;
