//! Reading and submitting the forms of start events and plain tasks.

use paraf_expr::{Expression, Name, Value};
use paraf_model::Form;
use serde::Serialize;

use super::evaluate::Given;
use super::{
    ChangeTask, CompleteTask, DefinitionRef, InstanceView, ReadScope, StartProcess, TaskChange, VariableScope,
};
use crate::access::Right;
use crate::catalog::{Definition, DefinitionInfo};
pub use crate::process::forms::DATE_PATTERN;
use crate::process::forms::Filling;
use crate::process::{DelegationState, FormRef, Run, Variables, Wait};
use crate::{Code, Command, Decided, Id, Tx};

#[derive(Clone, Debug)]
pub enum FormOf {
    Start(DefinitionRef),
    Task(Id),
}

pub struct FindForm(pub FormOf);

pub struct FormView {
    pub key: Option<Name>,
    pub reference: Option<FormRef>,
    /// None for a task of no process.
    pub definition: Option<DefinitionInfo>,
    /// As the model has it, with its generated fields.
    pub declared: Form,
}

/// A form's fields, and for a task the other variables that it sees. Each has the name of its type, also when null.
pub struct ReadFormVariables(pub FormOf);

/// Completes the task, or resolves it while it is delegated.
#[derive(Clone, Debug, Serialize)]
pub struct SubmitTaskForm(pub CompleteTask);

#[derive(Clone, Debug, Serialize)]
pub struct SubmitStartForm(pub StartProcess);

impl<'a> Tx<'a> {
    /// For those who may start or read it.
    fn process_with_form(&self, wanted: &DefinitionRef) -> Decided<&'a Definition> {
        self.access.bounds(Right::Start).or_else(|_| self.access.bounds(Right::Read))?;
        let definition = self.process(wanted)?;
        let may = |right| self.access.require_on(right, &definition.info.key);
        Ok(may(Right::Start).or_else(|_| may(Right::Read)).map(|()| definition)?)
    }

    fn with_start_form<T>(&self, of: &Definition, fill: impl FnOnce(&mut Filling<'_>) -> Decided<T>) -> Decided<T> {
        let mut evaluate = |expression: &Expression, extra: &Variables| {
            let failed = |cause| Code::ExecutionFailed.because(format!("{} failed: {cause}", expression.source()));
            Ok(expression.evaluate(&mut Given(extra, self)).map_err(failed)?)
        };
        let form = of.graph.initial.and_then(|node| of.graph[node].form.as_deref());
        fill(&mut Filling { form, zone: self.zone, evaluate: &mut evaluate })
    }

    /// None for a task of no process.
    fn with_task_form<T>(&mut self, task: Id, fill: impl FnOnce(&mut Filling<'_>) -> Decided<T>) -> Decided<Option<T>> {
        let wait = self.wait(task, "open task", Wait::task)?.0;
        let Some(token) = wait.token else { return Ok(None) };
        let mut run = Run::new(self);
        let at = run.at(task.root.with(token))?;
        run.with_form(at.to(at.definition.node(&wait.node)?).within(task.n), fill).map(Some)
    }
}

/// Authorizes as reading the task's variables does.
fn seen_by(tx: &mut Tx<'_>, task: Id, name: Option<Name>) -> Decided<Variables> {
    ReadScope { scope: VariableScope { id: task, is_task: true, local: false }, name }.decide(tx)
}

impl Command for FindForm {
    type Reply = FormView;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<FormView> {
        match &self.0 {
            FormOf::Start(wanted) => {
                let definition = tx.process_with_form(wanted)?;
                let (key, reference) = tx.with_start_form(definition, |it| Ok((it.key()?, it.reference()?)))?;
                let declared = definition.graph.initial.and_then(|node| definition.graph[node].form.as_deref());
                let declared = declared.cloned().unwrap_or_default();
                Ok(FormView { key, reference, definition: Some(definition.info.clone()), declared })
            }
            FormOf::Task(id) => {
                seen_by(tx, *id, Some(Name::default()))?;
                let (wait, task) = tx.wait(*id, "open task", Wait::task)?;
                let definition = tx.definition_at(*id)?;
                let declared = definition.and_then(|it| it.node(&wait.node).ok()?.form.as_deref());
                Ok(FormView {
                    key: task.form_key,
                    reference: task.details.form,
                    definition: definition.map(|definition| definition.info.clone()),
                    declared: declared.cloned().unwrap_or_default(),
                })
            }
        }
    }
}

impl Command for ReadFormVariables {
    type Reply = Vec<(Name, Value, &'static str)>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        match &self.0 {
            FormOf::Start(wanted) => {
                tx.with_start_form(tx.process_with_form(wanted)?, |it| it.shown(&Variables::new()))
            }
            FormOf::Task(id) => {
                let mut known = seen_by(tx, *id, None)?;
                let mut shown = tx.with_task_form(*id, |it| it.shown(&known))?.unwrap_or_default();
                known.retain(|name, _| shown.iter().all(|(field, ..)| field != name));
                shown.extend(known.into_iter().map(|(name, value)| (name, value.clone(), value.type_name())));
                Ok(shown)
            }
        }
    }
}

impl Command for SubmitTaskForm {
    type Reply = Option<Variables>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Variables>> {
        let CompleteTask { task, variables, return_variables } = self.0.clone();
        let is_delegated = tx.held_task(task)?.task.details.delegation == Some(DelegationState::Pending);
        let known = tx.variables(task, false, |_| true)?;
        let variables = tx.with_task_form(task, |it| it.accept(&variables, &known))?.unwrap_or(variables);
        if !is_delegated {
            return CompleteTask { task, variables, return_variables }.decide(tx);
        }
        ChangeTask { task, change: TaskChange::Resolve(variables) }.decide(tx)?;
        return_variables.then(|| tx.variables(task, false, |_| true)).transpose()
    }
}

impl Command for SubmitStartForm {
    type Reply = InstanceView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<InstanceView> {
        let definition = tx.process_with_form(&self.0.definition)?;
        let variables = tx.with_start_form(definition, |it| it.accept(&self.0.variables, &Variables::new()))?;
        StartProcess { variables, ..self.0.clone() }.decide(tx)
    }
}
