//! A case as callers see it. What people wrote is left out once it has been erased.

use serde::{Deserialize, Serialize};

use super::{Case, CaseTask};
use crate::approval::{BlockCode, CONFLICT, RequestView};
use crate::chain::{Digest, Sealed};
use crate::commands::Label;
use crate::{Decided, Id, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseView {
    pub id: Id,
    pub case: Case,
    pub title: Option<String>,
    pub description: Option<String>,
    pub root_cause: Option<String>,
    pub resolution: Option<String>,
    pub tasks: Vec<CaseTaskView>,
    /// Each with whether Paraf has its content.
    pub files: Vec<(Digest, Label, bool)>,
    /// The one that it was opened for.
    pub request: Option<RequestView>,
    /// Why that cannot move, while the cause lasts.
    pub message: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseTaskView {
    pub task: CaseTask,
    pub title: Option<String>,
}

impl Case {
    pub(crate) fn texts(&self) -> impl Iterator<Item = Sealed> {
        let own = [self.opening.title, self.description, self.root_cause, self.resolution].into_iter();
        own.chain(self.tasks.iter().map(|task| task.title)).flatten().chain(self.files.iter().map(|file| file.label))
    }
}

impl Tx<'_> {
    /// The caller must be known to have a part in it.
    pub(crate) fn case_view(&self, id: Id) -> Decided<CaseView> {
        let (root, case) = (id.root, self.root(id.root).cases.get(id.n).expect("the case was found"));
        self.load_parts(case.texts().filter(|text| !self.is_erased(root, text)).map(|text| (root, text)))?;
        let task = |task: &CaseTask| Ok(CaseTaskView { task: task.clone(), title: self.text_of(root, task.title)? });
        let files = case.files.iter().filter(|file| !self.is_erased(root, &file.label));
        let files = files.map(|file| Ok((file.sha256, self.label(root, file)?, file.content.is_some())));
        Ok(CaseView {
            id,
            case: case.clone(),
            title: self.text_of(root, case.opening.title)?,
            description: self.text_of(root, case.description)?,
            root_cause: self.text_of(root, case.root_cause)?,
            resolution: self.text_of(root, case.resolution)?,
            tasks: case.tasks.iter().map(task).collect::<Decided<_>>()?,
            files: files.collect::<Decided<_>>()?,
            request: case.opening.cause.as_ref().map(|cause| self.view(cause.request)).transpose()?,
            message: self.message_of(case)?,
        })
    }

    fn message_of(&self, case: &Case) -> Decided<Option<String>> {
        let Some(cause) = case.opening.cause.as_ref().filter(|_| case.is_open()) else { return Ok(None) };
        if cause.code == BlockCode::ConflictingReport {
            return Ok(Some(CONFLICT.to_owned()));
        }
        let request = self.request(cause.request)?.1;
        let seats = request.open_seats().filter(|(step, _)| Some(&step.key) == cause.step.as_ref());
        let mut blocks = seats.filter_map(|(_, seat)| seat.block.as_ref()).chain(request.holds());
        Ok(blocks.find(|block| block.code == cause.code).map(|block| block.message.clone()))
    }
}
