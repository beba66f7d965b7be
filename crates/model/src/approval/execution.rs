//! The terms on which an approval is acted on.

use paraf_expr::{Name, Rule};

use super::business_system::target;
use super::reader::Field;
use super::rules::{Purpose, Rules};
use super::{BusinessSystem, WallTime};

#[derive(Debug, Default)]
pub struct Execution {
    /// What approving sets off, in words for the approver.
    pub description: Option<Name>,
    pub executors: Option<Rule>,
    /// The target that the engine itself calls.
    pub target: Option<Name>,
    /// The target that is asked what became of an attempt.
    pub status: Option<Name>,
    /// How long an approval holds.
    pub valid_for: Option<WallTime>,
    pub lease: Option<WallTime>,
    pub amendable: bool,
}

impl Execution {
    pub(super) fn read(field: &Field, rules: &Rules, asked: &BusinessSystem) -> Option<Self> {
        field.mapping(&["description", "executors", "target", "status", "validFor", "lease", "amendable"])?;
        let time = |key| field.get(key).and_then(|time| WallTime::read(&time));
        let flag = |flag: Field| flag.value.as_bool().or_else(|| flag.expected("true or false"));
        let execution = Self {
            description: field.get("description").and_then(|words| words.text()).map(Into::into),
            executors: field.get("executors").and_then(|executors| rules.compile(&executors, Purpose::Actors)),
            target: field.get("target").and_then(target),
            status: field.get("status").and_then(target),
            valid_for: time("validFor"),
            lease: time("lease"),
            amendable: field.get("amendable").and_then(flag).unwrap_or(false),
        };
        match (field.get("executors"), field.get("target"), field.get("status")) {
            (Some(_), Some(called), _) => {
                called.error("give `executors` for workers or `target` for Paraf to call, not both")
            }
            (None, None, Some(status)) => status.error("`status` needs `executors` or `target`"),
            (_, Some(called), _) => {
                let questioned = [&execution.status, &asked.source, &asked.guard];
                if execution.target.is_some() && questioned.contains(&&execution.target) {
                    called.error("`target` must be a target of its own, so that no question can be taken for an order");
                }
            }
            _ => {}
        }
        Some(execution)
    }
}
