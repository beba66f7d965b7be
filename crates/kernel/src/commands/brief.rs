//! What a proposer tells the reviewer beside the document.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::FieldChange;
use super::read_changes::compare;
use crate::approval::{Request, Submission};
use crate::{Code, Decided, Error, RootId, Tx, limits};

/// It has no proposed values of its own. Those are the document's, so a reviewer sees only what will be acted on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Brief {
    /// What fields of the document hold today.
    pub current: Map<String, Value>,
    pub reason: Option<String>,
    /// Where the data came from.
    pub sources: Vec<String>,
    pub consequences: Vec<String>,
}

pub struct BriefView {
    pub brief: Brief,
    /// From `current` to the document.
    pub changes: Vec<FieldChange>,
}

impl Brief {
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.sources.len().max(self.consequences.len()) > limits::BRIEF_ITEMS {
            let most = format!("a proposal may list {0} sources and {0} consequences", limits::BRIEF_ITEMS);
            return Err(Code::TooLarge.because(most));
        }
        let mut texts = self.reason.iter().chain(&self.sources).chain(&self.consequences);
        texts.try_for_each(|text| limits::at_most("each text of a proposal", text, limits::COMMENT))
    }
}

impl Tx<'_> {
    /// Whether a submission came with this one. Numbers are compared by value.
    pub(super) fn has_brief(&self, root: RootId, submission: &Submission, brief: Option<&Brief>) -> Decided<bool> {
        let stored: Option<Value> = submission.brief.map(|sealed| self.unseal_json(root, &sealed)).transpose()?;
        let mut changes = Vec::new();
        compare("", stored.as_ref(), brief.map(|brief| json!(brief)).as_ref(), &mut changes);
        Ok(changes.is_empty())
    }

    /// `shown` is the document as the caller sees it.
    pub(super) fn brief(&self, root: RootId, request: &Request, shown: &Value) -> Decided<Option<BriefView>> {
        let Some(sealed) = &request.submission.brief else { return Ok(None) };
        let mut brief: Brief = self.unseal_json(root, sealed)?;
        let current = self.masked(root, request, Value::Object(std::mem::take(&mut brief.current)))?;
        brief.current = current.as_object().cloned().unwrap_or_default();
        let mut changes = Vec::new();
        for (field, value) in &brief.current {
            compare(&paraf_model::yaml::child_pointer("", field), Some(value), shown.get(field), &mut changes);
        }
        Ok(Some(BriefView { brief, changes }))
    }
}
