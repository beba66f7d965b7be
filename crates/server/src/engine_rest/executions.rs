//! Executions: an instance itself, and each of its tokens.

use std::collections::HashMap;

use axum::http::StatusCode;
use paraf_engine::commands::Signal;
use paraf_engine::rows::{IncidentRow, InstanceRow, SubscriptionRow};
use paraf_engine::{Condition, Error, Id, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::query::{self, Holder, Item, Page, Resource, Sieve, Sort};
use super::variables::Given;
use super::wire;

struct Execution;

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<Execution>("/execution")
        .get("/execution/{id}", query::one::<Execution>)
        .post("/execution/{id}/signal", signal)
}

pub(super) fn show_execution(id: Id, instance: Id, tenant: &str) -> Value {
    json!({ "id": id, "processInstanceId": instance, "ended": false, "tenantId": wire::tenant(tenant) })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trigger {
    variables: Given,
}

async fn signal(Signed(session): Signed, At(id): At, Body(body): Body<Trigger>) -> Answer<StatusCode> {
    session.write(Signal { execution: id.parse()?, variables: body.variables.read()? }).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for Execution {
    type Row = InstanceRow;
    const NAME: &str = "execution";
    const ONE_PER_ROW: bool = false;

    fn base() -> Option<Condition<InstanceRow>> {
        Some(InstanceRow::ended_at().is_null())
    }

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.instance();
        sieve.instance_suspension();
        sieve.field("activityId", "activityId");
        sieve.after_incident(|sieve| sieve.fields(&["incidentId", "incidentType", "incidentMessage"]));
        for (stem, kind) in [("signalEventSubscriptionName", "signal"), ("messageEventSubscriptionName", "message")] {
            sieve.narrowed(
                |sieve| sieve.field(stem, kind),
                |sieve| sieve.via(Condition::root_found_in, |sieve| sieve.column(stem, SubscriptionRow::name())),
            );
        }
        sieve.variables("variables", Holder::Own);
        sieve.variables("processVariables", Holder::Instance);
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let by_instance = Sort::in_root("instanceId", "processInstanceId", InstanceRow::root());
        Sort::fields(&["definitionId", "definitionKey", "tenantId"]).chain([by_instance]).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let (engine, caller) = (&page.session.engine, &page.session.caller);
        let ids: Vec<_> = page.rows.iter().map(|(row, _)| row.id()).collect();
        let mut facts = HashMap::<_, HashMap<String, Vec<Value>>>::new();
        let mut note = |execution: Option<Id>, name: &str, value: Value| {
            facts.entry(execution).or_default().entry(name.to_owned()).or_default().push(value);
        };
        if page.asked.has(|name| name.ends_with("SubscriptionName")) {
            for row in
                engine.store().select(Query::of(Condition::ids_around(SubscriptionRow::instance(), &ids))).await?
            {
                note(row.execution_id(), &row.kind, json!(row.name));
            }
        }
        if page.asked.has(|name| name.starts_with("incident")) {
            for row in engine.store().select(Query::of(Condition::ids_around(IncidentRow::instance(), &ids))).await? {
                note(row.execution_id(), "incidentId", json!(row.id()));
                note(row.execution_id(), "incidentType", json!(row.kind));
                note(row.execution_id(), "incidentMessage", json!(row.message));
            }
        }
        let tokens = engine.tokens(caller, page.instances()).await?;
        tokens.iter().for_each(|token| note(Some(token.id), "activityId", json!(token.item.node)));
        let mut items = page.each(|row, _| show_execution(row.id(), row.id(), &row.tenant));
        let inner = tokens.iter().filter(|token| token.id != token.instance.id());
        items.extend(page.inside(inner, |token| show_execution(token.id, token.instance.id(), &token.instance.tenant)));
        items.sort_by_key(|item| item.row);
        for item in &mut items {
            let info = page.rows[item.row].1.as_ref().map(|definition| &definition.info);
            item.facts = json!(facts.remove(&item.id("id")).unwrap_or_default());
            item.facts["definitionId"] = json!(info.map(|info| info.long_id()));
            item.facts["definitionKey"] = json!(info.map(|info| &info.key));
        }
        Ok(items)
    }
}
