//! Requests that change many instances, jobs or external tasks.

use axum::http::StatusCode;
use paraf_engine::commands::{Adjustment, Bulk};
use paraf_engine::process::Skip;
use paraf_engine::rows::{ExternalTaskRow, JobRow};
use paraf_engine::{Code, Error, Leased, Name};
use serde::Deserialize;

use super::error::Answer;
use super::extract::{Body, Signed};
use super::operations::Operations;
use super::targets::{Filters, Instances, Targets};
use super::variables::Given;
use super::{batches, instances, wire};
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .post("/process-instance/delete", cancel)
        .post("/process-instance/variables-async", set_variables)
        .post("/process-instance/message-async", send_message)
        .post("/process-instance/job-retries", retry_jobs)
        .post("/job/retries", retry_jobs)
        .put("/external-task/retries", retry_external_tasks)
        .post("/external-task/retries-async", retry_external_tasks_in_batch)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OnInstances {
    #[serde(flatten)]
    instances: Instances,
    delete_reason: Option<String>,
    skip_custom_listeners: Option<bool>,
    skip_io_mappings: Option<bool>,
    skip_subprocesses: Option<bool>,
    message_name: Option<Name>,
    variables: Given,
}

async fn cancel(Signed(session): Signed, Body(body): Body<OnInstances>) -> Answer {
    instances::refuse_to_skip_called(body.skip_subprocesses == Some(true))?;
    let skip =
        Skip { listeners: body.skip_custom_listeners == Some(true), outputs: body.skip_io_mappings == Some(true) };
    batches::begin(&session, Bulk::Cancel { reason: body.delete_reason, skip }, body.instances.targets(&session).await?)
        .await
}

async fn set_variables(Signed(session): Signed, Body(body): Body<OnInstances>) -> Answer {
    let variables = body.variables.read()?;
    if variables.is_empty() || variables.values().any(|value| value.is_transient()) {
        return Err(Code::InvalidRequest.because("give one or more variables, none of them transient").into());
    }
    batches::begin(&session, Bulk::SetVariables(variables), body.instances.targets(&session).await?).await
}

async fn send_message(Signed(session): Signed, Body(body): Body<OnInstances>) -> Answer {
    let name = body.message_name.ok_or_else(|| Code::InvalidRequest.because("a batch needs the messageName"))?;
    batches::begin(
        &session,
        Bulk::Message { name, variables: body.variables.read()? },
        body.instances.targets(&session).await?,
    )
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Retries {
    retries: u32,
    due_date: Option<String>,
    #[serde(alias = "externalTaskIds")]
    job_ids: Option<Vec<String>>,
    #[serde(alias = "externalTaskQuery")]
    job_query: Filters,
    #[serde(flatten)]
    instances: Instances,
}

impl Retries {
    pub fn adjustment(&self) -> Result<Adjustment, Error> {
        Ok(Adjustment::Retries {
            retries: self.retries,
            due: self.due_date.as_deref().map(wire::parse_date).transpose()?,
        })
    }

    async fn targets<R: super::query::Resource>(&self, session: &Session) -> Result<Targets, Error> {
        let targets = Targets::named(&self.job_ids)?.and_found::<R>(session, &self.job_query).await?;
        targets.and_within::<R>(session, self.instances.targets(session).await?).await
    }
}

async fn retry_jobs(Signed(session): Signed, Body(body): Body<Retries>) -> Answer {
    batches::begin(&session, Bulk::Adjust(Leased::Job, body.adjustment()?), body.targets::<JobRow>(&session).await?)
        .await
}

async fn retry_external_tasks(Signed(session): Signed, Body(body): Body<Retries>) -> Answer<StatusCode> {
    let targets = body.targets::<ExternalTaskRow>(&session).await?;
    targets.apply(&session, Bulk::Adjust(Leased::ExternalTask, body.adjustment()?)).await
}

async fn retry_external_tasks_in_batch(Signed(session): Signed, Body(body): Body<Retries>) -> Answer {
    let targets = body.targets::<ExternalTaskRow>(&session).await?;
    batches::begin(&session, Bulk::Adjust(Leased::ExternalTask, body.adjustment()?), targets).await
}
