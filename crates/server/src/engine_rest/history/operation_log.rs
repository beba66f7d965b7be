//! What operators have done, with a line for each property that they changed.

use axum::http::StatusCode;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::AnnotateOperation;
use paraf_engine::operation_log::Logged;
use paraf_engine::rows::LogRow;
use paraf_engine::store::Order;
use paraf_engine::{Condition, Error, Id, OperationEntry};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Body, Signed};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::wire;

const SUBJECTS: [&str; 7] =
    ["processInstanceId", "executionId", "taskId", "externalTaskId", "batchId", "jobId", "jobDefinitionId"];

#[derive(Deserialize)]
pub(super) struct Annotation {
    annotation: Option<String>,
}

pub(super) async fn set_annotation(
    Signed(session): Signed,
    At(id): At,
    Body(Annotation { annotation }): Body<Annotation>,
) -> Answer<StatusCode> {
    session.write(AnnotateOperation { operation: id.parse()?, text: annotation }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn clear_annotation(signed: Signed, at: At) -> Answer<StatusCode> {
    set_annotation(signed, at, Body(Annotation { annotation: None })).await
}

impl Resource for LogRow {
    type Row = Self;
    const NAME: &str = "user operation";
    const ONE_PER_ROW: bool = false;

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.aliases(&[("afterTimestamp", "timestampAfter"), ("beforeTimestamp", "timestampBefore")]);
        sieve.column("timestamp", Self::at());
        sieve.column("userId", Self::actor());
        sieve.ids("operationId", |ids| Condition::root_among(ids.iter().filter(|id| id.n == 0).map(|id| id.root)));
        sieve.definition(Self::definition());
        for name in SUBJECTS {
            let in_roots = |ids: Vec<Id>| Self::subject().among(ids.iter().map(|id| id.root));
            sieve.narrowed(|sieve| sieve.field(name, name), |sieve| sieve.ids(name, in_roots));
        }
        sieve.fields(&["operationType", "entityType", "category", "property"]);
    }

    fn sorts() -> Vec<Sort<Self>> {
        // They say nothing of nulls, so that one index serves both.
        vec![Sort::time_in(["at", "at DESC"].map(Order::literal), "timestamp", "timestamp", |row| Some(row.at))]
    }

    async fn items(page: &Page<'_, Self>) -> Result<Vec<Item>, Error> {
        let engine = &page.session.engine;
        let entries = engine.known_operations(&page.rows.iter().map(|(row, _)| row.root).collect::<Vec<_>>()).await?;
        let mut items = Vec::new();
        for (place, (row, _)) in page.rows.iter().enumerate() {
            let Some(entry) = entries.get(&row.id()) else { continue };
            let definition = match row.definition {
                Some(id) => engine.known_definition(id).await?,
                None => None,
            };
            let lines = lines(row, entry, definition.as_deref());
            items.extend(lines.into_iter().map(|shown| Item { row: place, shown, facts: Value::Null }));
        }
        Ok(items)
    }
}

fn lines(
    row: &LogRow,
    OperationEntry { operation, annotation }: &OperationEntry,
    definition: Option<&Definition>,
) -> Vec<Value> {
    let info = definition.map(|definition| &definition.info);
    let category = match operation.entity.as_str() {
        "Task" | "IdentityLink" | "Attachment" | "Comment" => "TaskWorker",
        _ => "Operator",
    };
    let shared = json!({
        "userId": row.actor, "timestamp": wire::date(row.at), "operationId": row.root, "operationType": operation.kind,
        "entityType": operation.entity, "category": category, "annotation": annotation,
        "deploymentId": info.map(|info| info.deployment), "processDefinitionKey": info.map(|info| &info.key),
        "processDefinitionId": info.map(|info| info.long_id().to_string()).or(row.definition.map(|id| id.to_string())),
        "caseDefinitionId": null, "caseInstanceId": null, "caseExecutionId": null, "removalTime": null,
    });
    let shared = wire::merged(shared, subjects(operation));
    let line = |place: usize| {
        let change = operation.changes.get(place);
        let own = json!({
            "id": format!("{place}:{}", row.id()), "property": change.map(|it| &it.property),
            "orgValue": change.map(|it| &it.before), "newValue": change.map(|it| &it.after),
        });
        wire::merged(shared.clone(), own)
    };
    (0..operation.changes.len().max(1)).map(line).collect()
}

fn subjects(Logged { entity, kind, target, instance, .. }: &Logged) -> Value {
    // An instance that has ended is known only as the target.
    let instance = instance.or((kind == "DeleteHistory").then_some(*target));
    let of = |entities: &[&str]| entities.contains(&entity.as_str()).then_some(target);
    let inside = |id: &&Id| Some(**id) != instance;
    json!({
        "processInstanceId": instance, "rootProcessInstanceId": instance.map(|id| id.root),
        "executionId": of(&["Variable"]).filter(inside),
        "taskId": of(&["Task", "IdentityLink", "Attachment", "Comment"]).filter(inside),
        "externalTaskId": of(&["ExternalTask"]), "batchId": of(&["Batch"]), "jobId": of(&["Job"]),
        "jobDefinitionId": of(&["JobDefinition"]).filter(|id| id.n != 0),
    })
}
