//! Reads BPMN and approval files into one checked graph.

mod diagnostic;
mod graph;

pub use diagnostic::{Diagnostic, Severity};
pub use graph::*;
