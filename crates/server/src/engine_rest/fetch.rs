//! `fetchAndLock`.

use std::time::Duration;

use axum::Json;
use paraf_engine::commands::Selection;
use paraf_engine::model::NodeKind;
use paraf_engine::process::variable_hash;
use paraf_engine::rows::{DefinitionRow, ExternalTaskRow};
use paraf_engine::{Age, Caller, Code, Condition, Engine, Error, FetchAndLock, LockedTask, Name, Query, Topic};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::error::{Answer, unsupported};
use super::external_tasks::show_task;
use super::extract::{Body, Signed};
use super::variables::show_all;
use super::wire;

const LONGEST_POLL_MILLIS: u64 = 1_800_000;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Fetch {
    worker_id: Option<Name>,
    max_tasks: usize,
    use_priority: Option<bool>,
    async_response_timeout: Option<u64>,
    topics: Option<Vec<Wanted>>,
    sorting: Option<Vec<Sorting>>,
}

#[derive(Default, Deserialize, Serialize)]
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

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Sorting {
    sort_by: String,
    sort_order: String,
}

pub(super) async fn fetch_and_lock(Signed(session): Signed, Body(body): Body<Fetch>) -> Answer<Json<Vec<Value>>> {
    let age = |Sorting { sort_by, sort_order }: &Sorting| match (sort_by.as_str(), sort_order.as_str()) {
        ("createTime", "asc") => Ok(Age::OldestFirst),
        ("createTime", "desc") => Ok(Age::NewestFirst),
        _ => Err(Code::InvalidRequest.because("a fetch is sorted by createTime, in the order asc or desc")),
    };
    let by_age = body.sorting.iter().flatten().next().map(age).transpose()?;
    let wait = body.async_response_timeout.unwrap_or(0);
    if wait > LONGEST_POLL_MILLIS {
        return Err(Code::InvalidRequest
            .because(format!("asyncResponseTimeout may be {LONGEST_POLL_MILLIS} at most"))
            .into());
    }
    let wanted = body.topics.as_deref().unwrap_or_default();
    let mut topics = wanted.iter().map(Wanted::topic).collect::<Result<Vec<_>, _>>()?;
    if wanted.iter().any(|wanted| wanted.process_definition_version_tag.is_some()) {
        keep_to_tags(&session.engine, wanted, &mut topics).await?;
    }
    let fetch = FetchAndLock {
        by_age,
        worker: body.worker_id.clone().unwrap_or_default(),
        max_tasks: body.max_tasks,
        use_priority: body.use_priority == Some(true),
        topics,
        wait: Duration::from_millis(wait),
    };
    let locked = session.fetch(&body, &fetch).await?.reply;
    Ok(Json(locked.iter().map(|task| wanted[task.topic].show(task)).collect()))
}

/// A version tag is in the model alone, and has no column.
async fn keep_to_tags(engine: &Engine, wanted: &[Wanted], topics: &mut [Topic]) -> Result<(), Error> {
    let definitions = engine.list(&Caller::System, Query::<DefinitionRow>::all()).await?;
    for (wanted, topic) in wanted.iter().zip(topics) {
        let Some(tag) = wanted.process_definition_version_tag.as_deref() else { continue };
        let tagged = definitions
            .iter()
            .filter(|(_, it)| it.as_ref().is_some_and(|it| it.graph.version_tag.as_deref() == Some(tag)));
        topic.filter = topic.filter.clone().and(ExternalTaskRow::definition().among(tagged.map(|(row, _)| row.id)));
    }
    Ok(())
}

impl Wanted {
    fn topic(&self) -> Result<Topic, Error> {
        type Row = ExternalTaskRow;
        let ids = |ids: &[String]| Row::definition().among(ids.iter().filter_map(|id| wire::definition_id(id).ok()));
        let keys = |keys: &[String]| {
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
            Ok::<_, Error>(Condition::has_variable(hash))
        };
        // In Camunda, any one of them is enough.
        let variables = self.process_variables.iter().flatten().map(has_variable).collect::<Result<Vec<_>, _>>()?;
        let filter = Query::all()
            .and_some(self.business_key.clone().map(|key| Row::business_key().is(key)))
            .and_some(lists(&self.process_definition_id, &self.process_definition_id_in, &ids).into_iter().flatten())
            .and_some(lists(&self.process_definition_key, &self.process_definition_key_in, &keys).into_iter().flatten())
            .and_some((!tenants.is_empty()).then(|| Row::tenant().among(tenants)))
            .and_some((!variables.is_empty()).then(|| Condition::any(variables)));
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
