//! Comments and attachments on tasks. They are in the journal alone, and what people wrote is in sealed parts.

use std::collections::BTreeMap;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{Event, JournalEntry, Runtime};
use crate::RootId;
use crate::chain::Sealed;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Remark {
    /// `instance` is set where the comment is listed for the task's instance too.
    Comment {
        text: Sealed,
        instance: Option<u32>,
    },
    Attachment {
        label: Sealed,
        content: Option<Sealed>,
    },
}

/// A remark, with who last wrote it and when.
pub(crate) struct Written {
    pub task: u32,
    pub remark: Remark,
    pub by: Option<Name>,
    pub at: Time,
}

/// What a journal says of one task or instance, open or ended.
pub(crate) struct Remarked {
    /// None for a task of no process.
    pub definition: Option<RootId>,
    pub remarks: BTreeMap<u32, Written>,
}

impl Remark {
    pub(crate) fn parts(&self) -> impl Iterator<Item = Sealed> + use<> {
        match *self {
            Self::Comment { text, .. } => [Some(text), None],
            Self::Attachment { label, content } => [Some(label), content],
        }
        .into_iter()
        .flatten()
    }
}

impl Remarked {
    /// None where `subject` has never been a task, or without `is_task` an instance.
    pub fn read(journal: &[JournalEntry], subject: u32, is_task: bool) -> Option<Self> {
        let (mut runtime, mut existed) = (Runtime::default(), false);
        let mut found = Self { definition: None, remarks: BTreeMap::new() };
        for (entry, event) in journal.iter().flat_map(|entry| entry.events.iter().map(move |event| (entry, event))) {
            runtime.apply(event);
            match event {
                Event::InstanceStarted { n, .. } => existed |= *n == subject && !is_task,
                Event::WaitOpened { n, wait } => existed |= *n == subject && is_task && wait.task().is_some(),
                Event::Remarked { n, remark: None, .. } => drop(found.remarks.remove(n)),
                Event::Remarked { n, on, remark: Some(remark) }
                    if *on == subject
                        || matches!(**remark, Remark::Comment { instance, .. } if instance == Some(subject)) =>
                {
                    let written =
                        Written { task: *on, remark: (**remark).clone(), by: entry.actor.clone(), at: entry.at };
                    found.remarks.insert(*n, written);
                }
                _ => {}
            }
            found.definition = runtime.instance_of(subject).map(|(_, it)| it.definition).or(found.definition);
        }
        existed.then_some(found)
    }
}
