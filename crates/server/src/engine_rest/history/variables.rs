//! Each variable with the last value that it had.

use axum::response::Response;
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::process::{Stored, VariableRecord};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Error, Id, Name, RootId};
use serde_json::{Value, json};

use super::replay::{self, Past, gather};
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Signed};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::{downloads, variables, wire};
use crate::request::Session;

pub(super) struct PastVariable;

/// An item that still lacks its value.
pub(super) type Unread = (Item, (RootId, Stored));

impl Resource for PastVariable {
    type Row = InstanceRow;
    const NAME: &str = "historic variable instance";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.options(&["includeDeleted", "variableNamesIgnoreCase", "variableValuesIgnoreCase"]);
        if sieve.sibling("variableNamesIgnoreCase") {
            sieve.field_ignoring_case("variableName", "name");
        }
        sieve.recorded("variableName", "name");
        sieve.typed_field("variableValue", "comparable", sieve.sibling("variableValuesIgnoreCase"));
        sieve.field_ignoring_case("variableType", "type");
        scope_filters(sieve);
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let named = [
            Sort::field("variableName", "name"),
            Sort::in_root("instanceId", "processInstanceId", InstanceRow::root()),
        ];
        Sort::fields(&["tenantId"]).chain(named).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let with_deleted = page.asked.is_set("includeDeleted")?;
        let read = |past: &Past<'_>| {
            of(past).filter(|(_, record)| with_deleted || !record.removed).map(|(n, it)| show(past, n, it)).collect()
        };
        with_values(page, gather(page, HistoryLevel::Audit, read).await?, "type").await
    }
}

fn show(past: &Past<'_>, n: u32, record: &VariableRecord) -> Unread {
    let shown = json!({
        "id": past.id(n), "name": record.name, "createTime": wire::date(record.created),
        "state": if record.removed { "DELETED" } else { "CREATED" },
    });
    (past.item(wire::merged(scope(past, record), shown), Value::Null), (past.row.root, record.value.clone()))
}

pub(super) async fn data(Signed(session): Signed, At(id): At) -> Answer<Response> {
    let id: Id = id.parse()?;
    let read = |past: &Past<'_>| of(past).find(|(n, _)| *n == id.n).map(|(_, it)| (it.name.clone(), it.value.clone()));
    let found = replay::find_in(&session, id.root, HistoryLevel::Audit, read).await?;
    download(&session, id.root, found.ok_or_else(|| Error::not_found(PastVariable::NAME, id))?).await
}

pub(super) async fn download(session: &Session, root: RootId, (name, stored): (Name, Stored)) -> Answer<Response> {
    let values = replay::values(&session.engine, vec![(root, stored)]).await?;
    Ok(downloads::variable(&name, &values[0])?)
}

pub(super) fn of<'r>(past: &Past<'r>) -> impl Iterator<Item = (u32, &'r VariableRecord)> {
    let instance = past.row.n;
    past.history.variables.iter().map(|(&n, record)| (n, record)).filter(move |(_, it)| it.instance == instance)
}

pub(super) fn scope_filters(sieve: &mut Sieve<'_, InstanceRow>) {
    sieve.instance();
    ["executionId", "taskId", "activityInstanceId"].into_iter().for_each(|name| sieve.inner_ids(name, name));
}

/// The fields that say what holds a variable.
pub(super) fn scope(past: &Past<'_>, record: &VariableRecord) -> Value {
    json!({
        "executionId": past.id(record.scope), "activityInstanceId": past.activity_instance(record.scope),
        "taskId": record.task.map(|task| past.id(task)), "errorMessage": null, "caseDefinitionKey": null,
        "caseDefinitionId": null, "caseInstanceId": null, "caseExecutionId": null,
    })
}

/// The name of each value's type goes into `type_field`.
pub(super) async fn with_values(
    page: &Page<'_, InstanceRow>,
    unread: Vec<Unread>,
    type_field: &str,
) -> Result<Vec<Item>, Error> {
    let (mut items, stored): (Vec<_>, _) = unread.into_iter().unzip();
    for (item, value) in items.iter_mut().zip(replay::values(&page.session.engine, stored).await?) {
        let mut typed = variables::show(&value, page.asked.deserialize());
        if paraf_engine::process::variable_hash("", &value).is_some() {
            item.facts["comparable"] = typed["value"].clone();
        }
        for (field, own) in [(type_field, "type"), ("value", "value"), ("valueInfo", "valueInfo")] {
            item.shown[field] = typed[own].take();
        }
    }
    Ok(items)
}
