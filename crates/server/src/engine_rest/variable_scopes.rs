//! The operations on the variables of an instance, an execution or a task, written once for all.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use paraf_engine::commands::{ChangeVariables, ReadScope, VariableScope};
use paraf_engine::expr::{Object, check_json};
use paraf_engine::process::Variables;
use paraf_engine::{Code, Engine, Error, Name, Value};
use serde::Deserialize;

use super::downloads::{self, Uploaded};
use super::error::{Answer, Failure};
use super::extract::{At, Body, Parameters, Signed};
use super::operations::Operations;
use super::variables::{Given, Typed, show, show_all};
use crate::request::{Session, beyond_limits};

pub(super) fn operations() -> Operations {
    Scope::<false, false>::operations("/process-instance/{id}/variables")
        .merge(Scope::<false, true>::operations("/execution/{id}/localVariables"))
        .merge(Scope::<true, false>::operations("/task/{id}/variables"))
        .merge(Scope::<true, true>::operations("/task/{id}/localVariables"))
}

/// What a path names.
struct Scope<const IS_TASK: bool, const LOCAL: bool> {
    session: Session,
    scope: VariableScope,
    /// Empty where the path names no variable.
    name: Name,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Patch {
    modifications: Given,
    deletions: Option<Vec<Name>>,
}

impl<const IS_TASK: bool, const LOCAL: bool> FromRequestParts<Engine> for Scope<IS_TASK, LOCAL> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let Signed(session) = Signed::from_request_parts(parts, engine).await?;
        let At(mut path) = At::<BTreeMap<String, Name>>::from_request_parts(parts, engine).await?;
        let id = if IS_TASK { engine.task_id(&session.caller, &path["id"]).await? } else { path["id"].parse()? };
        let scope = VariableScope { id, is_task: IS_TASK, local: LOCAL };
        Ok(Self { session, scope, name: path.remove("varName").unwrap_or_default() })
    }
}

impl<const IS_TASK: bool, const LOCAL: bool> Scope<IS_TASK, LOCAL> {
    fn operations(path: &str) -> Operations {
        let (one, data) = (format!("{path}/{{varName}}"), format!("{path}/{{varName}}/data"));
        Operations::default()
            .get(path, Self::all)
            .post(path, Self::modify)
            .get(&one, Self::one)
            .put(&one, Self::put)
            .delete(&one, Self::delete)
            .get(&data, Self::download)
            .post(&data, Self::upload)
    }

    async fn all(self, mut parameters: Parameters) -> Answer {
        Ok(Json(show_all(&self.read(None).await?, parameters.flag("deserializeValues", true)?)))
    }

    async fn one(self, mut parameters: Parameters) -> Answer {
        Ok(Json(show(&self.value().await?, parameters.flag("deserializeValue", true)?)))
    }

    async fn download(self) -> Answer<Response> {
        Ok(downloads::variable(&self.name, &self.value().await?)?)
    }

    async fn modify(self, Body(patch): Body<Patch>) -> Answer<StatusCode> {
        self.write(patch.modifications.read()?, patch.deletions.unwrap_or_default()).await
    }

    async fn put(self, Body(typed): Body<Typed>) -> Answer<StatusCode> {
        self.write(Given::one(self.name.clone(), typed).read()?, Vec::new()).await
    }

    async fn delete(self) -> Answer<StatusCode> {
        self.write(Variables::new(), vec![self.name.clone()]).await
    }

    async fn upload(self, parts: Uploaded) -> Answer<StatusCode> {
        self.write([(self.name.clone(), uploaded_value(parts)?)].into(), Vec::new()).await
    }

    async fn read(&self, name: Option<Name>) -> Result<Variables, Error> {
        self.session.engine.execute(&self.session.caller, ReadScope { scope: self.scope, name }).await
    }

    async fn value(&self) -> Result<Value, Error> {
        let found = self.read(Some(self.name.clone())).await?.remove(&self.name);
        found.ok_or_else(|| Error::not_found("variable", &self.name))
    }

    async fn write(&self, set: Variables, remove: Vec<Name>) -> Answer<StatusCode> {
        self.session.write(ChangeVariables { scope: self.scope, set, remove }).await?;
        Ok(StatusCode::NO_CONTENT)
    }
}

/// With a part `type`, the data is the JSON of an object of that class.
fn uploaded_value(mut parts: Uploaded) -> Result<Value, Error> {
    let missing = || Code::InvalidRequest.because("the form needs a part named data");
    if let Some(class) = parts.text("type")? {
        let json = parts.text("data")?.ok_or_else(missing)?;
        check_json(json.as_bytes()).map_err(|excess| beyond_limits("the data", excess))?;
        return Ok(Value::Object(Arc::new(Object::new(class, "application/json".to_owned(), json))));
    }
    let data = parts.0.remove("data").ok_or_else(missing)?;
    match parts.text("valueType")?.map(|kind| kind.to_ascii_lowercase()).as_deref() {
        None | Some("bytes") => Ok(Value::Bytes(data.content.into())),
        Some("file") => Ok(Value::File(Arc::new(data))),
        Some(_) => Err(Code::InvalidRequest.because("valueType must be Bytes or File")),
    }
}
