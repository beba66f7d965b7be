//! The names of colleagues, for whoever has to read or choose them.

use std::ops::Bound;

use axum::Json;
use paraf_engine::Name;
use paraf_engine::access::Access;
use paraf_engine::catalog::{Catalog, User, UserKind};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::paging::{Listing, Page, Window};
use super::problem::{Answer, Problem};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_people))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// A part of the id or the name, in any letter case.
    search: Option<String>,
    /// A JSON array. It also finds service accounts, and those who have left.
    ids: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Person {
    id: String,
    name: Option<String>,
}

/// List the ids and names of the active people in the caller's tenant
#[utoipa::path(get, path = "/people", tag = "directory", params(Filter, Window),
    responses((status = OK, body = Page<Person>)))]
async fn list_people(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Person>>> {
    let ids = filter.ids.as_deref().map(serde_json::from_str::<Vec<Name>>).transpose();
    let ids = ids.map_err(|_| Problem::invalid("`ids` must be a JSON array of ids"))?;
    let after = window.after::<Name>()?;
    let read = move |access: &Access<'_>| {
        access.require_colleague()?;
        let is_listed = |user: &User| match &ids {
            Some(ids) => ids.contains(&user.id),
            None => user.active && user.kind == UserKind::Person,
        };
        let found = search_users(access.home, filter.search.as_deref(), after.clone()).filter(|user| is_listed(user));
        let person = |user: &User| Person { id: user.id.to_string(), name: user.name.as_deref().map(Into::into) };
        Ok(window.page(found.map(|user| (&user.id, person(user)))))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}

/// Those after `after` whose id or name contains `search`.
pub fn search_users<'c>(
    catalog: &'c Catalog,
    search: Option<&str>,
    after: Option<Name>,
) -> impl Iterator<Item = &'c User> + use<'c> {
    let search = search.unwrap_or_default().to_lowercase();
    let later = catalog.users.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
    later
        .map(|(_, user)| &**user)
        .filter(move |user| user.name.iter().chain([&user.id]).any(|text| text.to_lowercase().contains(&search)))
}
