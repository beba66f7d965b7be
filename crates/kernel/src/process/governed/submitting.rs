//! From a governed task's variables to a revision of its document.

use std::collections::BTreeSet;

use paraf_expr::{Name, Value};
use paraf_model::Governed;
use serde_json::Value as Json;

use super::Awaited;
use crate::access::{Caller, Proof};
use crate::approval::State;
use crate::chain::Digest;
use crate::commands::{Attachment, Label, Submit, document_key};
use crate::process::{At, Event, Run, WaitKind};
use crate::{ClaimKey, Code, Command, Decided, Error, Id, RootId, Stop, Tx, decode, encode};

/// The variables of a document. None for one that is not set.
type Values = Vec<(Name, Option<Value>)>;

/// A task whose variables differ from those that it last submitted.
struct Due<'a> {
    task: Id,
    at: At<'a>,
    model: &'a Governed,
    awaited: Awaited,
    values: Values,
    digest: Digest,
    key: ClaimKey,
}

impl<'a> Run<'_, 'a> {
    /// What many tasks need is asked for at once, because each request for a fact runs the command again.
    pub(super) fn submit_documents(&mut self) -> Decided<()> {
        let tasks = self.concerned_tasks()?;
        let due: Vec<_> = tasks.into_iter().filter_map(|task| self.due(task).transpose()).collect::<Decided<_>>()?;
        let mut known: Vec<_> = due.iter().filter_map(|due| Some(due.awaited.request()?.root)).collect();
        let revised = due.iter().filter(|due| due.awaited.submitted.is_some());
        self.tx.load_claims(revised.map(|due| due.key))?;
        for due in &due {
            self.tx.presume_unclaimed(due.key);
            known.extend(self.tx.claimed(due.key)?.map(decode::<RootId>).transpose()?);
        }
        self.tx.load_documents(&known)?;
        due.into_iter().try_for_each(|due| self.submit(due))
    }

    fn concerned_tasks(&mut self) -> Decided<BTreeSet<Id>> {
        let mut tasks = std::mem::take(&mut self.tx.backlog.entered);
        for (root, written) in std::mem::take(&mut self.tx.backlog.written) {
            let runtime = self.runtime(root);
            let sees_a_write = |inner: u32| runtime.scopes(inner).any(|scope| written.contains(&scope));
            if runtime.shelved.keys().any(|&body| sees_a_write(body)) {
                self.tx.open_all_shelves(root)?;
            }
            let waiting = runtime.waits.iter().filter(|(_, wait)| wait.awaited().is_some());
            tasks.extend(waiting.filter(|(_, wait)| wait.token.is_some_and(sees_a_write)).map(|(&n, _)| root.with(n)));
        }
        Ok(tasks)
    }

    fn due(&self, task: Id) -> Decided<Option<Due<'a>>> {
        let Some((at, model, awaited)) = self.governed_task(task)? else { return Ok(None) };
        let values = model.variables().map(|name| Ok((name.clone(), self.get_marked(at, name, false)?)));
        let values: Values = values.collect::<Decided<_>>()?;
        if let Some((name, _)) = values.iter().find(|(_, value)| value.as_ref().is_some_and(Value::is_transient)) {
            return Err(at.fault(format!("'{name}' is transient, and so cannot be part of a document")).into());
        }
        let digest = Digest::of(&encode(&values));
        if awaited.submitted.is_some_and(|(_, submitted)| submitted == digest) {
            return Ok(None);
        }
        let (catalog, code) = (self.tx.catalog(&self.tx.root(task.root).tenant)?, &awaited.definition);
        let version = catalog.version_in_effect(code, self.tx.now);
        let (_, approval) = self.tx.approval(version.map_err(|error| unsubmitted(at, error))?.definition)?;
        let key = document_key(&catalog.tenant, &approval.document.kind, &awaited.document_id);
        Ok(Some(Due { task, at, model, awaited, values, digest, key }))
    }

    fn submit(&mut self, Due { task, at, model, awaited, values, digest, key }: Due<'a>) -> Decided<()> {
        let (root, runtime) = (task.root, self.runtime(task.root));
        let catalog = self.tx.catalog(&self.tx.root(root).tenant)?;
        // A called instance's own starter is whoever happened to set off the call.
        let outermost = runtime.callers(at.id.n).last().unwrap_or(at.id.n);
        let (instance, started) = runtime.instance_of(outermost).expect("a token lies in an instance");
        let maker = started.starter.clone().filter(|id| !started.by_outsider && catalog.user(id).is_some());
        let maker = maker.ok_or_else(|| {
            at.fault("an approval needs a maker, but no user of this tenant started the instance; start it as one")
        })?;
        let editors = self.editors(root, &values).into_iter();
        let (document, attachments) = document(model, &values).map_err(|cause| at.fault(cause))?;
        let mut submit = Submit {
            brief: None,
            definition: awaited.definition.clone(),
            document_id: awaited.document_id.clone(),
            revision: 1,
            document,
            attachments,
            created_by: awaited.created_by.clone(),
            editors: editors.filter(|id| *id != maker && catalog.user(id).is_some()).collect(),
            correlation_id: Some(root.with(instance).to_string().into()),
        };

        self.tx.backlog.submitting = Some(task);
        let maker = Caller::User { tenant: catalog.tenant.clone(), id: maker, proof: Proof::Vouched };
        let submitted = self.tx.acting_as(&maker, |tx| {
            if let Some(known) = tx.claimed(key)?.map(decode::<RootId>).transpose()? {
                submit.revision += tx.document(known)?.map_or(0, |document| document.latest().submission.revision);
            }
            submit.decide(tx)
        });
        self.tx.backlog.submitting = None;
        let request = match submitted {
            Ok(submitted) => submitted.request,
            Err(Stop::Fail(error) | Stop::Refuse(error)) => return Err(unsubmitted(at, error).into()),
            Err(need) => return Err(need),
        };

        // A new version of the definition may have given the document another type.
        self.tx.backlog.abandoned.extend(awaited.request().filter(|earlier| earlier.root != request.id.root));
        self.tx.backlog.answered.extend((request.state != State::Pending).then_some(task));
        let awaited = Awaited { submitted: Some((request.id, digest)), ..awaited };
        self.tx.emit(root, Event::WaitChanged { n: task.n, kind: WaitKind::Approval(Box::new(awaited)) });
        self.drop_retry(at);
        self.set(at, &model.request_variable, request.id.to_string().into())
    }
}

impl Tx<'_> {
    /// Documents with the contents of their latest revisions.
    pub(super) fn load_documents(&self, roots: &[RootId]) -> Decided<()> {
        self.load(roots)?;
        let read = roots.iter().filter_map(|&root| Some((root, self.as_read(root)?.root.as_ref()?.document.as_ref()?)));
        let contents = read.map(|(root, document)| (root, document.latest().submission.content));
        self.load_parts(contents.filter(|(root, content)| !self.is_erased(*root, content)))
    }

    /// Only its task revises a governed document, for as long as the process that relies on the approval runs.
    pub(crate) fn require_no_other_task(&self, owner: Option<Id>) -> Decided<()> {
        let Some(owner) = owner.filter(|&owner| Some(owner) != self.backlog.submitting) else { return Ok(()) };
        let taken = if self.backlog.submitting.is_some_and(|task| task.root == owner.root) {
            self.reach(owner)?.is_some_and(|root| root.runtime.waits.contains_key(&owner.n))
        } else {
            self.find(owner.root)?.is_some_and(|root| !root.runtime.instances.is_empty())
        };
        if taken {
            let cause =
                "this document belongs to a task of a running process; write that task's variables to revise it";
            return Err(Code::Governed.because(cause).into());
        }
        Ok(())
    }
}

/// Json keeps the digits that it was given with. A file is attached, so that its content counts.
fn document(model: &Governed, values: &Values) -> Result<(Json, Vec<Attachment>), String> {
    let (mut fields, mut attachments) = (serde_json::Map::new(), Vec::new());
    let (whole, parts) = values.split_at(model.document.iter().count());
    for (name, value) in whole {
        let Some(Json::Object(given)) = value.as_ref().map(Value::to_json) else {
            return Err(format!("the variable '{name}' must hold the document, as a JSON object or a map"));
        };
        fields = given;
    }
    for (name, value) in parts.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
        if fields.insert(name.to_string(), value.to_json()).is_some() && !whole.is_empty() {
            return Err(format!("'{name}' is both a variable and a field of the document"));
        }
        if let Value::File(file) = value {
            let label = Label { name: name.clone(), media_type: file.media_type.as_deref().map(Name::from), url: None };
            attachments.push(Attachment::stored(label, file.content.as_slice().into()));
        }
    }
    Ok((Json::Object(fields), attachments))
}

/// A fault of the model, with the submission's own refusal among its reasons.
fn unsubmitted(at: At<'_>, refusal: Error) -> Error {
    let mut fault = at.fault(format!("the document cannot be submitted: {refusal}"));
    fault.reasons = vec![fault.code.reason(&fault.message)];
    match refusal.reasons.is_empty() {
        true => fault.reasons.push(refusal.code.reason(refusal.message)),
        false => fault.reasons.extend(refusal.reasons),
    }
    fault
}
