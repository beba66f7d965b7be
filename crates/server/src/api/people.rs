//! The names of colleagues, for whoever has to read or choose them.

use std::ops::Bound;

use axum::Json;
use paraf_engine::access::Access;
use paraf_engine::catalog::{User, UserKind};
use paraf_engine::{Name, Permission};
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
    let (search, after) = (filter.search.unwrap_or_default().to_lowercase(), window.after::<Name>()?);
    let read = move |access: &Access<'_>| {
        access.signed_in().map(drop).or_else(|_| access.require(Permission::Audit))?;
        let is_listed = |user: &User| match &ids {
            Some(ids) => ids.contains(&user.id),
            None => user.active && user.kind == UserKind::Person,
        };
        let is_sought =
            |user: &User| user.name.iter().chain([&user.id]).any(|text| text.to_lowercase().contains(&search));
        let later =
            access.home.users.range((after.clone().map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let found = later.filter(|(_, user)| is_listed(user) && is_sought(user));
        Ok(window.page(
            found.map(|(id, user)| (id, Person { id: id.to_string(), name: user.name.as_deref().map(Into::into) })),
        ))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}
