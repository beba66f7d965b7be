//! What business rule tasks have evaluated.

use std::collections::BTreeMap;

use paraf_engine::catalog::{DefinitionInfo, Family, HistoryLevel};
use paraf_engine::model::NodeKind;
use paraf_engine::process::DecisionRecord;
use paraf_engine::rows::{DefinitionRow, InstanceRow};
use paraf_engine::{Condition, Engine, Error, Name, Query, RootId, Value as Typed};
use serde_json::{Value, json};

use super::replay::{self, Past, gather};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::{variables, wire};

pub(super) struct PastDecision;

impl Resource for PastDecision {
    type Row = InstanceRow;
    const NAME: &str = "historic decision instance";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.instance();
        sieve.options(&["includeInputs", "includeOutputs", "disableBinaryFetching"]);
        sieve.options(&["disableCustomObjectDeserialization"]);
        sieve.inner_ids("decisionInstanceId", "id");
        sieve.inner_ids("rootDecisionInstanceId", "top");
        sieve.inner_ids("activityInstanceId", "activityInstanceId");
        sieve.fields(&["decisionDefinitionId", "decisionDefinitionKey", "decisionDefinitionName", "activityId"]);
        sieve.fields(&["userId", "decisionRequirementsDefinitionId", "decisionRequirementsDefinitionKey"]);
        sieve.flag_present("rootDecisionInstancesOnly", "rootDecisionInstanceId", false);
        sieve.moment("evaluated", "evaluationTime");
    }

    async fn sources(engine: &Engine) -> Result<Option<Condition<InstanceRow>>, Error> {
        engine.instances_with(|kind| matches!(kind, NodeKind::Decision(_))).await.map(Some)
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        Sort::moments(&["evaluationTime"]).chain(Sort::fields(&["tenantId"])).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let (engine, asked) = (&page.session.engine, page.asked);
        let read = |past: &Past<'_>| past.history.decisions.iter().filter_map(|(&n, it)| show(past, n, it)).collect();
        let found = gather(page, HistoryLevel::Full, read).await?;
        let definitions = deployed_with(engine, found.iter().map(|(_, record)| record.definition).collect()).await?;
        let wanted = [asked.is_set("includeInputs")?, asked.is_set("includeOutputs")?];
        let deserialize = !asked.is_set("disableCustomObjectDeserialization")?;
        let stored = found.iter().filter(|_| wanted.contains(&true)).flat_map(|(item, record)| {
            [&record.inputs, &record.result].map(|stored| (page.rows[item.row].0.root, stored.clone()))
        });
        let mut values = replay::values(engine, stored.collect()).await?.into_iter();
        let complete = |(mut item, record): (Item, DecisionRecord)| {
            let info = definitions.get(&(record.definition, record.decision.clone()));
            let (inputs, result) = (values.next().filter(|_| wanted[0]), values.next().filter(|_| wanted[1]));
            let own = json!({
                "decisionDefinitionId": info.map(DefinitionInfo::long_id),
                "decisionDefinitionName": info.map(|info| &info.name),
            });
            item.shown = wire::merged(item.shown, own);
            if let Some(inputs) = inputs {
                item.shown["inputs"] = show_inputs(&item.shown, &inputs, deserialize).into();
            }
            if let Some(result) = result {
                item.shown["outputs"] = show_outputs(&item.shown, &record.rules, &result, deserialize).into();
            }
            item
        };
        Ok(found.into_iter().map(complete).collect())
    }
}

/// For each of these definitions, the decisions of its file by their keys.
async fn deployed_with(
    engine: &Engine,
    mut called: Vec<RootId>,
) -> Result<BTreeMap<(RootId, Name), DefinitionInfo>, Error> {
    called.sort_unstable();
    called.dedup();
    let beside = DefinitionRow::deployment()
        .found_in(DefinitionRow::deployment(), DefinitionRow::id().among(called.iter().copied()));
    let rows =
        engine.store().select(Query::of(beside).and(DefinitionRow::family().is(Family::Decision.name()))).await?;
    let mut all = BTreeMap::new();
    for own in rows.iter().filter(|row| called.contains(&row.id)) {
        let of_file = rows.iter().filter(|row| (row.deployment, &row.resource) == (own.deployment, &own.resource));
        all.extend(of_file.map(|row| ((own.id, row.key.clone()), row.clone().into())));
    }
    Ok(all)
}

fn show(past: &Past<'_>, n: u32, record: &DecisionRecord) -> Option<(Item, DecisionRecord)> {
    let task = past.history.activities.get(&record.token).filter(|task| task.instance == past.row.n)?;
    // A task's own decision comes after those that it requires.
    let (&top, _) = past.history.decisions.range(n..).take_while(|(_, it)| it.token == record.token).last()?;
    let shown = json!({
        "id": past.id(n), "decisionDefinitionKey": record.decision, "evaluationTime": wire::date(task.started),
        "activityId": task.node, "activityInstanceId": past.activity_instance(record.token),
        "rootDecisionInstanceId": (top != n).then(|| past.id(top)), "userId": null, "collectResultValue": null,
        "decisionRequirementsDefinitionId": null, "decisionRequirementsDefinitionKey": null,
        "caseDefinitionId": null, "caseDefinitionKey": null, "caseInstanceId": null,
    });
    Some((past.item(shown, json!({ "top": past.id(top) })), record.clone()))
}

fn entries(map: &Typed) -> &[(Name, Typed)] {
    if let Typed::Map(entries) = map { entries } else { &[] }
}

fn show_inputs(decision: &Value, inputs: &Typed, deserialize: bool) -> Vec<Value> {
    let show = |(id, value): &(Name, Typed)| {
        let own = clause(decision, &format!("in:{id}"), json!({ "clauseId": id }));
        wire::merged(own, variables::show(value, deserialize))
    };
    entries(inputs).iter().map(show).collect()
}

fn show_outputs(decision: &Value, rules: &[Name], result: &Typed, deserialize: bool) -> Vec<Value> {
    let Typed::List(rows) = result else { return Vec::new() };
    let mut all = Vec::new();
    for (order, row) in (1..).zip(rows.iter()) {
        // An aggregate and a default are no one rule's.
        let rule = rules.get(order - 1).filter(|_| rules.len() == rows.len());
        all.extend(entries(row).iter().map(|(name, value)| {
            let own =
                json!({ "clauseId": null, "variableName": name, "ruleId": rule, "ruleOrder": rule.map(|_| order) });
            wire::merged(clause(decision, &format!("out:{order}:{name}"), own), variables::show(value, deserialize))
        }));
    }
    all
}

fn clause(decision: &Value, place: &str, own: Value) -> Value {
    let shared = json!({
        "id": format!("{place}:{}", decision["id"].as_str().unwrap_or_default()), "decisionInstanceId": decision["id"],
        "clauseName": null, "errorMessage": null, "createTime": decision["evaluationTime"],
        "removalTime": decision["removalTime"], "rootProcessInstanceId": decision["rootProcessInstanceId"],
    });
    wire::merged(shared, own)
}
