//! Steps that drive and inspect BPMN processes.

mod actions;
mod expect;
mod instance;
mod requests;
mod values;
mod waits;
mod work;

use std::collections::BTreeSet;

use anyhow::Result;
use paraf_engine::rows::JobRow;
use paraf_engine::store::Query;

pub use actions::{action_in, action_names, perform};
pub use expect::{EXPECTATIONS, check};

use super::world::World;

/// Lines to add to a failure. A job fails out of any step's sight, and is often why an instance is not further.
pub async fn failed_jobs(world: &World<'_>) -> Result<String> {
    let jobs = world.engine.store().select(Query::of(JobRow::error().is_set())).await?;
    let note = |job: JobRow| Some(format!("\nnote: the job at {} has failed: {}", job.node, job.error?));
    Ok(jobs.into_iter().filter_map(note).collect::<BTreeSet<_>>().into_iter().collect())
}
