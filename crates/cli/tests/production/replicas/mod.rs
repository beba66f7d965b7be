//! Replicas on one PostgreSQL, and what goes wrong around them.

mod chaos;
mod connecting;
mod executor;
