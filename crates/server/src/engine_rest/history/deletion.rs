//! Deleting history by hand.

use axum::http::StatusCode;
use paraf_engine::commands::{Bulk, DeleteHistory, ForgetVariables};
use paraf_engine::{Code, Permission};

use crate::engine_rest::batches;
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{At, Body, Parameters, Signed};
use crate::engine_rest::targets::Instances;

pub(super) async fn instance(Signed(session): Signed, At(id): At, mut parameters: Parameters) -> Answer<StatusCode> {
    let must_exist = parameters.flag("failIfNotExists", true)?;
    match async { session.write(DeleteHistory { instance: id.parse()? }).await }.await {
        Err(error) if must_exist || error.code != Code::NotFound => Err(error.into()),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}

pub(super) async fn instances(Signed(session): Signed, Body(chosen): Body<Instances>) -> Answer {
    // Each item checks this too. It spares a batch in which all would fail.
    session.engine.authorize(&session.caller, Permission::Administer).await?;
    batches::begin(&session, Bulk::DeleteHistory, chosen.targets(&session).await?).await
}

pub(super) async fn variable(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.write(ForgetVariables::One(id.parse()?)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn variables(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.write(ForgetVariables::OfInstance(id.parse()?)).await?;
    Ok(StatusCode::NO_CONTENT)
}
