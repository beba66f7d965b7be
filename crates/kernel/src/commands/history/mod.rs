//! Deleting history, and annotating the operation log.

mod annotate;
mod delete;
mod expire;
mod read;

pub use annotate::AnnotateOperation;
pub use delete::{DeleteHistory, ForgetVariables, RequireUnheld};
pub use expire::{ExpireHistory, OrderCleanup};
pub use read::ReadPastFailure;

use super::holds::people_of;
use crate::process::History;
use crate::{Decided, RootId, Tx};

impl Tx<'_> {
    /// A process's history is held with each document that it submitted, and with each person who took part in it.
    fn is_history_held(&self, root: RootId, history: &History) -> Decided<bool> {
        let tasks = history.waits.values().flat_map(|wait| wait.tasks());
        let given = tasks.flat_map(|(_, task)| task.assignee.iter().chain(&task.details.owner));
        let mut people: Vec<_> = history.actors.iter().chain(given).collect();
        let documents: Vec<_> = history.requests().iter().map(|request| request.root).collect();
        self.load(&documents)?;
        for id in documents {
            let Some(submitted) = self.stored(id)? else { continue };
            if !submitted.retention.holds.is_empty() {
                return Ok(true);
            }
            people.extend(submitted.document.iter().flat_map(|document| people_of(document)));
        }
        let catalog = self.consulted(self.catalog(&self.root(root).tenant)?.root)?;
        let mut held = catalog.into_iter().flat_map(|it| &it.retention.holds).filter_map(|hold| hold.user.as_ref());
        Ok(held.any(|user| people.contains(&user)))
    }
}
