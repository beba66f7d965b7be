//! Throwaway databases and servers, and an HTTP client, for Paraf's tests and benchmarks.
//!
//! Everything here blocks, and panics with the cause when it cannot do its job. Nothing is ever skipped.

mod client;
mod cutter;
mod database;
mod disk;
mod kafka;
mod oidc;
mod postgres;
mod programs;
mod proxies;
mod server;
mod tools;

use std::path::{Path, PathBuf};

pub use client::{Client, ConnectionError, Reply};
pub use cutter::{Cut, Cutter};
pub use database::{Backend, Database};
pub use disk::SmallDisk;
pub use kafka::Kafka;
pub use oidc::IdentityProvider;
pub use postgres::{Postgres, sql};
pub use proxies::Proxy;
pub use server::{ADMIN_PASSWORD, ADMIN_USER, Server, state_home};
pub use tools::{Daemon, Installer, eventually, free_port};

/// The folder that holds the workspace's `Cargo.toml`.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two levels below the root")
}

/// The folder of outside test suites, `../shared` beside the workspace, if it is there.
pub fn shared_folder() -> Option<PathBuf> {
    Some(workspace_root().parent()?.join("shared")).filter(|folder| folder.is_dir())
}
