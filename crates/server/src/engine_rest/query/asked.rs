//! A query as it arrives, in the query string or in a body.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::Method;
use paraf_engine::{Code, Engine, Error};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::engine_rest::error::Failure;
use crate::engine_rest::extract::{Parameters, flag};
use crate::request::json;

#[derive(Default)]
pub(in crate::engine_rest) struct Asked {
    pub filters: Map<String, Value>,
    pub(super) sorting: Vec<Sorting>,
    pub(super) first: u64,
    pub(super) most: Option<u64>,
    /// Whether a parameter that is no filter is refused. Camunda ignores those, and its clients send some.
    pub(super) strict: bool,
    /// Whether it chooses what is to be changed. Then an empty list matches nothing.
    pub(super) for_change: bool,
    keep_serialized: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sorting {
    pub sort_by: Option<String>,
    pub sort_order: Option<String>,
    pub parameters: Option<SortParameters>,
}

#[derive(Deserialize)]
pub(super) struct SortParameters {
    pub variable: Option<String>,
}

impl FromRequest<Engine> for Asked {
    type Rejection = Failure;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let mut parameters = Parameters::from_request_parts(&mut parts, engine).await?;
        let preferences = parts.headers.get_all("prefer").iter().filter_map(|value| value.to_str().ok());
        let mut asked = Self {
            first: parameters.number("firstResult")?.unwrap_or(0),
            most: parameters.number("maxResults")?,
            strict: preferences.flat_map(|all| all.split(',')).any(|it| it.trim() == "handling=strict"),
            keep_serialized: !(parameters.flag("deserializeValues", true)?
                & parameters.flag("deserializeValue", true)?),
            ..Self::default()
        };
        if parts.method == Method::POST {
            asked.filters = json::<Option<_>>(Request::from_parts(parts, body)).await?.unwrap_or_default();
        } else {
            asked.filters = parameters.0.into_iter().rev().map(|(name, value)| (name, value.into())).collect();
        }
        asked.take_sorting()?;
        Ok(asked)
    }
}

impl Asked {
    /// For a query inside a request that changes what it finds.
    pub fn for_change(filters: Map<String, Value>) -> Result<Self, Error> {
        let mut asked = Self { filters, strict: true, for_change: true, ..Self::default() };
        asked.take_sorting()?;
        Ok(asked)
    }

    pub fn deserialize(&self) -> bool {
        !self.keep_serialized
    }

    /// For a reply that has one order only.
    pub fn descends_by(&self, only: &str) -> Result<bool, Error> {
        match self.sorting.first().map(|it| (it.sort_by.as_deref() == Some(only), it.sort_order.as_deref())) {
            None | Some((true, Some("asc"))) => Ok(false),
            Some((true, Some("desc"))) => Ok(true),
            _ => Err(Code::InvalidRequest.because(format!("sortBy is {only}, and goes with sortOrder asc or desc"))),
        }
    }

    pub fn is_set(&self, flag: &str) -> Result<bool, Error> {
        is_set(&self.filters, flag)
    }

    /// Whether it has a filter whose name passes, so that what only that one needs is worth reading.
    pub fn has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        let alternatives = self.filters.get("orQueries").and_then(Value::as_array).into_iter().flatten();
        let mut given = alternatives.filter_map(Value::as_object).chain([&self.filters]).flatten();
        given.any(|(name, value)| !value.is_null() && is_wanted(name))
    }

    fn take_sorting(&mut self) -> Result<(), Error> {
        let mut text = |name| self.filters.remove(name).and_then(|value| value.as_str().map(str::to_owned));
        let (sort_by, sort_order) = (text("sortBy"), text("sortOrder"));
        let listed = serde_json::from_value::<Option<Vec<Sorting>>>(self.filters.remove("sorting").unwrap_or_default());
        let listed = listed.map_err(|cause| Code::InvalidRequest.because(format!("sorting: {cause}")))?;
        let all = listed.into_iter().flatten().chain([Sorting { sort_by, sort_order, parameters: None }]);
        self.sorting = all.filter(|sorting| sorting.sort_by.is_some() || sorting.sort_order.is_some()).collect();
        Ok(())
    }
}

/// Whether a flag is there and true.
pub(super) fn is_set(filters: &Map<String, Value>, name: &str) -> Result<bool, Error> {
    match filters.get(name) {
        None | Some(Value::Null) => Ok(false),
        Some(Value::Bool(truth)) => Ok(*truth),
        Some(other) => flag(name, other.as_str().unwrap_or_default()),
    }
}
