//! The HTTP interfaces, served on loopback from real databases.

mod api;
mod engine_rest;
mod harness;
