//! The engine as a library. Every test runs on both databases, under a clock that moves only when told.

mod authorization;
mod bpmn;
mod calendars;
mod connector;
mod delegates;
mod elements;
mod faults;
mod idempotency;
mod import;
mod listeners;
mod overlap;
mod priorities;
mod processes;
mod replicas;
mod script;
mod sealing;
mod stand_ins;
mod tampering;
mod tenants;
mod timeouts;
mod timers;
mod values;
mod wide_loops;
mod work;
mod world;
