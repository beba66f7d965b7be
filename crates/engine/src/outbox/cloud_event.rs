//! Events as CloudEvents 1.0, which is how the feed and all receivers show them.

use std::collections::{BTreeSet, HashMap};

use paraf_expr::Name;
use paraf_kernel::outbox::Event;
use paraf_kernel::{Error, RootId};
use paraf_store::Query;
use paraf_store::rows::{CandidateRow, DefinitionRow};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Engine;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CloudEvent {
    pub specversion: &'static str,
    /// The same each time that the event is delivered.
    pub id: String,
    pub source: &'static str,
    pub r#type: &'static str,
    /// The root instance, the document, the case or the task of no process.
    pub subject: String,
    #[schema(format = DateTime)]
    pub time: String,
    pub datacontenttype: &'static str,
    /// The subject again.
    pub partitionkey: String,
    /// Sorts as text in the order of the subject's events. It has gaps.
    pub sequence: String,
    /// Absent for the default tenant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlationid: Option<String>,
    /// That of the command, where it was traced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    pub data: EventData,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventData {
    /// Absent where the engine acted by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition_id: Option<String>,
    /// The key. Absent once the definition has been dropped with its history.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub business_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incident: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<String>,
    /// A BPMN element's id or a step's key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// Those whom the event brings in, as `user:ID`, `group:ID` or `role:ID`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidates: Option<Vec<String>>,
    /// How it ended, the verdict, or the kind of trouble.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
}

/// The definitions that some events name.
pub(super) struct Definitions(HashMap<RootId, DefinitionRow>);

impl Engine {
    pub(super) async fn definitions_of(&self, ids: BTreeSet<RootId>) -> Result<Definitions, Error> {
        let rows = match ids.is_empty() {
            true => Vec::new(),
            false => self.0.store.select(Query::of(DefinitionRow::id().among(ids))).await?,
        };
        Ok(Definitions(rows.into_iter().map(|row| (row.id, row)).collect()))
    }
}

impl CloudEvent {
    pub const MEDIA_TYPE: &str = "application/cloudevents+json";

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an event is plain JSON")
    }

    pub(super) fn of(event: &Event, definitions: &Definitions) -> Self {
        let id = |n: Option<u32>| n.map(|n| event.root.with(n).to_string());
        let text = |name: &Option<Name>| name.as_ref().map(Name::to_string);
        let (request, definition) = (event.request.as_deref(), event.definition.and_then(|id| definitions.0.get(&id)));
        let candidates = event.candidates.iter().map(|candidate| CandidateRow::key_of(candidate).into());
        let data = EventData {
            actor: text(&event.actor),
            definition_id: event.definition.map(|id| id.to_string()),
            definition: definition.map(|row| row.key.to_string()),
            version: definition.map(|row| row.version),
            instance: id(event.instance),
            business_key: text(&event.business_key),
            request: id(request.map(|request| request.n)),
            document_type: request.map(|request| request.document_type.to_string()),
            document_id: request.map(|request| request.document_id.to_string()),
            revision: request.map(|request| request.revision),
            case: id(event.case),
            task: id(event.task),
            incident: id(event.incident),
            attempt: id(event.attempt),
            element: text(&event.element),
            assignee: text(&event.assignee),
            candidates: (!event.candidates.is_empty()).then(|| candidates.collect()),
            outcome: text(&event.outcome),
        };
        let subject = event.root.to_string();
        Self {
            specversion: "1.0",
            id: event.id(),
            source: "urn:paraf:engine",
            r#type: event.kind.name(),
            time: event.at.to_string(),
            datacontenttype: "application/json",
            partitionkey: subject.clone(),
            subject,
            sequence: format!("{:012}-{:07}", event.version, event.index),
            tenant: (!event.tenant.is_empty()).then(|| event.tenant.to_string()),
            correlationid: request.map(|request| request.correlation_id.to_string()),
            traceparent: text(&event.trace),
            data,
        }
    }
}
