//! Rights on one process or one topic, for those whom a built-in role would give too much.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{Access, Permission};
use crate::process::Wait;
use crate::{Code, Decided, Error, Id, Tx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Right {
    Start,
    Read,
    /// On its external tasks and user tasks, and by messages and variables. It includes reading.
    Work,
    /// It includes all others.
    Operate,
}

/// It has either a process or a topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entitlement {
    pub may: Vec<Right>,
    /// The key of a process, in all its versions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Name>,
}

/// All that somebody without the built-in role has a right on.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub processes: Vec<Name>,
    pub topics: Vec<Name>,
}

impl Right {
    fn everywhere(self) -> Permission {
        match self {
            Self::Start | Self::Work => Permission::Run,
            Self::Read => Permission::Inspect,
            Self::Operate => Permission::Operate,
        }
    }

    fn includes(self, other: Self) -> bool {
        self == other || self == Self::Operate || (self, other) == (Self::Work, Self::Read)
    }

    fn refusal(self) -> Error {
        let (roles, right) = (self.everywhere().roles().join(" or "), format!("{self:?}").to_lowercase());
        Code::NotPermitted.because(format!(
            "this needs the role {roles} without a scope, or the permission to {right} this process or topic"
        ))
    }
}

impl Access<'_> {
    /// What the caller and their groups are given by name, whatever their roles, within their token's scope.
    pub fn entitled(&self, right: Right) -> Bounds {
        let user = self.user.filter(|user| user.active && self.agency.is_none());
        let groups = user.iter().flat_map(|user| &user.groups).filter_map(|id| self.home.groups.get(id));
        let all = user.iter().flat_map(|user| &user.permissions).chain(groups.flat_map(|group| &group.permissions));
        let mut bounds = Bounds::default();
        for given in all.filter(|given| given.may.iter().any(|own| own.includes(right))) {
            bounds.processes.extend(given.process.clone());
            bounds.topics.extend(given.topic.clone());
        }
        match self.scope() {
            Some(scope) => scope.narrow(right.everywhere(), bounds, self.has_role_for(right.everywhere(), None)),
            None => bounds,
        }
    }

    /// None where a role gives the right everywhere. Somebody who has it nowhere is refused.
    pub fn bounds(&self, right: Right) -> Result<Option<Bounds>, Error> {
        if self.may(right.everywhere()) {
            return Ok(None);
        }
        let bounds = self.entitled(right);
        if bounds.processes.is_empty() && bounds.topics.is_empty() { Err(right.refusal()) } else { Ok(Some(bounds)) }
    }

    pub fn require_on(&self, right: Right, process: &Name) -> Result<(), Error> {
        if self.bounds(right)?.is_none_or(|bounds| bounds.processes.contains(process)) {
            Ok(())
        } else {
            Err(right.refusal())
        }
    }
}

impl Tx<'_> {
    /// `id` is that of a running instance, a token or a wait, or of a definition or one of its start events' waits.
    pub(crate) fn require_on(&self, right: Right, id: Id) -> Decided<()> {
        match self.access.bounds(right)? {
            Some(bounds) if !self.is_within(&bounds, id)? => Err(right.refusal().into()),
            _ => Ok(()),
        }
    }

    /// A topic covers its external tasks, and nothing else.
    pub(crate) fn is_within(&self, bounds: &Bounds, id: Id) -> Decided<bool> {
        let task = self.reach(id)?.and_then(|root| root.runtime.waits.get(&id.n)).and_then(Wait::external_task);
        if task.is_some_and(|task| bounds.topics.contains(&task.topic)) {
            return Ok(true);
        }
        Ok(!bounds.processes.is_empty()
            && self.definition_at(id)?.is_some_and(|it| bounds.processes.contains(&it.info.key)))
    }

    /// Workers also read and write the variables of an instance for as long as it has a task on their topic.
    pub(crate) fn require_on_variables(&self, right: Right, scope: Id) -> Decided<()> {
        let Some(bounds) = self.access.bounds(right)? else { return Ok(()) };
        let served = self.reach(scope)?.is_some_and(|root| {
            let instance = |n| root.runtime.instance_of(n).map(|(instance, _)| instance);
            let on_topic = |wait: &Wait| wait.external_task().is_some_and(|task| bounds.topics.contains(&task.topic));
            root.runtime.waits.iter().any(|(&n, wait)| on_topic(wait) && instance(n) == instance(scope.n))
        });
        if served { Ok(()) } else { self.require_on(right, scope) }
    }
}
