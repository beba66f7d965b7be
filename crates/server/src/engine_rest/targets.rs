//! What a request that changes many things at once is to change.

use std::sync::Arc;

use axum::http::StatusCode;
use paraf_engine::commands::{ApplyToAll, Bulk};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Error, Id};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::error::Answer;
use super::instances::Running;
use super::query::{Asked, Resource, Search};
use crate::request::Session;

pub(super) type Filters = Option<Map<String, Value>>;

/// The three ways in which a body names instances. It means all that any of them gives.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Instances {
    #[serde(alias = "processInstances", alias = "historicProcessInstanceIds")]
    pub process_instance_ids: Option<Vec<String>>,
    pub process_instance_query: Filters,
    pub historic_process_instance_query: Filters,
    /// Paraf's own: how many items a batch does in a second at most.
    pub items_per_second: Option<u32>,
}

#[derive(Default)]
pub(super) struct Targets {
    /// In order, and each once.
    pub ids: Vec<Id>,
    /// The choice as it was made. A repeated request is known by this, since a query may by then find others.
    pub chosen_by: String,
    pub per_second: Option<u32>,
    /// Whether a query found any, which may have ended since.
    searched: bool,
}

impl Instances {
    pub fn is_given(&self) -> bool {
        self.process_instance_ids.is_some()
            || self.process_instance_query.is_some()
            || self.historic_process_instance_query.is_some()
    }

    pub async fn targets(&self, session: &Session) -> Result<Targets, Error> {
        let targets = Targets { per_second: self.items_per_second, ..Targets::named(&self.process_instance_ids)? };
        let targets = targets.and_found::<Running>(session, &self.process_instance_query).await?;
        targets.and_found::<InstanceRow>(session, &self.historic_process_instance_query).await
    }
}

impl Targets {
    pub fn named(ids: &Option<Vec<String>>) -> Result<Self, Error> {
        let parsed = ids.iter().flatten().map(|id| id.parse()).collect::<Result<_, _>>()?;
        Ok(Self::default().with(parsed, json!(ids).to_string()))
    }

    pub async fn and_found<R: Resource>(self, session: &Session, filters: &Filters) -> Result<Self, Error> {
        let Some(filters) = filters else { return Ok(self) };
        let found = Search::<R>::new(session, &Asked::for_change(filters.clone())?)?.ids().await?;
        Ok(Self { searched: true, ..self }.with(found, format!("{} {}", R::NAME, json!(filters))))
    }

    /// Adds those of a kind of wait that are in the instances.
    pub async fn and_within<R: Resource>(mut self, session: &Session, instances: Targets) -> Result<Self, Error> {
        for ids in instances.ids.chunks(1000) {
            let asked = Asked::for_change(Map::from_iter([("processInstanceIdIn".to_owned(), json!(ids))]))?;
            self.ids.extend(Search::<R>::new(session, &asked)?.ids().await?);
            self.searched = true;
        }
        Ok(Self { per_second: instances.per_second, ..self }.with(Vec::new(), instances.chosen_by))
    }

    /// Takes the action on all of them before it answers.
    pub async fn apply(self, session: &Session, action: Bulk) -> Answer<StatusCode> {
        let all = ApplyToAll {
            action: Arc::new(action),
            targets: self.ids,
            chosen_by: self.chosen_by,
            lenient: self.searched,
        };
        session.engine.apply_to_all(&session.caller, session.idempotency_key.as_deref(), all).await?;
        Ok(StatusCode::NO_CONTENT)
    }

    fn with(mut self, ids: Vec<Id>, chosen_by: String) -> Self {
        self.ids.extend(ids);
        self.ids.sort_unstable();
        self.ids.dedup();
        Self { chosen_by: self.chosen_by + &chosen_by, ..self }
    }
}
