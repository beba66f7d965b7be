//! The commands around a call that runs outside any transaction: a delegate, or a connector's request.
//!
//! What a call needs is worked out anew for each attempt, so that a variable which was put right takes effect.

use std::collections::BTreeMap;

use paraf_expr::{Name, Value};
use paraf_model::NodeKind;

use crate::process::{At, Run, Variables, Wait};
use crate::{Command, Decided, Error, Id, Lease, Leased, Tx};

pub struct PrepareDelegate {
    pub task: Id,
    pub lease: Name,
}

/// What a delegate is given.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub topic: Name,
    pub tenant: Name,
    pub process: Name,
    pub element: Name,
    pub instance: Id,
    pub business_key: Option<Name>,
    pub failures: u32,
    pub variables: Variables,
    pub fields: Fields,
    pub result_variable: Option<Name>,
}

pub type Fields = BTreeMap<Name, Result<Value, Error>>;

/// Replies with the connector's inputs, or with None where working them out has ended the task.
pub struct PrepareRequest {
    pub job: Id,
    pub lease: Name,
}

pub struct TakeResponse {
    pub job: Id,
    pub lease: Name,
    pub response: Variables,
}

impl Command for PrepareDelegate {
    /// None where working out the fields has ended the task.
    type Reply = Option<Assignment>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Assignment>> {
        tx.access.require_system()?;
        let (wait, task) = tx.wait(self.task, "external task", Wait::external_task)?;
        tx.hold(Lease { on: Leased::ExternalTask, id: self.task, holder: self.lease.clone() });
        let (mut run, at) = resume(tx, self.task, &wait)?;
        let NodeKind::ExternalTask(model) = &at.node.kind else { return Ok(None) };
        let fields = run.fields(at, model)?;
        run.settle()?;
        let root = tx.root(at.id.root);
        let Some((n, instance)) = root.runtime.instance_of(at.id.n) else { return Ok(None) };
        Ok(Some(Assignment {
            topic: task.topic,
            tenant: root.tenant.clone(),
            process: at.definition.info.key.clone(),
            element: wait.node,
            instance: at.id.root.with(n),
            business_key: instance.business_key.clone(),
            failures: task.failures,
            variables: tx.variables(at.id, false, |_| true)?,
            fields,
            result_variable: model.stand_in.as_ref().and_then(|stand_in| stand_in.result_variable.clone()),
        }))
    }
}

impl Command for PrepareRequest {
    type Reply = Option<Variables>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Variables>> {
        let (wait, _) = tx.take_job(self.job, Some(&self.lease))?;
        let (mut run, at) = resume(tx, self.job, &wait)?;
        let request = run.request(at)?;
        run.settle()?;
        Ok(request.filter(|_| run.is_active(at.id)))
    }
}

impl Command for TakeResponse {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (wait, _) = tx.take_job(self.job, Some(&self.lease))?;
        let (mut run, at) = resume(tx, self.job, &wait)?;
        run.fulfil(self.job);
        run.take_response(at, &self.response)?;
        run.settle()
    }
}

fn resume<'t, 'a>(tx: &'t mut Tx<'a>, id: Id, wait: &Wait) -> Decided<(Run<'t, 'a>, At<'a>)> {
    let run = Run::new(tx);
    let at = run.at(id.root.with(wait.token.ok_or_else(|| Error::not_found("call", id))?))?;
    Ok((run, at))
}
