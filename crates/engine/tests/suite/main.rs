//! The engine as a library. Every test runs on both databases, under a clock that moves only when told.

mod authorization;
mod bpmn;
mod elements;
mod faults;
mod idempotency;
mod processes;
mod replicas;
mod script;
mod tampering;
mod tenants;
mod timers;
mod values;
mod wide_loops;
mod work;
mod world;
