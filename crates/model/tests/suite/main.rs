//! The crate's integration tests, in one binary.

mod approval;
mod bpmn;
mod bpmn_diagnostics;
mod source;
mod timer;
mod yaml;
