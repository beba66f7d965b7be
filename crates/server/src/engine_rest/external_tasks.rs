//! External tasks, as workers fetch and report them.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{
    BpmnError, CompleteExternalTask, FailExternalTask, Retries, Selection, ThrowFromExternalTask,
};
use paraf_engine::model::NodeKind;
use paraf_engine::process::variable_hash;
use paraf_engine::rows::ExternalTaskRow;
use paraf_engine::{Code, Condition, Error, FetchAndLock, LockedTask, Name, Query, Topic};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::error::{Answer, unsupported};
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::query::{self, Holder, Item, Page, Resource, Sieve, Sort};
use super::variables::{Given, show_all};
use super::wire;

const LONGEST_POLL_MILLIS: u64 = 1_800_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Fetch {
    worker_id: Option<Name>,
    max_tasks: usize,
    use_priority: Option<bool>,
    async_response_timeout: Option<u64>,
    topics: Option<Vec<Wanted>>,
    sorting: Option<Vec<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wanted {
    topic_name: Name,
    lock_duration: u64,
    variables: Option<Vec<Name>>,
    local_variables: Option<bool>,
    deserialize_values: Option<bool>,
    include_extension_properties: Option<bool>,
    business_key: Option<Name>,
    process_definition_id: Option<String>,
    process_definition_id_in: Option<Vec<String>>,
    process_definition_key: Option<String>,
    process_definition_key_in: Option<Vec<String>>,
    process_definition_version_tag: Option<String>,
    process_variables: Option<Map<String, Value>>,
    without_tenant_id: Option<bool>,
    tenant_id_in: Option<Vec<Name>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Report {
    worker_id: Option<Name>,
    variables: Given,
    local_variables: Given,
    error_code: Option<Name>,
    error_message: Option<String>,
    error_details: Option<String>,
    /// Clients count down past zero.
    retries: Option<i32>,
    retry_timeout: Option<u64>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<ExternalTaskRow>("/external-task")
        .post("/external-task/fetchAndLock", fetch_and_lock)
        .get("/external-task/{id}", query::one::<ExternalTaskRow>)
        .post("/external-task/{id}/complete", complete)
        .post("/external-task/{id}/failure", fail)
        .post("/external-task/{id}/bpmnError", throw_error)
        .post("/external-task/{id}/unlock", unlock)
        .put("/external-task/{id}/retries", super::jobs::set_external_task_retries)
}

pub(super) async fn fetch_and_lock(Signed(session): Signed, Body(body): Body<Fetch>) -> Answer<Json<Vec<Value>>> {
    if body.sorting.is_some_and(|sorting| !sorting.is_empty()) {
        return Err(unsupported("sorting").into());
    }
    let wait = body.async_response_timeout.unwrap_or(0);
    if wait > LONGEST_POLL_MILLIS {
        return Err(Code::InvalidRequest
            .because(format!("asyncResponseTimeout may be {LONGEST_POLL_MILLIS} at most"))
            .into());
    }
    let wanted = body.topics.unwrap_or_default();
    let fetch = FetchAndLock {
        worker: body.worker_id.unwrap_or_default(),
        max_tasks: body.max_tasks,
        use_priority: body.use_priority == Some(true),
        topics: wanted.iter().map(Wanted::topic).collect::<Result<_, _>>()?,
        wait: Duration::from_millis(wait),
    };
    let locked = session.engine.fetch_and_lock(&session.caller, &fetch).await?;
    Ok(Json(locked.iter().map(|task| wanted[task.topic].show(task)).collect()))
}

impl Wanted {
    fn topic(&self) -> Result<Topic, Error> {
        type Row = ExternalTaskRow;
        if self.process_definition_version_tag.is_some() {
            return Err(unsupported("processDefinitionVersionTag"));
        }
        let ids = |ids: &[String]| Row::definition().among(ids.iter().filter_map(|id| wire::definition_id(id).ok()));
        let keys = |keys: &[String]| {
            use paraf_engine::rows::DefinitionRow;
            Row::definition().found_in(DefinitionRow::id(), DefinitionRow::key().among(keys.iter().map(Name::from)))
        };
        let lists =
            |one: &Option<String>, many: &Option<Vec<String>>, condition: &dyn Fn(&[String]) -> Condition<Row>| {
                [one.as_slice(), many.as_deref().unwrap_or_default()]
                    .map(|list| (!list.is_empty()).then(|| condition(list)))
            };
        let tenants = self
            .tenant_id_in
            .iter()
            .flatten()
            .cloned()
            .chain((self.without_tenant_id == Some(true)).then(Name::default));
        let tenants: Vec<_> = tenants.collect();
        let has_variable = |(name, value): (&String, &Value)| {
            let hash = variable_hash(name, &paraf_engine::Value::from_json(value));
            let hash = hash.ok_or_else(|| unsupported("lists and objects in processVariables"))?;
            Ok::<_, Error>(Condition::has_variable(hash, true))
        };
        let filter = Query::all()
            .and_some(self.business_key.clone().map(|key| Row::business_key().is(key)))
            .and_some(lists(&self.process_definition_id, &self.process_definition_id_in, &ids).into_iter().flatten())
            .and_some(lists(&self.process_definition_key, &self.process_definition_key_in, &keys).into_iter().flatten())
            .and_some((!tenants.is_empty()).then(|| Row::tenant().among(tenants)))
            .and_some(self.process_variables.iter().flatten().map(has_variable).collect::<Result<Vec<_>, _>>()?);
        Ok(Topic {
            name: self.topic_name.clone(),
            lock_for: Duration::from_millis(self.lock_duration),
            filter,
            variables: Selection {
                names: self.variables.as_deref().map(Into::into),
                only_local: self.local_variables == Some(true),
            },
        })
    }

    fn show(&self, LockedTask { row, work, .. }: &LockedTask) -> Value {
        let properties = match work.definition.graph.node(&row.node).map(|node| &node.kind) {
            Some(NodeKind::ExternalTask(task)) if self.include_extension_properties == Some(true) => {
                &task.properties[..]
            }
            _ => &[],
        };
        let mut shown = show_task(row, Some(&work.definition));
        shown["errorDetails"] = json!(work.error_details);
        shown["variables"] = show_all(&work.variables, self.deserialize_values == Some(true));
        shown["extensionProperties"] = properties.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        shown
    }
}

pub(super) async fn complete(Signed(session): Signed, At(id): At, Body(report): Body<Report>) -> Answer<StatusCode> {
    let (variables, local_variables) = (report.variables.read()?, report.local_variables.read()?);
    let worker = report.worker_id.unwrap_or_default();
    session.write(CompleteExternalTask { task: id.parse()?, worker, variables, local_variables }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn fail(Signed(session): Signed, At(id): At, Body(report): Body<Report>) -> Answer<StatusCode> {
    let fail = FailExternalTask {
        task: id.parse()?,
        worker: report.worker_id.unwrap_or_default(),
        message: report.error_message,
        details: report.error_details,
        retries: report.retries.map_or(Retries::Unstated, |left| Retries::Left(left.try_into().unwrap_or(0))),
        retry_after: Duration::from_millis(report.retry_timeout.unwrap_or(0)),
        variables: report.variables.read()?,
        local_variables: report.local_variables.read()?,
    };
    session.write(fail).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn throw_error(Signed(session): Signed, At(id): At, Body(report): Body<Report>) -> Answer<StatusCode> {
    let error =
        BpmnError { code: report.error_code.unwrap_or_default(), message: report.error_message.map(Name::from) };
    let (worker, variables) = (report.worker_id.unwrap_or_default(), report.variables.read()?);
    session.write(ThrowFromExternalTask { task: id.parse()?, worker, error, variables }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn unlock(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.engine.unlock(&session.caller, id.parse()?).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for ExternalTaskRow {
    type Row = Self;
    const NAME: &str = "external task";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        let now = sieve.now;
        sieve.ids("externalTaskId", Condition::id_among);
        sieve.column("topicName", Self::topic());
        sieve.column("workerId", Self::holder());
        sieve.column("priority", Self::priority());
        let is_held_back = || Self::holder().is_set().or(Self::failures().above(0_u32));
        let is_locked = || is_held_back().and(Self::available_at().above(now));
        sieve.flag("locked", is_locked);
        sieve.flag("notLocked", || is_locked().negated());
        sieve.via(|bound| is_held_back().and(bound), |sieve| sieve.column("lockExpiration", Self::available_at()));
        sieve.flag("noRetriesLeft", || Self::retries().is(0_u32));
        sieve.flag("withRetriesLeft", || Self::retries().is_null().or(Self::retries().above(0_u32)));
        sieve.suspension(Self::suspended());
        sieve.variables("processVariables", Holder::Instance);
        sieve.wait("");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let by_column = [
            Sort::column("taskPriority", "priority", Self::priority()),
            Sort::column("createTime", "createTime", Self::created_at()),
        ];
        Sort::fields(&[
            "id",
            "lockExpirationTime",
            "processInstanceId",
            "processDefinitionId",
            "processDefinitionKey",
            "tenantId",
        ])
        .chain(by_column)
        .collect()
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_task))
    }
}

pub(super) fn show_task(row: &ExternalTaskRow, definition: Option<&Definition>) -> Value {
    let held_back = row.holder.is_some() || row.failures > 0;
    json!({
        "id": row.id(), "activityId": row.node,
        "activityInstanceId": row.execution_id().map(|token| wire::activity_instance_id(&row.node, token)),
        "errorMessage": row.error, "executionId": row.execution_id(),
        "lockExpirationTime": held_back.then(|| wire::date(row.available_at)), "createTime": wire::date(row.created_at),
        "processDefinitionId": definition.map(|definition| definition.info.long_id()),
        "processDefinitionKey": definition.map(|definition| &definition.info.key),
        "processDefinitionVersionTag": definition.map(|definition| &definition.graph.version_tag),
        "processInstanceId": row.instance_id(), "retries": row.retries, "suspended": row.suspended, "workerId": row.holder,
        "topicName": row.topic, "tenantId": wire::tenant(&row.tenant), "priority": row.priority,
        "businessKey": row.business_key,
    })
}
