//! What callers were told has happened. The journals must say just that: nothing lost, nothing twice, nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use paraf_engine::process::{Ending, Event, JournalEntry, Stored, WaitKind};
use paraf_engine::{Code, Error, Id, RootId, Value};
use parking_lot::Mutex;

use super::payments::Payments;
use crate::inspector::{Known, News};
use crate::letter::Letter;

/// Words from each way in which these models can fail.
const CAUSES: &[&str] = &[
    "missing",
    "no event catches the error APPROVAL",
    "nothing catches the escalation",
    "is suspended",
    "the document cannot be submitted",
];

#[derive(Default)]
pub struct Book {
    /// Most commands set the variable `mark` to a number of their own. These are of the step's accepted ones.
    pub marks: BTreeMap<i64, Reach>,
    pub last_mark: i64,
    /// The tasks that were completed in this step.
    pub completed: BTreeSet<Id>,
    /// The tasks for which the delegate was called in this step.
    pub calls: Arc<Mutex<Vec<Id>>>,
    pub locks: BTreeMap<Id, &'static str>,
    pub payments: Payments,
    handled: BTreeMap<RootId, Handling>,
    closed: BTreeSet<Id>,
    /// The instances that have completed.
    finished: BTreeSet<Id>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    OneRoot,
    AllThatWait,
}

/// How far a root's tokens were moved other than by its model.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    #[default]
    ByTheModel,
    /// A path may have ended before its join.
    Disturbed,
    Modified,
}

impl Book {
    pub fn handling(&self, root: RootId) -> Handling {
        self.handled.get(&root).copied().unwrap_or_default()
    }

    pub fn handle(&mut self, root: RootId, how: Handling) {
        self.handled.insert(root, how.max(self.handling(root)));
    }

    pub fn has_completed(&self, instance: Id) -> bool {
        self.finished.contains(&instance)
    }

    pub fn reconcile(&mut self, news: &News, roots: &BTreeMap<RootId, Known>) {
        self.reconcile_marks(news);
        let (completed, calls) = (std::mem::take(&mut self.completed), std::mem::take(&mut *self.calls.lock()));
        assert!(calls.iter().all(|task| !self.closed.contains(task)), "a delegate was called for a task that is over");
        for (root, event) in news.iter().flat_map(|(root, entry)| entry.events.iter().map(|event| (*root, event))) {
            if let Event::WaitChanged { kind: WaitKind::Job(job), .. } = event {
                job.error.iter().for_each(|error| assert!(has_known_cause(error), "a job failed: {error}"));
            }
            if let Event::InstanceEnded { n, ending: Ending::Completed } = event {
                assert!(self.finished.insert(root.with(*n)), "an instance completed twice");
            }
            let &Event::WaitClosed { n, canceled } = event else { continue };
            assert!(self.closed.insert(root.with(n)), "a wait closed twice");
            let was_done = match roots[&root].history.waits[&n].last() {
                WaitKind::Task(task) if !task.governed => completed.contains(&root.with(n)),
                WaitKind::ExternalTask(_) => completed.iter().chain(&calls).any(|task| *task == root.with(n)),
                _ => continue,
            };
            // A task that an error has left behind stands for the next of its loop.
            let is_plain = self.handling(root) == Handling::ByTheModel;
            assert!(canceled || was_done || !is_plain, "history has a completion that nobody made");
        }
        let mut plain = completed.iter().filter(|task| self.handling(task.root) == Handling::ByTheModel);
        assert!(plain.all(|task| self.closed.contains(task)), "a completion was acknowledged, and the task is open");
    }

    fn reconcile_marks(&mut self, news: &News) {
        let (accepted, mut written) = (std::mem::take(&mut self.marks), BTreeMap::<i64, BTreeSet<RootId>>::new());
        for (root, entry) in news {
            for mark in marks_in(entry) {
                assert!(accepted.contains_key(&mark), "a command that was not accepted has taken effect: {mark}");
                assert!(written.entry(mark).or_default().insert(*root), "a command has taken effect twice: {mark}");
            }
        }
        for (mark, _) in accepted.iter().filter(|(_, reach)| **reach == Reach::OneRoot) {
            let roots = written.get(mark).map_or(0, BTreeSet::len);
            assert_eq!(roots, 1, "an accepted command has not taken effect in just one root: {mark}");
        }
    }
}

/// An engine that stumbles over its own state says that something is missing which the caller never named.
pub fn require_foreseen(error: &Error, letter: &Letter) {
    let is_foreseen = match error.code {
        Code::ExecutionFailed => has_known_cause(&error.message),
        Code::NotFound => {
            let mut words = error.message.split([' ', '\'']);
            words.all(|word| word.parse::<Id>().is_err() || letter.text.contains(word))
        }
        _ => true,
    };
    assert!(is_foreseen, "a command failed for no cause that its model has: {error}");
}

fn has_known_cause(message: &str) -> bool {
    CAUSES.iter().any(|cause| message.contains(cause))
}

fn marks_in(entry: &JournalEntry) -> BTreeSet<i64> {
    let mark = |event: &Event| match event {
        Event::VariableSet { name, value: Stored::Inline(Value::Long(mark)), .. } if name == "mark" => Some(*mark),
        _ => None,
    };
    entry.events.iter().filter_map(mark).collect()
}
