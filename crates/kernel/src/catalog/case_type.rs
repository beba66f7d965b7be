//! A kind of case, with what its cases start from.

use paraf_expr::{Candidate, Name};
use paraf_model::approval::{Priority, WorkingTime};
use serde::{Deserialize, Serialize};

use crate::access::{Access, Permission};
use crate::approval::BlockCode;
use crate::case::Severity;

/// One whose id is a block's code is for the cases that the engine opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CaseType {
    pub id: Name,
    pub name: Option<Name>,
    /// Who may open one, besides operators.
    #[serde(default)]
    pub openers: Vec<Candidate>,
    pub severity: Option<Severity>,
    pub priority: Option<Priority>,
    pub owner: Option<Name>,
    pub group: Option<Name>,
    pub due_after: Option<WorkingTime>,
    #[serde(default)]
    pub escalate: Vec<CaseEscalation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CaseEscalation {
    /// Without it, it fires when the case falls due.
    pub overdue_by: Option<WorkingTime>,
    pub to: Candidate,
}

impl CaseType {
    pub fn is_for_people(&self) -> bool {
        BlockCode::named(&self.id).is_none()
    }

    /// Whether the caller is among its openers, or an operator of the unit.
    pub fn admits(&self, access: &Access<'_>, unit: Option<&str>) -> bool {
        access.may_in(Permission::Correct, unit)
            || access.signed_in().is_ok_and(|user| access.home.is_among(user, &self.openers, unit))
    }
}
