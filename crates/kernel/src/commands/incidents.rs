//! Incidents that people raise, resolve and annotate.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::Right;
use crate::operation_log::PropertyChange;
use crate::process::{Event, Incident, Wait, WaitKind, incidents};
use crate::{Code, Command, Decided, Id, Tx, limits};

/// It only marks the execution, which goes on. Replies with its id.
#[derive(Clone, Debug, Serialize)]
pub struct RaiseIncident {
    pub execution: Id,
    pub kind: Name,
    pub configuration: Option<Name>,
    pub message: Option<String>,
}

/// For one that a person raised. That of a job or an external task ends when it gets retries.
#[derive(Clone, Debug, Serialize)]
pub struct ResolveIncident {
    pub incident: Id,
}

#[derive(Clone, Debug, Serialize)]
pub struct AnnotateIncident {
    pub incident: Id,
    pub annotation: Option<String>,
}

impl Command for RaiseIncident {
    type Reply = Id;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Id> {
        tx.require_on(Right::Operate, self.execution)?;
        limits::name("the incident's type", &self.kind)?;
        super::optional_name("the incident's configuration", self.configuration.as_ref())?;
        if [Incident::OF_JOB, Incident::OF_EXTERNAL_TASK].contains(&self.kind.as_str()) {
            return Err(Code::InvalidRequest.because("only the engine raises incidents of that type").into());
        }
        let (run, at) = tx.resume_process(self.execution)?;
        let at = run.lone_activity_or(at)?;
        if !run.is_active(at.id) {
            return Err(Code::InvalidRequest
                .because("an incident is raised on an execution that is in an activity")
                .into());
        }
        tx.log("ProcessInstance", "CreateIncident", at.id, vec![PropertyChange::to("incidentType", &self.kind)])?;
        let incident = Incident {
            cause: tx.root(at.id.root).next,
            kind: self.kind.clone(),
            configuration: self.configuration.clone(),
            message: self.message.as_deref().map(limits::shortened),
            failed_node: at.node.id.clone(),
            ..Incident::default()
        };
        Ok(at.id.root.with(incidents::raise(tx, at.id.root, Some(at.id.n), incident)))
    }
}

impl Command for ResolveIncident {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.require_on(Right::Operate, self.incident)?;
        let (_, incident) = tx.wait(self.incident, "incident", Wait::incident)?;
        if incident.job_kind.is_some() {
            let how = format!("an incident of the type {} is resolved by giving its cause retries", incident.kind);
            return Err(Code::InvalidRequest.because(how).into());
        }
        tx.log("ProcessInstance", "Resolve", self.incident, vec![PropertyChange::to("incidentId", self.incident)])?;
        incidents::resolve(tx, self.incident.root.with(incident.cause));
        Ok(())
    }
}

impl Command for AnnotateIncident {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let id = self.incident;
        tx.require_on(Right::Operate, id)?;
        let (_, incident) = tx.wait(id, "incident", Wait::incident)?;
        let annotation = super::optional_reason(self.annotation.as_deref())?.map(limits::shortened);
        let kind = if annotation.is_some() { "SetAnnotation" } else { "ClearAnnotation" };
        tx.log("Incident", kind, id, vec![PropertyChange::to("incidentId", id)])?;
        tx.emit(
            id.root,
            Event::WaitChanged { n: id.n, kind: WaitKind::Incident(Box::new(Incident { annotation, ..incident })) },
        );
        Ok(())
    }
}
