//! What people do on a case, and what a scenario expects of one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use paraf_engine::case::{CaseView, Link, Status};
use paraf_engine::commands::*;
use paraf_engine::expr::Candidate;
use paraf_engine::model::timer;
use paraf_engine::{Caller, Id, Name, Paging, Time};
use serde_json::json;

use super::actions::{Act, attachment};
use super::comparison::Comparison;
use super::fields::Fields;
use super::outcome::Outcome;
use super::world::World;

pub const ACTIONS: [&str; 2] = ["open-case", "case"];

const ACTS: &str = "start, wait, resolve, close, reopen, comment, root-cause, attach, link, assign, classify, \
    reschedule, escalate, add-task, claim-task, release-task, complete-task, cancel-task";

impl Act<'_, '_> {
    pub async fn open_case(&mut self) -> Outcome {
        let mut given = Fields::of(&self.fields.required(self.name)?)?;
        let open = OpenCase {
            kind: given.required("type")?,
            key: given.code("key")?,
            title: given.required("title")?,
            description: given.optional("description")?,
            unit: given.optional("unit")?,
            severity: given.optional("severity")?,
            priority: given.optional("priority")?,
            owner: given.optional("owner")?,
            group: given.optional("group")?,
            due: self.world.time(given.optional("due")?)?,
            links: Vec::new(),
        };
        given.finish()?;
        Ok(self.reply_to(open).await?.map(|opened| self.world.case = Some(opened.case.id)))
    }

    pub async fn on_case(&mut self) -> Outcome {
        let (name, view): (String, _) = (self.fields.required(self.name)?, self.world.case().await?);
        let (text, fields) = (self.fields.optional::<String>("text")?, &mut self.fields);
        let act = match name.as_str() {
            "start" => CaseAct::Become(Status::InProgress),
            "wait" => CaseAct::Become(Status::Waiting),
            "resolve" => CaseAct::Become(Status::Resolved),
            "close" => CaseAct::Become(Status::Closed),
            "reopen" => CaseAct::Become(Status::Reopened),
            "comment" => CaseAct::Comment,
            "root-cause" => CaseAct::GiveRootCause,
            "attach" => CaseAct::Attach(attachment((fields.required("file")?, String::new()))),
            "link" => CaseAct::Link(Link::Request(self.world.request(None).await?.request.id)),
            "assign" => CaseAct::Assign { owner: fields.optional("owner")?, group: fields.optional("group")? },
            "classify" => {
                CaseAct::Classify { severity: fields.optional("severity")?, priority: fields.optional("priority")? }
            }
            "reschedule" => CaseAct::Reschedule(self.world.time(fields.optional("due")?)?.context("`due` is missing")?),
            "escalate" => CaseAct::Escalate(fields.optional("to")?),
            "add-task" => {
                let (assignee, group) = (fields.optional("assignee")?, fields.optional("group")?);
                CaseAct::AddTask { assignee, group, due: self.world.time(fields.optional("due")?)? }
            }
            "claim-task" | "release-task" | "complete-task" | "cancel-task" => {
                return self.on_case_task(&name, &view, text).await;
            }
            _ => bail!("`case` takes one of {ACTS}"),
        };
        self.send(ActOnCase { case: view.id, act, text }).await
    }

    async fn on_case_task(&mut self, name: &str, view: &CaseView, reason: Option<String>) -> Outcome {
        let title: String = self.fields.required("task")?;
        let task = view.tasks.iter().rfind(|task| task.title.as_ref() == Some(&title));
        let task = task.with_context(|| format!("the case has no task '{title}'"))?.task.id;
        match name {
            "claim-task" => self.send(ClaimTask { task, user: None }).await,
            "release-task" => self.send(ReleaseTask { task }).await,
            "cancel-task" => self.send(CancelCaseTask { task, reason }).await,
            _ => self.send(CompleteTask { task, variables: Default::default(), return_variables: false }).await,
        }
    }
}

impl World<'_> {
    /// The one that a step has opened since the last submission, or else the newest that the engine opened for that.
    async fn case(&self) -> Result<CaseView> {
        let id: Id = match self.case {
            Some(id) => id,
            None => {
                let request = self.request(None).await.context("no case has been opened yet")?.request;
                request.id.root.with(request.cases.last().context("the request has no case")?.n)
            }
        };
        Ok(self.engine.case(&Caller::System, id).await?)
    }

    pub fn time(&self, text: Option<String>) -> Result<Option<Time>> {
        Ok(text.map(|text| timer::date(&text, &self.file.zone)).transpose()?)
    }
}

pub async fn check(world: &World<'_>, fields: Fields) -> Result<()> {
    let (CaseView { id, case, tasks, resolution, root_cause, .. }, mut comparison) =
        (world.case().await?, Comparison::new(fields));
    let open_tasks = tasks.into_iter().filter(|view| view.task.ended_at.is_none()).filter_map(|view| view.title);
    comparison.exactly("type", case.opening.kind)?;
    comparison.exactly("status", case.status)?;
    comparison.exactly("severity", case.severity)?;
    comparison.exactly("priority", case.priority)?;
    comparison.exactly("owner", case.owner)?;
    comparison.exactly("group", case.group)?;
    comparison.exactly("overdue", case.overdue)?;
    comparison.exactly::<Vec<Candidate>>("escalatedTo", case.escalated_to)?;
    comparison.exactly("tasks", open_tasks.collect::<Vec<_>>())?;
    comparison.exactly("rootCause", root_cause)?;
    comparison.exactly("resolution", resolution)?;
    if let Some(due) = comparison.fields.optional("due")? {
        comparison.add("due", world.time(due)?, case.deadline.due);
    }
    if let Some(expected) = comparison.fields.optional::<Vec<String>>("actions")? {
        let trail =
            world.engine.case_trail(&Caller::System, id, Paging { after: None, limit: u32::MAX as usize }).await?;
        let kinds =
            trail.items.iter().flat_map(|link| &link.entry.events).map(|audited| json!(audited.event)["type"].take());
        let found = kinds.filter_map(|kind| Some(kind.as_str()?.strip_prefix("case.")?.to_owned()));
        comparison.add("actions", expected, found.collect());
    }
    comparison.finish("status")
}

/// Each user's tasks by name, oldest first.
pub async fn check_inboxes(world: &World<'_>, expected: BTreeMap<Name, Vec<Name>>) -> Result<()> {
    let mut comparison = Comparison::new(Fields::of(&json!({}))?);
    for (user, expected) in expected {
        let tasks = world.engine.inbox(&Caller::user(&user), Paging { after: None, limit: 1000 }).await?.items;
        let found = tasks.into_iter().map(|view| view.task.name.unwrap_or(view.node)).collect();
        comparison.add(&format!("inbox of {user}"), expected, found);
    }
    comparison.finish("a user's id")
}
