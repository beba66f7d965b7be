//! The crate's integration tests, in one binary.

mod approval;
mod bpmn;
mod bpmn_diagnostics;
mod bpmn_tables;
mod dmn;
mod rule_tables;
mod source;
mod timer;
mod yaml;
