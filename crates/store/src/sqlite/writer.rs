//! The thread that writes. All that waits for it, commits and leases alike, shares one transaction and one flush.

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::commit::{self, Texts};
use super::log::{self, Log};
use super::query;
use crate::query::Sql;
use crate::{Commit, Outcome, Rows, StoreError};

pub(super) struct Writer {
    /// Both are there until it is dropped.
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

pub(super) enum Work {
    Commits(Vec<Arc<Commit>>),
    Statement(Sql),
}

/// One of the two is empty.
pub(super) type Done = (Vec<Outcome>, Rows);
type Job = (Work, oneshot::Sender<Result<Done, StoreError>>);

impl Writer {
    pub fn start(connection: Connection) -> Result<Self, StoreError> {
        let (sender, jobs) = mpsc::channel();
        let thread = std::thread::Builder::new().name("paraf-sqlite".to_owned()).spawn(move || {
            let (mut texts, mut log) = (Texts::new(), Log::of(&connection));
            while let Ok(first) = jobs.recv() {
                serve(&connection, &mut texts, [first].into_iter().chain(jobs.try_iter()).collect());
                log.bound(&connection);
            }
        });
        let thread = thread.map_err(|error| StoreError::Unusable(error.to_string()))?;
        Ok(Self { jobs: Some(sender), thread: Some(thread) })
    }

    pub async fn run(&self, work: Work) -> Result<Done, StoreError> {
        let (sender, done) = oneshot::channel();
        drop(self.jobs.as_ref().map(|jobs| jobs.send((work, sender))));
        done.await.unwrap_or_else(|_| Err(StoreError::Unknown("the writer has stopped".to_owned())))
    }
}

impl Drop for Writer {
    /// Waits for the connection to close, which leaves the whole database in its one file.
    fn drop(&mut self) {
        self.jobs = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

fn serve(connection: &Connection, texts: &mut Texts, jobs: Vec<Job>) {
    match transact(connection, texts, &jobs) {
        Ok(results) => jobs.into_iter().zip(results).for_each(|((_, caller), done)| drop(caller.send(Ok(done)))),
        // Nothing was written, and one's fault is not its neighbours'.
        Err(StoreError::Conflict(_) | StoreError::Refused(_)) if jobs.len() > 1 => {
            jobs.into_iter().for_each(|job| serve(connection, texts, vec![job]));
        }
        Err(error) => jobs.into_iter().for_each(|(_, caller)| drop(caller.send(Err(error.clone())))),
    }
}

fn transact(connection: &Connection, texts: &mut Texts, jobs: &[Job]) -> Result<Vec<Done>, StoreError> {
    let execute = |text| connection.prepare_cached(text)?.execute([]);
    execute("BEGIN IMMEDIATE")?;
    let results = jobs.iter().map(|(work, _)| match work {
        Work::Commits(batch) => Ok((commit::write(connection, texts, batch)?, Rows::new())),
        Work::Statement(sql) => Ok((Vec::new(), query(connection, sql)?)),
    });
    let results = results
        .collect::<Result<_, StoreError>>()
        .and_then(|results| execute("COMMIT").map(|_| results).map_err(|error| StoreError::Unknown(error.to_string())));
    let erases = |(work, _): &Job| matches!(work, Work::Commits(batch) if batch.iter().any(|commit| commit.erases()));
    if !connection.is_autocommit() {
        drop(execute("ROLLBACK"));
    } else if jobs.iter().any(erases) {
        // The log has earlier states of the pages. If a reader keeps it from being emptied, it is overwritten later.
        log::empty(connection);
    }
    results
}
