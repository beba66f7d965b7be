//! The HTTP interfaces, served on loopback from real databases.

mod api;
mod decisions;
mod engine_rest;
mod harness;
