//! What a route takes from a request. A route names its [`Call`] first, so that credentials are checked first.

use std::fmt;
use std::marker::PhantomData;

use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use paraf_engine::commands::Repeatable;
use paraf_engine::{Command, Engine, Id, Replied};
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::problem::{Answer, Problem};
use crate::request::{self, Session};

pub const REPLAYED: &str = "Idempotency-Replayed";

/// A signed-in request that has no query.
pub(crate) struct Call(pub Session);

/// A signed-in request with its query.
pub(crate) struct Queried<Q>(pub Call, pub Q);

/// A body that is a JSON object.
pub struct Body<T>(pub T);

/// The `{id}` of a path, where the caller chose it.
pub struct Named(pub String);

/// The `{id}` of a path, where Paraf issued it.
pub struct Target(pub Id);

/// A body or query that must have nothing in it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

impl Call {
    pub async fn execute<C: Command>(&self, command: C) -> Answer<C::Reply> {
        Ok(self.engine.execute(&self.caller, command).await?)
    }

    /// Runs a command under the request's idempotency key.
    pub async fn write<C: Repeatable, R: IntoResponse>(&self, command: C, show: impl FnOnce(C::Reply) -> R) -> Answer {
        Ok(respond(self.0.write(command).await?, show))
    }

    /// The same, for a reply without content.
    pub async fn perform(&self, command: impl Repeatable) -> Answer {
        self.write(command, |_| StatusCode::NO_CONTENT).await
    }
}

pub fn respond<T, R: IntoResponse>(replied: Replied<T>, show: impl FnOnce(T) -> R) -> Response {
    (replied.repeated.then_some([(REPLAYED, "true")]), show(replied.reply)).into_response()
}

pub fn query<T: DeserializeOwned>(text: &str) -> Answer<T> {
    let uri: Uri = format!("/?{text}").parse().map_err(|_| Problem::invalid("the query is not part of a valid URL"))?;
    let Query(parsed) = Query::try_from_uri(&uri).map_err(|rejection| Problem::invalid(rejection.body_text()))?;
    Ok(parsed)
}

impl std::ops::Deref for Call {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.0
    }
}

impl FromRequestParts<Engine> for Call {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        let session = Session::open(parts, engine).await?;
        parts.uri.query().map(query::<Nothing>).transpose()?;
        Ok(Self(session))
    }
}

impl<Q: DeserializeOwned> FromRequestParts<Engine> for Queried<Q> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        Ok(Self(Call(Session::open(parts, engine).await?), query(parts.uri.query().unwrap_or_default())?))
    }
}

impl<T: DeserializeOwned> FromRequest<Engine> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &Engine) -> Answer<Self> {
        Ok(request::json(request).await?)
    }
}

/// Left to itself, serde would also fill a struct from an array, by position.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Body<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectOnly(PhantomData)).map(Self)
    }
}

struct ObjectOnly<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectOnly<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(members))
    }
}

impl FromRequestParts<Engine> for Named {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        let path = Path::from_request_parts(parts, engine).await;
        path.map(|Path(id)| Self(id)).map_err(|rejection| Problem::invalid(rejection.body_text()))
    }
}

impl FromRequestParts<Engine> for Target {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        Ok(Self(Named::from_request_parts(parts, engine).await?.0.parse()?))
    }
}
