//! Cursor paging: what a list takes and gives.

use std::str::FromStr;
use std::sync::Arc;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use paraf_engine::catalog::Definition;
use paraf_engine::{Condition, Engine, Id, Listed, Paging, Query};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::call::{Call, Nothing, query};
use super::problem::{Answer, Problem};
use crate::request::Session;

const DEFAULT_LIMIT: usize = 50;
const MOST_ITEMS: usize = 200;

/// A signed-in request for a page of what matches the filter.
pub(crate) struct Listing<Filter = Nothing>(pub Call, pub Window, pub Filter);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Window {
    /// The `next` of the page before.
    cursor: Option<String>,
    #[serde(default = "default_limit")]
    #[param(minimum = 1, maximum = 200, default = 50)]
    pub limit: usize,
}

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    items: Vec<T>,
    /// The cursor for the next page, or null after the last. A short page need not be the last.
    next: Option<String>,
}

impl Window {
    pub fn after<T: FromStr>(&self) -> Answer<Option<T>> {
        let parsed = self.cursor.as_deref().map(str::parse).transpose();
        parsed.map_err(|_| Problem::invalid("the cursor must be the `next` of an earlier page of this list"))
    }

    pub fn paging<Cursor: FromStr>(&self) -> Answer<Paging<Cursor>> {
        Ok(Paging { after: self.after()?, limit: self.limit })
    }

    /// One more than a page holds, which shows whether another follows.
    pub fn wanted(&self) -> u64 {
        self.limit as u64 + 1
    }

    /// The first page of `found`, which are items with their cursors.
    pub fn page<T>(&self, found: impl IntoIterator<Item = (impl ToString, T)>) -> Json<Page<T>> {
        let mut found = found.into_iter();
        let (cursors, items): (Vec<_>, _) = found.by_ref().take(self.limit).unzip();
        Json(Page { items, next: found.next().and(cursors.last()).map(ToString::to_string) })
    }

    /// A page of rows that belong to process definitions, newest instance first.
    pub async fn rows<R: Listed, T>(
        &self,
        call: &Call,
        filter: Query<R>,
        id: fn(&R) -> Id,
        show: fn(R, &Definition) -> T,
    ) -> Answer<Json<Page<T>>> {
        let query = filter.and_some(self.after()?.map(Condition::id_below)).then_by_key_descending();
        let rows = call.engine.list(&call.caller, query.take(self.wanted())).await?;
        let shown = |(row, definition): (R, Option<Arc<Definition>>)| Some((id(&row), show(row, &*definition?)));
        Ok(self.page(rows.into_iter().filter_map(shown)))
    }
}

impl<T: From<View>, View, Cursor: ToString> From<paraf_engine::Page<View, Cursor>> for Page<T> {
    fn from(page: paraf_engine::Page<View, Cursor>) -> Self {
        Self { items: page.items.into_iter().map(T::from).collect(), next: page.next.map(|id| id.to_string()) }
    }
}

impl<Filter: DeserializeOwned> FromRequestParts<Engine> for Listing<Filter> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        let call = Call(Session::open(parts, engine).await?);
        // serde cannot refuse unknown fields around a flattened struct, so each struct reads its own parameters.
        let parameters = parts.uri.query().unwrap_or_default().split('&');
        let (paging, filter): (Vec<_>, Vec<_>) =
            parameters.partition(|pair| matches!(pair.split('=').next(), Some("cursor" | "limit")));
        let window: Window = query(&paging.join("&"))?;
        if !(1..=MOST_ITEMS).contains(&window.limit) {
            return Err(Problem::invalid(format!("the limit must be from 1 to {MOST_ITEMS}")));
        }
        Ok(Self(call, window, query(&filter.join("&"))?))
    }
}

fn default_limit() -> usize {
    DEFAULT_LIMIT
}
