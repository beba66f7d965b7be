//! Checking passwords, and what users, groups and tenants share. All of them are entries of Paraf's directory.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use paraf_engine::access::Access;
use paraf_engine::catalog::Catalog;
use paraf_engine::commands::ChangeIdentity;
use paraf_engine::rows::RootRow;
use paraf_engine::{Caller, Code, Error, Name, Permission};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{Body, Parameters, Signed};
use super::operations::Operations;
use super::query::{Item, Page};
use super::{groups, users};
use crate::request::Session;

#[derive(Deserialize)]
struct Login {
    username: String,
    password: String,
}

pub(super) fn operations() -> Operations {
    Operations::default().post("/identity/verify", verify).get("/identity/groups", groups_of)
}

async fn verify(Signed(session): Signed, Body(Login { username, password }): Body<Login>) -> Answer {
    let login = match &session.caller {
        Caller::User { tenant, .. } if !tenant.is_empty() => format!("{tenant}/{username}"),
        _ => username.clone(),
    };
    let authenticated = signs_in(&session, &login, &password).await?;
    Ok(Json(json!({ "authenticatedUser": username, "authenticated": authenticated, "groups": null, "tenants": null })))
}

pub(super) async fn signs_in(session: &Session, login: &str, password: &str) -> Result<bool, Error> {
    // Only a command finds out that a user is inactive.
    let attempt = async {
        session
            .engine
            .with_access(&session.engine.sign_in_from(session.address, login, password).await?, |_| Ok(()))
            .await
    };
    match attempt.await {
        Err(error) if error.code == Code::Unauthenticated => Ok(false),
        other => other.map(|()| true),
    }
}

async fn groups_of(Signed(session): Signed, mut parameters: Parameters) -> Answer {
    let id = parameters.take("userId").ok_or_else(|| Code::InvalidRequest.because("userId is missing"))?;
    let read = move |access: &Access<'_>| {
        access.require(Permission::Audit)?;
        let own = access.home.user(&id).filter(|user| user.active).map_or(&[][..], |user| &user.groups);
        let mut groups: Vec<_> = own.iter().map(|id| groups::show(access.home, id)).collect();
        groups.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        let groups = groups.iter().map(|group| json!({ "id": group["id"], "name": group["name"] }));
        let members =
            access.home.users.values().filter(|user| user.active && user.groups.iter().any(|it| own.contains(it)));
        let members = members.filter(|user| user.id != id).map(|user| {
            let ((first, last), shown) = (users::name_parts(user), user.name.as_ref().unwrap_or(&user.id));
            json!({ "id": user.id, "firstName": first, "lastName": last, "displayName": shown })
        });
        Ok(json!({ "groups": Value::from_iter(groups), "groupUsers": Value::from_iter(members) }))
    };
    Ok(Json(session.engine.with_access(&session.caller, read).await?))
}

/// What waits for a second administrator is answered with 202 and its proposal.
pub(super) async fn change(session: &Session, change: ChangeIdentity) -> Answer<Response> {
    Ok(match session.write(change).await?.reply {
        Some(proposal) => (StatusCode::ACCEPTED, Json(json!({ "proposal": proposal }))).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

/// A directory is one row. `read` gives each entry as it is shown, and its facts.
pub(super) async fn entries(
    page: &Page<'_, RootRow>,
    read: impl Fn(&Catalog) -> Vec<(Value, Value)> + Send + Sync + 'static,
) -> Result<Vec<Item>, Error> {
    let all = page.session.engine.with_access(&page.session.caller, move |access| Ok(read(access.home))).await?;
    Ok(all.into_iter().map(|(shown, facts)| Item { row: 0, shown, facts }).collect())
}

/// Clients send an empty text for what they lack.
pub(super) fn given(text: Option<Name>) -> Option<Name> {
    text.filter(|text| !text.trim().is_empty())
}
