//! The HTTP interfaces, served on loopback from real databases.

mod api;
mod compatibility_page;
mod conversation;
mod decisions;
mod engine_rest;
mod first_pages;
mod harness;
