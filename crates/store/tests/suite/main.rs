//! The store contract. Every test runs on both databases.

mod assumptions;
mod batches;
mod bell;
mod finding;
mod fixtures;
mod leases;
mod opening;
mod queries;
mod queues;
mod tables;
