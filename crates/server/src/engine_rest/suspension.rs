//! Suspending and activating instances, definitions, jobs and job definitions.

use axum::http::StatusCode;
use paraf_engine::commands::{AdjustWork, Adjustment, Bulk, Control, CreateBatch, DefinitionRef, SuspendInstance};
use paraf_engine::rows::{DefinitionRow, JobRow};
use paraf_engine::{Code, Error, Id, Leased};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::error::Answer;
use super::extract::{At, Body, Named, Signed};
use super::instances::Running;
use super::job_definitions::{self, JobDefinition};
use super::operations::Operations;
use super::query::Resource;
use super::targets::{Filters, Instances, Targets};
use super::{batches, statistics, wire};
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .put("/process-instance/{id}/suspended", instance)
        .put("/process-instance/suspended", instances)
        .post("/process-instance/suspended-async", instances_in_batch)
        .put("/process-definition/suspended", definitions)
        .by_each_name("/process-definition", |operations, path| {
            operations.put(&format!("{path}/suspended"), definition)
        })
        .put("/job/{id}/suspended", job)
        .put("/job/suspended", jobs)
        .put("/job-definition/{id}/suspended", job_definition)
        .put("/job-definition/suspended", job_definitions)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Suspend {
    pub suspended: bool,
    #[serde(alias = "includeJobs")]
    include_process_instances: Option<bool>,
    execution_date: Option<String>,
    job_definition_id: Option<String>,
    process_instance_id: Option<String>,
    process_definition_id: Option<String>,
    process_definition_key: Option<String>,
    process_definition_tenant_id: Option<String>,
    process_definition_without_tenant_id: Option<bool>,
    #[serde(flatten)]
    instances: Instances,
}

impl Suspend {
    /// The one thing by which the body chooses, as filters. None where it has none.
    fn choice(&self) -> Result<Filters, Error> {
        let ways = [
            ("jobDefinitionId", &self.job_definition_id),
            ("processInstanceId", &self.process_instance_id),
            ("processDefinitionId", &self.process_definition_id),
            ("processDefinitionKey", &self.process_definition_key),
        ];
        let mut filters: Map<_, _> =
            ways.into_iter().filter_map(|(name, given)| Some((name.to_owned(), json!(given.as_ref()?)))).collect();
        match filters.len() {
            0 => return Ok(None),
            1 => {}
            _ => return Err(Code::InvalidRequest.because("choose by one id or key, and not by several")),
        }
        filters.insert("tenantIdIn".into(), json!(self.process_definition_tenant_id.as_ref().map(|id| [id])));
        filters.insert("withoutTenantId".into(), json!(self.process_definition_without_tenant_id));
        Ok(Some(filters))
    }

    async fn chosen<R: Resource>(&self, session: &Session, rename: fn(String) -> String) -> Result<Targets, Error> {
        let filters = self
            .choice()?
            .ok_or_else(|| Code::InvalidRequest.because("name what is to be changed, by an id or a key"))?;
        let filters = filters.into_iter().map(|(name, value): (_, Value)| (rename(name), value)).collect();
        Targets::default().and_found::<R>(session, &Some(filters)).await
    }

    /// Changes the definitions or job definitions that `changes` finds, all under the request's one idempotency key.
    async fn control(
        &self,
        session: &Session,
        named: (&str, Option<Id>),
        changes: impl Future<Output = Result<Vec<(Id, Control)>, Error>>,
    ) -> Answer<StatusCode> {
        let Session { engine, caller, .. } = session;
        let running = self.include_process_instances == Some(true);
        let not_before =
            self.execution_date.as_deref().filter(|date| !date.is_empty()).map(wire::parse_date).transpose()?;
        let work = async {
            for (id, change) in changes.await? {
                if not_before.is_none() {
                    engine.control(caller, id.root, change, running).await?;
                    continue;
                }
                let (action, targets) = (Bulk::Control { change, running }, vec![id.root.with(0)]);
                engine
                    .execute(
                        caller,
                        CreateBatch { action, targets, chosen_by: id.to_string(), per_second: None, not_before },
                    )
                    .await?;
            }
            Ok(())
        };
        session.once((named, self.choice()?, self.suspended, running, not_before), work).await?;
        Ok(StatusCode::NO_CONTENT)
    }

    async fn of_jobs(&self, session: &Session, ids: Vec<Id>) -> Result<Vec<(Id, Control)>, Error> {
        let mut changes = Vec::new();
        for id in ids {
            let (node, kind) = job_definitions::find(session, id).await?;
            changes.push((id, Control::SuspendJobs { node, kind, suspended: self.suspended }));
        }
        Ok(changes)
    }
}

async fn instance(Signed(session): Signed, At(id): At, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    session.write(SuspendInstance { instance: id.parse()?, suspended: body.suspended }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn instances(Signed(session): Signed, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    let targets = match (body.instances.is_given(), body.choice()?) {
        (true, Some(_)) => {
            return Err(Code::InvalidRequest.because("choose by a definition or by instances, and not by both").into());
        }
        (true, None) => body.instances.targets(&session).await?,
        (false, _) => body.chosen::<Running>(&session, |name| name).await?,
    };
    targets.apply(&session, Bulk::Suspend(body.suspended)).await
}

async fn instances_in_batch(Signed(session): Signed, Body(body): Body<Suspend>) -> Answer {
    batches::begin(&session, Bulk::Suspend(body.suspended), body.instances.targets(&session).await?).await
}

/// A key stands for all versions.
async fn definition(Signed(session): Signed, Named(named): Named, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    let id = statistics::find(&session, named.clone()).await?;
    let body = match named {
        DefinitionRef::Key { key, .. } => {
            let found = session.engine.known_definition(id).await?;
            let tenant = found.and_then(|it| wire::tenant(&it.info.tenant).map(str::to_owned));
            let process_definition_without_tenant_id = Some(tenant.is_none());
            Suspend {
                process_definition_key: Some(key.into()),
                process_definition_id: None,
                process_definition_tenant_id: tenant,
                process_definition_without_tenant_id,
                ..body
            }
        }
        _ => Suspend { process_definition_id: Some(id.to_string()), process_definition_key: None, ..body },
    };
    definitions(Signed(session), Body(body)).await
}

async fn definitions(Signed(session): Signed, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    let changes = async {
        let chosen = body.chosen::<DefinitionRow>(&session, |name| name.replace("processDefinitionKey", "key")).await?;
        Ok(chosen.ids.into_iter().map(|id| (id, Control::Suspend(body.suspended))).collect())
    };
    body.control(&session, ("definitions", None), changes).await
}

async fn job(Signed(session): Signed, At(id): At, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    session.write(AdjustWork { of: Leased::Job, id: id.parse()?, change: Adjustment::Suspend(body.suspended) }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn jobs(Signed(session): Signed, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    let action = Bulk::Adjust(Leased::Job, Adjustment::Suspend(body.suspended));
    body.chosen::<JobRow>(&session, |name| name).await?.apply(&session, action).await
}

async fn job_definition(Signed(session): Signed, At(id): At, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    let id = id.parse()?;
    body.control(&session, ("jobs", Some(id)), body.of_jobs(&session, vec![id])).await
}

async fn job_definitions(Signed(session): Signed, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    let changes =
        async { body.of_jobs(&session, body.chosen::<JobDefinition>(&session, |name| name).await?.ids).await };
    body.control(&session, ("jobs", None), changes).await
}
