//! The variables of all running instances and of all tasks of no process, as one list.

use std::collections::HashMap;

use axum::Json;
use axum::response::Response;
use paraf_engine::rows::{InstanceRow, TaskRow};
use paraf_engine::store::Row;
use paraf_engine::{Condition, Error, Id, Name, Query};
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Signed};
use super::operations::Operations;
use super::query::{self, Asked, Holder, Item, Page, Resource, Search, Sieve, Sort};
use super::task_query::{shown_id, tasks_among};
use super::variables::{show, show_instance};
use super::{downloads, wire};
use crate::request::Session;

const NAME: &str = "variable instance";

struct OfInstance;
struct OfLoneTask;

pub(super) fn operations() -> Operations {
    Operations::default()
        .get("/variable-instance", list)
        .post("/variable-instance", list)
        .get("/variable-instance/count", count)
        .post("/variable-instance/count", count)
        .get("/variable-instance/{id}", one)
        .get("/variable-instance/{id}/data", download)
}

async fn list(Signed(session): Signed, asked: Asked) -> Answer<Json<Vec<Value>>> {
    let lone = Search::<OfLoneTask>::new(&session, &asked)?;
    Ok(Json(Search::<OfInstance>::new(&session, &asked)?.list_with(lone).await?))
}

async fn count(Signed(session): Signed, asked: Asked) -> Answer {
    let of_instances = Search::<OfInstance>::new(&session, &asked)?.count().await?;
    Ok(Json(json!({ "count": of_instances + Search::<OfLoneTask>::new(&session, &asked)?.count().await? })))
}

async fn one(Signed(session): Signed, At(id): At, asked: Asked) -> Answer {
    Ok(Json(find(&session, &asked, &id).await?.shown))
}

async fn find(session: &Session, asked: &Asked, id: &str) -> Result<Item, Error> {
    match query::find::<OfLoneTask>(session, asked, id).await {
        Err(_) => query::find::<OfInstance>(session, asked, id).await,
        found => found,
    }
}

async fn download(Signed(session): Signed, At(text): At) -> Answer<Response> {
    let (id, engine): (Id, _) = (text.parse()?, &session.engine);
    let is_lone = find(&session, &Asked::default(), &text).await?.shown["processInstanceId"].is_null();
    let all: Vec<(Id, Name, _)> = if is_lone {
        engine.lone_variables(vec![id.root]).await?.into_iter().map(|it| (it.id, it.name, it.value)).collect()
    } else {
        let found = engine.variables(&session.caller, Query::of(Condition::root_is(id.root))).await?;
        found.into_iter().map(|it| (it.id, it.item.name, it.item.value)).collect()
    };
    let (_, name, value) = all.iter().find(|(own, ..)| *own == id).ok_or_else(|| Error::not_found(NAME, id))?;
    Ok(downloads::variable(name, value)?)
}

fn common_filters<R: Row>(sieve: &mut Sieve<'_, R>) {
    sieve.field("variableName", "name");
    sieve.variables("variableValues", Holder::Itself);
    sieve.inner_ids("executionId", "executionId");
    sieve.inner_ids("activityInstanceId", "activityInstanceId");
    // The values that a batch is to set are no variable instances here.
    sieve.custom("batchIdIn", true, |_| Ok(Condition::never()));
}

fn common_sorts<R: Row + Clone>() -> Vec<Sort<R>> {
    let named = [Sort::field("variableName", "name"), Sort::field("variableType", "type")];
    Sort::fields(&["activityInstanceId", "tenantId"]).chain(named).collect()
}

/// As in Camunda, the bytes come only from `/data`.
fn without_bytes(mut shown: Value) -> Value {
    if shown["type"] == "Bytes" {
        shown["value"] = Value::Null;
    }
    shown
}

impl Resource for OfInstance {
    type Row = InstanceRow;
    const NAME: &str = NAME;
    const ONE_PER_ROW: bool = false;

    fn base() -> Option<Condition<InstanceRow>> {
        Some(InstanceRow::ended_at().is_null())
    }

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        common_filters(sieve);
        sieve.inner_ids("taskId", "taskId");
        sieve.inner_ids("variableScopeId", "scope");
        sieve.ids("processInstanceId", Condition::id_among);
        sieve.tenant(InstanceRow::tenant(), "");
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        common_sorts()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let found = page.session.engine.variables(&page.session.caller, page.instances()).await?;
        let mut items = page.inside(&found, |found| without_bytes(show_instance(found, page.asked.deserialize())));
        for item in &mut items {
            item.facts = json!({ "scope": item.id("taskId").or(item.id("executionId")) });
        }
        Ok(items)
    }
}

impl Resource for OfLoneTask {
    type Row = TaskRow;
    const NAME: &str = NAME;
    const ONE_PER_ROW: bool = false;

    fn base() -> Option<Condition<TaskRow>> {
        Some(Condition::id_found_in(paraf_engine::rows::LoneTaskRow::ended_at().is_null()))
    }

    fn filters(sieve: &mut Sieve<'_, TaskRow>) {
        common_filters(sieve);
        sieve.custom("taskIdIn", true, |ids| Ok(tasks_among(ids)));
        sieve.custom("variableScopeIdIn", true, |ids| Ok(tasks_among(ids)));
        sieve.ids("processInstanceId", |_| Condition::never());
        sieve.tenant(TaskRow::tenant(), "");
    }

    fn sorts() -> Vec<Sort<TaskRow>> {
        common_sorts()
    }

    async fn items(page: &Page<'_, TaskRow>) -> Result<Vec<Item>, Error> {
        let places: HashMap<_, _> = page.rows.iter().enumerate().map(|(place, (row, _))| (row.root, place)).collect();
        let mut items = Vec::new();
        for variable in page.session.engine.lone_variables(page.rows.iter().map(|(row, _)| row.root).collect()).await? {
            let row = places[&variable.task.root];
            let task = &page.rows[row].0;
            let shown = json!({
                "id": variable.id, "name": variable.name, "processDefinitionId": null, "processInstanceId": null,
                "executionId": null, "activityInstanceId": null, "taskId": shown_id(task, &task.read_details()?),
                "caseInstanceId": null, "caseExecutionId": null, "batchId": null, "errorMessage": null,
                "tenantId": wire::tenant(&task.tenant),
            });
            let shown = without_bytes(wire::merged(shown, show(&variable.value, page.asked.deserialize())));
            items.push(Item { row, shown, facts: Value::Null });
        }
        Ok(items)
    }
}
