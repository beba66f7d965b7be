//! Starting, signalling and ending process instances.

use paraf_expr::{Name, Time};
use paraf_model::NodeKind;
use serde::{Deserialize, Serialize};

use crate::access::{DEFAULT_TENANT, Right};
use crate::catalog::{Definition, DefinitionInfo, Family};
use crate::process::{At, Event, History, Run, Skip, Start, Variables};
use crate::{Code, Command, Decided, Error, Id, RootId, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct StartProcess {
    pub definition: DefinitionRef,
    pub business_key: Option<Name>,
    pub variables: Variables,
    /// Whether to reply with the instance's variables, also where it has already ended.
    pub return_variables: bool,
}

#[derive(Clone, Debug, Serialize)]
pub enum DefinitionRef {
    Id(RootId),
    /// The latest version. Without a tenant: that of the caller's own tenant, else that of the default tenant.
    Key {
        key: Name,
        tenant: Option<Name>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstanceView {
    pub id: Id,
    pub tenant: Name,
    pub definition: DefinitionInfo,
    pub business_key: Option<Name>,
    pub started: Time,
    pub ended: bool,
    pub variables: Option<Variables>,
}

/// Moves on a token that waits in a receive task or a catch event, whatever it was waiting for.
#[derive(Clone, Debug, Serialize)]
pub struct Signal {
    pub execution: Id,
    pub variables: Variables,
}

#[derive(Clone, Debug, Serialize)]
pub struct CancelInstance {
    pub instance: Id,
    pub reason: Option<String>,
    pub skip: Skip,
}

/// Removes an instance, running or not, with all its history.
pub struct EraseInstance {
    pub root: RootId,
}

impl<'a> Tx<'a> {
    pub(super) fn process(&self, wanted: &DefinitionRef) -> Decided<&'a Definition> {
        self.deployed(Family::Process, wanted)
    }

    /// A definition that the caller may use and that has not been deleted.
    pub(super) fn deployed(&self, family: Family, wanted: &DefinitionRef) -> Decided<&'a Definition> {
        let missing = |named: &dyn std::fmt::Display| Error::not_found(&format!("{} definition", family.name()), named);
        match wanted {
            DefinitionRef::Id(id) => {
                let definition = self.definition(*id)?;
                let DefinitionInfo { tenant, key, .. } = &definition.info;
                let usable = tenant == DEFAULT_TENANT || self.access.reaches(tenant);
                let series = usable.then(|| self.catalog(tenant)).transpose()?.and_then(|all| all.series(family, key));
                let listed =
                    series.is_some_and(|series| series.releases.iter().any(|release| release.definition == *id));
                if listed { Ok(definition) } else { Err(missing(id).into()) }
            }
            DefinitionRef::Key { key, tenant } => {
                let mut latest = self.catalog(&self.access.tenant(tenant.as_ref())?)?.latest(family, key);
                if latest.is_none() && tenant.is_none() {
                    latest = self.catalog(DEFAULT_TENANT)?.latest(family, key);
                }
                self.definition(latest.ok_or_else(|| missing(key))?.definition)
            }
        }
    }

    /// Takes up a process instance. The route of a request is an instance too, and is not reached this way.
    pub(super) fn resume_process<'t>(&'t mut self, scope: Id) -> Decided<(Run<'t, 'a>, At<'a>)> {
        self.require_process(scope)?;
        let run = Run::new(self);
        let at = run.at(scope)?;
        Ok((run, at))
    }

    pub(super) fn require_process(&self, scope: Id) -> Decided<()> {
        let root = self.reach(scope)?.filter(|root| root.document.is_none());
        match root.and_then(|root| root.runtime.instance_of(scope.n)) {
            Some(_) => Ok(()),
            None => Err(Error::not_found("running instance or execution", scope).into()),
        }
    }

    /// Starts an instance by a start event's subscription, if that is still open.
    pub(super) fn start_by(
        &mut self,
        subscription: Id,
        variables: &Variables,
        business_key: Option<&Name>,
    ) -> Decided<Option<InstanceView>> {
        let definition = self.process(&DefinitionRef::Id(subscription.root))?;
        let mut run = Run::new(self);
        let started = run.deliver(subscription, variables, business_key.cloned())?;
        run.settle()?;
        Ok(started.map(|id| self.started(id, definition)))
    }

    /// An instance that this command has started.
    pub(super) fn started(&self, id: Id, definition: &Definition) -> InstanceView {
        let root = self.root(id.root);
        // From the events, because the instance may have ended.
        let business_key = self.events(id.root).iter().rev().find_map(|event| match event {
            Event::BusinessKeySet { n, key } if *n == id.n => Some(key.clone()),
            Event::InstanceStarted { n, instance } if *n == id.n => Some(instance.business_key.clone()),
            _ => None,
        });
        InstanceView {
            id,
            tenant: root.tenant.clone(),
            definition: definition.info.clone(),
            business_key: business_key.flatten(),
            started: self.now,
            ended: !root.runtime.instances.contains_key(&id.n),
            variables: None,
        }
    }
}

impl Command for StartProcess {
    type Reply = InstanceView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<InstanceView> {
        tx.access.bounds(Right::Start)?;
        let definition = tx.process(&self.definition)?;
        tx.access.require_on(Right::Start, &definition.info.key)?;
        let Some(node) = definition.graph.initial else {
            let message =
                format!("'{}' has several start events and no plain one; send a message", definition.info.key);
            return Err(Code::InvalidRequest.because(message).into());
        };
        let (node, business_key, mut run) = (&definition.graph[node], self.business_key.clone(), Run::new(tx));
        let id = run.start_root(Start { definition, node, business_key, variables: &self.variables })?;
        run.settle()?;
        let variables = self.return_variables.then(|| last_values(tx, id)).transpose()?;
        Ok(InstanceView { variables, ..tx.started(id, definition) })
    }
}

/// Read from the events, because an instance that has ended has no variables left.
pub(super) fn last_values(tx: &Tx<'_>, instance: Id) -> Decided<Variables> {
    let mut history = History::default();
    history.replay(tx.events(instance.root), tx.now);
    let kept = history.variables.into_values().filter(|record| record.scope == instance.n && !record.removed);
    kept.map(|record| Ok((record.name, tx.value(instance.root, &record.value)?))).collect()
}

impl Command for Signal {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.require_on(Right::Work, self.execution)?;
        let (mut run, at) = tx.resume_process(self.execution)?;
        let at = run.lone_activity_or(at)?;
        if !run.is_active(at.id) || !matches!(at.node.kind, NodeKind::Catch(_)) {
            return Err(Code::InvalidRequest
                .because("the execution is not waiting in a receive task or catch event")
                .into());
        }
        run.set_all(at, &self.variables)?;
        run.leave(at)?;
        run.settle()
    }
}

impl Command for CancelInstance {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.require_on(Right::Operate, self.instance)?;
        let reason = super::optional_reason(self.reason.as_deref())?.map(str::to_owned);
        let (mut run, at) = tx.resume_process(self.instance)?;
        if !run.runtime(at.id.root).instances.contains_key(&at.id.n) {
            return Err(Error::not_found("running instance", self.instance).into());
        }
        run.tx.log("ProcessInstance", "Delete", at.id, Vec::new())?;
        run.tx.overrides_suspension = true;
        run.skipping(self.skip, |run| run.cancel_from_outside(at.id, reason))?;
        run.settle()
    }
}

impl Command for EraseInstance {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        let Some(root) = tx.find(self.root)? else { return Ok(()) };
        if root.audit.is_some() {
            return Err(Code::Governed.because("an audit record cannot be erased").into());
        }
        super::RequireUnheld(self.root).decide(tx)?;
        tx.erase(self.root)
    }
}
