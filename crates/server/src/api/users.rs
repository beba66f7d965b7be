//! The directory's users and their roles, a page at a time.

use std::collections::BTreeMap;

use axum::Json;
use paraf_engine::access::Access;
use paraf_engine::{Error, Name, Permission, catalog};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Named};
use super::directory::{Grant, User};
use super::paging::{Listing, Page, Window};
use super::people::search_users;
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_users)).routes(routes!(get_user)).routes(routes!(list_roles))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// A part of the id or the name, in any letter case.
    search: Option<String>,
    role: Option<String>,
    active: Option<bool>,
}

/// A role with one set of bounds.
#[derive(Serialize, ToSchema)]
struct HeldRole {
    grant: Grant,
    /// How many active users hold it so.
    holders: u64,
}

/// List the users of the caller's tenant by id
#[utoipa::path(get, path = "/users", tag = "directory", params(Filter, Window),
    responses((status = OK, body = Page<User>)))]
async fn list_users(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<User>>> {
    let after = window.after::<Name>()?;
    let read = move |access: &Access<'_>| {
        access.require(Permission::Audit)?;
        let is_listed = |user: &&catalog::User| {
            filter.active.is_none_or(|active| user.active == active)
                && filter.role.as_deref().is_none_or(|role| user.roles.iter().any(|grant| *grant.role == *role))
        };
        let found = search_users(access.home, filter.search.as_deref(), after.clone()).filter(is_listed);
        Ok(window.page(found.map(|user| (&user.id, User::from(user)))))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}

/// Read a user
#[utoipa::path(get, path = "/users/{id}", tag = "directory", params(("id" = String, Path)),
    responses((status = OK, body = User)))]
async fn get_user(call: Call, Named(id): Named) -> Answer<Json<User>> {
    let read = move |access: &Access<'_>| {
        access.require(Permission::Audit)?;
        let user = access.home.users.get(&*id).ok_or_else(|| Error::not_found("user", &id))?;
        Ok(User::from(&**user))
    };
    Ok(Json(call.engine.with_access(&call.caller, read).await?))
}

/// List the roles that active users hold, once for each scope, commodity and limit
#[utoipa::path(get, path = "/roles", tag = "directory", params(Window),
    responses((status = OK, body = Page<HeldRole>)))]
async fn list_roles(Listing(call, window, _): Listing) -> Answer<Json<Page<HeldRole>>> {
    let skipped = window.after()?.unwrap_or(0);
    let read = move |access: &Access<'_>| {
        access.require(Permission::Audit)?;
        let mut held = BTreeMap::new();
        for grant in access.home.users.values().filter(|user| user.active).flat_map(|user| &user.roles) {
            let bounds = (&grant.role, &grant.scope, &grant.commodity, grant.limit.as_ref().map(ToString::to_string));
            held.entry(bounds).or_insert((grant, 0)).1 += 1;
        }
        let roles = held.into_values().map(|(grant, holders)| HeldRole { grant: grant.clone().into(), holders });
        Ok(window.page((1_usize..).zip(roles).skip(skipped)))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}
