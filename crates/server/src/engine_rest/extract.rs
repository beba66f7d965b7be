//! Extractors that fail with Camunda's error body.

use std::collections::BTreeMap;

use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use paraf_engine::commands::DefinitionRef;
use paraf_engine::{Code, Engine, Error, Name};
use serde::de::DeserializeOwned;

use super::error::Failure;
use crate::request::{Session, json, unreadable};

pub(super) struct Signed(pub Session);

/// The variable segments of the path.
pub(super) struct At<T = String>(pub T);

/// Unknown fields are ignored and nulls count as absent, because Camunda's clients send both.
pub(super) struct Body<T>(pub T);

/// The query string.
pub(super) struct Parameters(pub Vec<(String, String)>);

impl FromRequestParts<Engine> for Signed {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        Ok(Self(Session::open(parts, engine).await?))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Engine> for At<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let path = Path::from_request_parts(parts, engine).await;
        Ok(Self(path.map_err(|rejection| unreadable(rejection.status(), rejection.body_text()))?.0))
    }
}

impl<T: DeserializeOwned> FromRequest<Engine> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &Engine) -> Result<Self, Failure> {
        Ok(Self(json(request).await?))
    }
}

impl FromRequestParts<Engine> for Parameters {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        let query = Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|rejection| unreadable(rejection.status(), rejection.body_text()))?.0))
    }
}

impl Parameters {
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.0.extract_if(.., |(key, _)| key == name).last().map(|(_, value)| value)
    }

    pub fn flag(&mut self, name: &str, default: bool) -> Result<bool, Error> {
        self.take(name).map_or(Ok(default), |value| flag(name, &value))
    }

    pub fn number(&mut self, name: &str) -> Result<Option<u64>, Error> {
        let expected = || Code::InvalidRequest.because(format!("{name} must be a whole number that is not negative"));
        self.take(name).map(|value| value.parse().map_err(|_| expected())).transpose()
    }
}

pub(super) fn flag(name: &str, value: &str) -> Result<bool, Error> {
    let parsed = value.trim().to_ascii_lowercase().parse();
    parsed.map_err(|_| Code::InvalidRequest.because(format!("{name} must be true or false")))
}

/// The definition that a path names, by its id or by its key.
pub(super) struct Named(pub DefinitionRef);

impl FromRequestParts<Engine> for Named {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let At(mut path) = At::<BTreeMap<String, Name>>::from_request_parts(parts, engine).await?;
        let by_key =
            DefinitionRef::Key { key: path.remove("key").unwrap_or_default(), tenant: path.remove("tenant-id") };
        Ok(Self(path.get("id").map_or(Ok(by_key), |id| super::wire::definition_id(id).map(DefinitionRef::Id))?))
    }
}
