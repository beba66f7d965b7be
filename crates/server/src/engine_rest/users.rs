//! The active users of the caller's directory.

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use paraf_engine::access::Access;
use paraf_engine::catalog::User;
use paraf_engine::commands::{ChangeIdentity, UnlockUser};
use paraf_engine::rows::{DefinitionRow, RootRow};
use paraf_engine::{Caller, Code, Error, Name, Permission, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::identity::{self, change, given};
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};
use super::wire;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Profile {
    id: Option<Name>,
    first_name: Option<Name>,
    last_name: Option<Name>,
    email: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Credentials {
    password: Option<String>,
    authenticated_user_password: Option<String>,
}

#[derive(Deserialize)]
struct NewUser {
    profile: Profile,
    credentials: Option<Credentials>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .listed::<User>("/user")
        .post("/user/create", create)
        .delete("/user/{id}", delete)
        .get("/user/{id}/profile", profile)
        .put("/user/{id}/profile", describe)
        .put("/user/{id}/credentials", set_password)
        .post("/user/{id}/unlock", unlock)
}

async fn create(Signed(session): Signed, Body(NewUser { profile, credentials }): Body<NewUser>) -> Answer<Response> {
    let password_hash = match credentials.and_then(|credentials| credentials.password) {
        Some(password) => Some(session.engine.hash_new(&password).await?),
        None => None,
    };
    let (name, id, email) = (profile.name(), profile.id.unwrap_or_default(), given(profile.email));
    change(&session, ChangeIdentity::CreateUser { id, name, email, password_hash }).await
}

async fn delete(Signed(session): Signed, At(id): At<Name>) -> Answer<Response> {
    change(&session, ChangeIdentity::DeactivateUser(id)).await
}

async fn profile(Signed(session): Signed, At(id): At<Name>) -> Answer {
    let read = move |access: &Access<'_>| {
        if access.signed_in()?.id != id {
            access.require(Permission::Audit)?;
        }
        access.home.user(&id).filter(|user| user.active).map(show).ok_or_else(|| Error::not_found(User::NAME, &id))
    };
    Ok(Json(session.engine.with_access(&session.caller, read).await?))
}

async fn describe(Signed(session): Signed, At(id): At<Name>, Body(profile): Body<Profile>) -> Answer<Response> {
    change(&session, ChangeIdentity::DescribeUser { id, name: profile.name(), email: given(profile.email) }).await
}

async fn set_password(Signed(session): Signed, At(user): At<Name>, Body(body): Body<Credentials>) -> Answer<Response> {
    if let (Some(own), Caller::User { tenant, id, .. }) = (&body.authenticated_user_password, &session.caller)
        && !identity::signs_in(&session, &format!("{tenant}/{id}"), own).await?
    {
        return Err(Code::InvalidRequest.because("authenticatedUserPassword is not the caller's password").into());
    }
    let password_hash = session.engine.hash_new(&body.password.unwrap_or_default()).await?;
    change(&session, ChangeIdentity::SetPassword { user, password_hash }).await
}

async fn unlock(Signed(session): Signed, At(user): At<Name>) -> Answer<StatusCode> {
    session.write(UnlockUser { user }).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Profile {
    fn name(&self) -> Option<Name> {
        let parts: Vec<_> = [&self.first_name, &self.last_name].into_iter().cloned().filter_map(given).collect();
        given(Some(parts.join(" ").into()))
    }
}

/// The directory has one name for a user. Its first word stands for the first name.
pub(super) fn name_parts(user: &User) -> (Option<&str>, Option<&str>) {
    let mut parts = user.name.iter().flat_map(|name| name.splitn(2, ' '));
    (parts.next(), parts.next())
}

fn show(user: &User) -> Value {
    let (first, last) = name_parts(user);
    json!({ "id": user.id, "firstName": first, "lastName": last, "email": user.email })
}

impl Resource for User {
    type Row = RootRow;
    const NAME: &str = "user";
    const ONE_PER_ROW: bool = false;

    fn filters(sieve: &mut Sieve<'_, RootRow>) {
        sieve.fields(&["id", "firstName", "lastName", "email", "memberOfGroup", "memberOfTenant", "potentialStarter"]);
    }

    fn sorts() -> Vec<Sort<RootRow>> {
        Sort::fields(&["firstName", "lastName", "email"]).chain([Sort::field("userId", "id")]).collect()
    }

    async fn items(page: &Page<'_, RootRow>) -> Result<Vec<Item>, Error> {
        let named = page.asked.filters.get("potentialStarter").cloned().unwrap_or_default();
        let process = match named.as_str().and_then(|id| wire::definition_id(id).ok()) {
            Some(id) => {
                page.session.engine.list(&page.session.caller, Query::of(DefinitionRow::id().is(id))).await?.pop()
            }
            None => None,
        };
        let starters = process.and_then(|(_, process)| Some(process?.graph.starters.clone())).unwrap_or_default();
        identity::entries(page, move |catalog| {
            let facts = |user: &User| {
                let starts = starters.iter().any(|it| user.is_named_by(it)).then_some(&named);
                json!({ "memberOfGroup": user.groups, "memberOfTenant": user.tenants, "potentialStarter": starts })
            };
            catalog.users.values().filter(|user| user.active).map(|user| (show(user), facts(user))).collect()
        })
        .await
    }
}
