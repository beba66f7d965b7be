//! Each value that each variable was given.

use axum::response::Response;
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::process::VariableRecord;
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Error, Id};
use serde_json::json;

use super::replay::{Past, find_in, gather};
use super::variables::{self, Unread};
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Signed};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::wire;

const UPDATE: &str = "variableUpdate";

pub(super) struct Detail;

impl Resource for Detail {
    type Row = InstanceRow;
    const NAME: &str = "historic detail";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        variables::scope_filters(sieve);
        sieve.inner_ids("variableInstanceId", "variableInstanceId");
        sieve.fields(&["variableName", "userOperationId"]);
        sieve.field_ignoring_case("variableType", "variableType");
        sieve.flag_field("formFields", "type", "formField");
        sieve.flag_field("variableUpdates", "type", UPDATE);
        sieve.flag_field("initial", "initial", true);
        sieve.flag_present("excludeTaskDetails", "taskId", false);
        sieve.moment("occurred", "time");
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let fields = &["variableName", "variableType", "occurrence", "tenantId"];
        let named = [Sort::field("variableRevision", "revision"), Sort::field("formPropertyId", "fieldId")];
        Sort::fields(fields).chain(Sort::moments(&["time"])).chain(named).chain([Sort::by_instance()]).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let read = |past: &Past<'_>| variables::of(past).flat_map(|(n, record)| updates(past, n, record)).collect();
        variables::with_values(page, gather(page, HistoryLevel::Full, read).await?, "variableType").await
    }
}

fn updates(past: &Past<'_>, n: u32, record: &VariableRecord) -> Vec<Unread> {
    let updates = record.updates.iter().enumerate().map(|(revision, (mark, value))| {
        let shown = json!({
            "id": past.id(mark.event), "type": UPDATE, "time": wire::date(mark.at), "variableName": record.name,
            "variableInstanceId": past.id(n), "revision": revision, "userOperationId": null,
            "initial": past.history.instances[&past.row.n].entered.is_none_or(|entered| mark.event < entered),
        });
        let facts = json!({ "occurrence": past.occurrence(mark) });
        (past.item(wire::merged(variables::scope(past, record), shown), facts), (past.row.root, value.clone()))
    });
    updates.collect()
}

pub(super) async fn data(Signed(session): Signed, At(id): At) -> Answer<Response> {
    let id: Id = id.parse()?;
    let update = |(_, record): (u32, &VariableRecord)| {
        Some((record.name.clone(), record.updates.iter().find(|(mark, _)| mark.event == id.n)?.1.clone()))
    };
    let found = find_in(&session, id.root, HistoryLevel::Full, |past| variables::of(past).find_map(update)).await?;
    variables::download(&session, id.root, found.ok_or_else(|| Error::not_found(Detail::NAME, id))?).await
}
