//! An instance's running activities as Camunda's tree.

use std::collections::BTreeMap;

use axum::Json;
use paraf_engine::process::{Phase, Token};
use paraf_engine::rows::{IncidentRow, InstanceRow};
use paraf_engine::{Condition, Error, Found, Id, Query};
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Signed};
use super::wire;

/// The tokens directly in each scope.
type Children<'t> = BTreeMap<u32, Vec<&'t Found<Token>>>;

struct Tree<'t> {
    children: Children<'t>,
    /// By token.
    incidents: BTreeMap<Option<u32>, Vec<IncidentRow>>,
}

pub(super) async fn read(Signed(session): Signed, At(id): At) -> Answer {
    let instance: Id = id.parse()?;
    let tokens = session.engine.tokens(&session.caller, Query::of(Condition::id_is(instance))).await?;
    // A modification can leave an instance with no token.
    let running = Query::of(Condition::id_is(instance)).and(InstanceRow::ended_at().is_null());
    let found = session.engine.list(&session.caller, running).await?.pop().and_then(|(_, definition)| definition);
    let definition = found.ok_or_else(|| Error::not_found("running process instance", id))?;
    let (definition_id, name) = (definition.info.long_id(), &definition.info.name);
    let root = json!({
        "id": instance, "parentActivityInstanceId": null, "activityId": definition_id, "activityName": name,
        "name": name, "activityType": "processDefinition", "processInstanceId": instance,
        "processDefinitionId": definition_id,
    });
    let mut tree = Tree { children: children(&tokens), incidents: BTreeMap::new() };
    for (row, _) in session
        .engine
        .list(
            &session.caller,
            Query::<IncidentRow>::of(Condition::root_is(instance.root)).and(IncidentRow::instance().is(instance.n)),
        )
        .await?
    {
        tree.incidents.entry(row.token).or_default().push(row);
    }
    Ok(Json(with_children(with_incidents(root, instance, &tree), instance, &tree)))
}

/// In Camunda the subprocesses that one event undoes, side by side or inside one another, share one activity instance.
fn children(tokens: &[Found<Token>]) -> Children<'_> {
    let (mut children, mut shown_as, mut first_undone) = (Children::new(), BTreeMap::new(), BTreeMap::new());
    for token in tokens {
        let (n, shared) = (token.id.n, shown_as.get(&token.item.scope).copied());
        let scope = shared.unwrap_or(token.item.scope);
        if let (Phase::Undoing { thrower }, false) = (token.item.phase, token.item.is_body()) {
            let around = shared.filter(|_| thrower.is_none());
            let stands_in = around.unwrap_or_else(|| *first_undone.entry((scope, thrower)).or_insert(n));
            shown_as.insert(n, stands_in);
            if stands_in != n {
                continue;
            }
        }
        children.entry(scope).or_default().push(token);
    }
    children
}

fn with_children(mut parent: Value, scope: Id, tree: &Tree<'_>) -> Value {
    for (field, in_transit) in [("childActivityInstances", false), ("childTransitionInstances", true)] {
        let inside = tree.children.get(&scope.n).into_iter().flatten();
        let alike = inside.filter(|token| (token.item.phase == Phase::InTransit) == in_transit);
        parent[field] = alike.map(|token| show(token, &parent["id"], tree)).collect();
    }
    wire::merged(parent, json!({ "executionIds": [scope] }))
}

fn show(token: &Found<Token>, parent: &Value, tree: &Tree<'_>) -> Value {
    let node = token.definition.graph.node(&token.item.node);
    let name = node.and_then(|node| node.name.as_ref());
    let shown = json!({
        "id": wire::activity_instance_id(&token.item.node, token.id), "parentActivityInstanceId": parent,
        "activityId": token.item.node, "activityName": name, "name": name,
        "activityType": node.map(|node| node.activity_type), "processInstanceId": token.instance.id(),
        "processDefinitionId": token.definition.info.long_id(),
    });
    let shown = with_incidents(shown, token.id, tree);
    match token.item.phase {
        Phase::InTransit => wire::merged(shown, json!({ "executionId": token.id })),
        _ => with_children(shown, token.id, tree),
    }
}

fn with_incidents(shown: Value, token: Id, tree: &Tree<'_>) -> Value {
    let own = tree.incidents.get(&Some(token.n)).into_iter().flatten();
    let (ids, incidents): (Vec<_>, Vec<_>) =
        own.map(|row| (row.id(), json!({ "id": row.id(), "activityId": row.node }))).unzip();
    wire::merged(shown, json!({ "incidentIds": ids, "incidents": incidents }))
}
