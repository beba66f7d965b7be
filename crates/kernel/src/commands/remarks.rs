//! Writing and reading the comments and attachments of plain tasks.

use std::sync::Arc;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use crate::access::{Permission, Right};
use crate::chain::Digest;
use crate::process::{Event, Remark, Remarked, Wait, Written};
use crate::{Code, Command, Decided, Error, Id, Record, Tx, decode, encode, limits};

/// Whose remarks are meant.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Remarks {
    TaskComments(Id),
    InstanceComments(Id),
    Attachments(Id),
}

#[derive(Clone, Debug, Serialize)]
pub struct AddRemark {
    pub task: Id,
    pub remark: NewRemark,
}

#[derive(Clone, Debug, Serialize)]
pub enum NewRemark {
    /// With `instance`, which must be the task's, it is listed for that too.
    Comment {
        text: String,
        instance: Option<Id>,
    },
    Attachment {
        label: TaskFileLabel,
        content: Option<Upload>,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Upload {
    sha256: Digest,
    #[serde(skip)]
    bytes: Arc<[u8]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TaskFileLabel {
    pub name: Option<Name>,
    pub description: Option<String>,
    pub kind: Option<Name>,
    pub url: Option<String>,
}

/// For its author and for operators.
#[derive(Clone, Debug, Serialize)]
pub struct EditComment {
    pub among: Remarks,
    pub id: Id,
    pub text: String,
}

/// What was written is erased. For its author and for operators.
#[derive(Clone, Debug, Serialize)]
pub struct DeleteRemarks {
    pub among: Remarks,
    /// All of them where this is None.
    pub only: Option<Id>,
}

/// The newest first.
pub struct ReadRemarks(pub Remarks);

pub struct ReadTaskFile {
    pub task: Id,
    pub id: Id,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemarkView {
    pub id: Id,
    pub task: Id,
    pub by: Option<Name>,
    pub at: Time,
    /// None for a task of no process.
    pub root_instance: Option<Id>,
    pub said: RemarkContent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RemarkContent {
    Comment { text: String, instance: Option<Id> },
    Attachment(TaskFileLabel),
}

impl Upload {
    pub fn of(bytes: Arc<[u8]>) -> Self {
        Self { sha256: Digest::of(&bytes), bytes }
    }
}

impl Remarks {
    fn subject(self) -> Id {
        let (Self::TaskComments(id) | Self::InstanceComments(id) | Self::Attachments(id)) = self;
        id
    }

    /// With whether the caller may change those of others.
    fn read(self, tx: &Tx<'_>) -> Decided<(Remarked, bool)> {
        let (id, is_task) = (self.subject(), !matches!(self, Self::InstanceComments(_)));
        let missing = || Error::not_found(if is_task { "task" } else { "process instance" }, id);
        let root = tx.reach(id)?.filter(|root| root.audit.is_none()).ok_or_else(missing)?;
        let mut found = Remarked::read(tx.journal(id.root)?, id.n, is_task).ok_or_else(missing)?;
        let process = match found.definition {
            Some(definition) => tx.definition(definition)?.info.key.clone(),
            None => Name::default(),
        };
        if !root.runtime.waits.get(&id.n).and_then(Wait::task).is_some_and(|task| tx.access.takes_part_in(task)) {
            tx.access.require_on(Right::Read, &process)?;
        }
        let of_files = matches!(self, Self::Attachments(_));
        found.remarks.retain(|_, written| matches!(written.remark, Remark::Attachment { .. }) == of_files);
        let operates = tx.access.may(Permission::Operate) || tx.access.require_on(Right::Operate, &process).is_ok();
        Ok((found, operates))
    }

    /// Erases the parts of one remark or of all, once the caller is known to be allowed to.
    fn take_back(self, tx: &mut Tx<'_>, only: Option<Id>, verb: &str) -> Decided<Vec<(u32, Written)>> {
        let ((found, operates), subject) = (self.read(tx)?, self.subject());
        let is_meant = |(n, _): &(u32, Written)| only.is_none_or(|id| id == subject.root.with(*n));
        let meant: Vec<_> = found.remarks.into_iter().filter(is_meant).collect();
        if let Some(id) = only.filter(|_| meant.is_empty()) {
            return Err(Error::not_found("comment or attachment", id).into());
        }
        let caller = tx.access.actor_in(&tx.root(subject.root).tenant);
        if !operates && meant.iter().any(|(_, written)| written.by != caller) {
            return Err(Code::NotPermitted.because("only its author or an operator may change this").into());
        }
        if !meant.is_empty() {
            let entity = if matches!(self, Self::Attachments(_)) { "Attachment" } else { "Comment" };
            tx.log(entity, &format!("{verb}{entity}"), subject, Vec::new())?;
        }
        let parts = meant.iter().flat_map(|(_, written)| written.remark.parts());
        parts.for_each(|sealed| tx.record(Record::PartDropped(subject.root.with(sealed.part))));
        Ok(meant)
    }
}

impl Tx<'_> {
    /// Keeps an open task's count of its remarks.
    fn count_remark(&mut self, task: Id, remark: &Remark, change: i32) -> Decided<()> {
        self.update_task(task, |task| {
            let count = match remark {
                Remark::Comment { .. } => &mut task.details.comments,
                Remark::Attachment { .. } => &mut task.details.attachments,
            };
            *count = count.saturating_add_signed(change);
        })
    }
}

fn check_comment(text: &str) -> Result<(), Error> {
    if text.is_empty() {
        return Err(Code::InvalidRequest.because("a comment needs a message"));
    }
    limits::at_most("a comment", text, limits::COMMENT)
}

impl TaskFileLabel {
    fn check(&self, content: Option<&Upload>) -> Result<(), Error> {
        super::optional_name("an attachment's name", self.name.as_ref())?;
        super::optional_name("an attachment's type", self.kind.as_ref())?;
        let mut texts = self.description.iter().chain(&self.url);
        texts.try_for_each(|text| limits::at_most("an attachment's description or address", text, limits::COMMENT))?;
        if self.url.as_ref().is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
            return Err(Code::InvalidRequest.because("an attachment's address must begin with https:// or http://"));
        }
        match content {
            None if self.url.is_none() => Err(Code::InvalidRequest.because("an attachment needs content or a url")),
            Some(content) if content.bytes.len() > limits::FILE => {
                Err(Code::TooLarge.because(format!("an attachment may have {} MiB", limits::FILE >> 20)))
            }
            _ => Ok(()),
        }
    }
}

impl Command for AddRemark {
    type Reply = RemarkView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RemarkView> {
        let (taken, root) = (tx.own_task(self.task)?, self.task.root);
        let details = &taken.task.details;
        if (details.comments + details.attachments) as usize >= limits::REMARKS {
            let message = format!("a task may have {} comments and attachments", limits::REMARKS);
            return Err(Code::TooLarge.because(message).into());
        }
        let own_instance = tx.root(root).runtime.instance_of(self.task.n).map(|(n, _)| root.with(n));
        let (entity, remark, said) = match &self.remark {
            NewRemark::Comment { text, instance } => {
                check_comment(text)?;
                if instance.is_some() && *instance != own_instance {
                    return Err(Code::InvalidRequest.because("the task is not in that process instance").into());
                }
                let remark =
                    Remark::Comment { text: tx.seal(root, text.as_bytes(), false), instance: instance.map(|id| id.n) };
                ("Comment", remark, RemarkContent::Comment { text: text.clone(), instance: *instance })
            }
            NewRemark::Attachment { label, content } => {
                label.check(content.as_ref())?;
                let content = content.as_ref().map(|content| tx.seal(root, &content.bytes, false));
                let remark = Remark::Attachment { label: tx.seal(root, &encode(label), false), content };
                ("Attachment", remark, RemarkContent::Attachment(label.clone()))
            }
        };
        tx.log(entity, &format!("Add{entity}"), self.task, Vec::new())?;
        let (n, by) = (tx.next_number(root), tx.access.actor_in(&tx.root(root).tenant));
        tx.emit(root, Event::Remarked { n, on: self.task.n, remark: Some(Box::new(remark.clone())) });
        tx.count_remark(self.task, &remark, 1)?;
        let root_instance = own_instance.map(|_| root.with(0));
        Ok(RemarkView { id: root.with(n), task: self.task, by, at: tx.now, root_instance, said })
    }
}

impl Command for EditComment {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        check_comment(&self.text)?;
        let root = self.id.root;
        for (n, Written { task, remark, .. }) in self.among.take_back(tx, Some(self.id), "Update")? {
            let Remark::Comment { instance, .. } = remark else {
                return Err(Error::not_found("comment", self.id).into());
            };
            let remark = Remark::Comment { text: tx.seal(root, self.text.as_bytes(), false), instance };
            tx.emit(root, Event::Remarked { n, on: task, remark: Some(Box::new(remark)) });
            tx.update_task(root.with(task), |_| {})?;
        }
        Ok(())
    }
}

impl Command for DeleteRemarks {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let root = self.among.subject().root;
        for (n, Written { task, remark, .. }) in self.among.take_back(tx, self.only, "Delete")? {
            tx.emit(root, Event::Remarked { n, on: task, remark: None });
            tx.count_remark(root.with(task), &remark, -1)?;
        }
        Ok(())
    }
}

impl Command for ReadRemarks {
    type Reply = Vec<RemarkView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<RemarkView>> {
        let ((found, _), root) = (self.0.read(tx)?, self.0.subject().root);
        tx.load_parts(found.remarks.values().filter_map(|written| Some((root, written.remark.parts().next()?))))?;
        let root_instance = found.definition.map(|_| root.with(0));
        let view = |(n, Written { task, remark, by, at })| {
            let said = match remark {
                Remark::Comment { text, instance } => RemarkContent::Comment {
                    text: String::from_utf8_lossy(tx.unseal(root, &text)?).into_owned(),
                    instance: instance.map(|n| root.with(n)),
                },
                Remark::Attachment { label, .. } => RemarkContent::Attachment(decode(tx.unseal(root, &label)?)?),
            };
            Ok(RemarkView { id: root.with(n), task: root.with(task), by, at, root_instance, said })
        };
        let mut views = found.remarks.into_iter().rev().map(view).collect::<Decided<Vec<_>>>()?;
        views.sort_by_key(|view| std::cmp::Reverse(view.at));
        Ok(views)
    }
}

impl Command for ReadTaskFile {
    type Reply = (TaskFileLabel, Vec<u8>);
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        let ((found, _), root) = (Remarks::Attachments(self.task).read(tx)?, self.task.root);
        match found.remarks.get(&self.id.n).filter(|_| self.id.root == root).map(|written| &written.remark) {
            Some(Remark::Attachment { label, content: Some(content) }) => {
                Ok((decode(tx.unseal(root, label)?)?, tx.unseal(root, content)?.to_vec()))
            }
            _ => Err(Error::not_found("attachment with content", self.id).into()),
        }
    }
}
