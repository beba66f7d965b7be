//! What the parsers and the server make of input that is broken, or past a limit. docs/limits.md has the commands.

#[allow(dead_code)]
#[path = "../suite/program.rs"]
mod program;

mod fuzz;
mod limits;
mod openapi;

use std::ops::Range;

/// Those of `PARAF_SEEDS`, for a long run.
fn chosen_seeds() -> Option<Range<u64>> {
    let range = std::env::var("PARAF_SEEDS").ok()?;
    let (from, to) = range.split_once("..").expect("PARAF_SEEDS is a range such as 100..200");
    Some(from.parse().unwrap()..to.parse().unwrap())
}
