//! The groups of the caller's directory: those that it describes, and those that only have members.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::Method;
use axum::response::Response;
use paraf_engine::access::Access;
use paraf_engine::catalog::{Catalog, Group};
use paraf_engine::commands::ChangeIdentity;
use paraf_engine::rows::RootRow;
use paraf_engine::{Error, Name, Permission};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::identity::{self, change, given};
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Description {
    id: Option<Name>,
    name: Option<Name>,
    r#type: Option<Name>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<Group>("/group")
        .post("/group/create", create)
        .get("/group/{id}", one)
        .put("/group/{id}", describe)
        .delete("/group/{id}", delete)
        .put("/group/{id}/members/{userId}", set_member)
        .delete("/group/{id}/members/{userId}", set_member)
}

async fn create(Signed(session): Signed, Body(body): Body<Description>) -> Answer<Response> {
    let (id, name, kind) = (body.id.unwrap_or_default(), given(body.name), given(body.r#type));
    change(&session, ChangeIdentity::DescribeGroup { id, name, kind, is_new: true }).await
}

async fn one(Signed(session): Signed, At(id): At<Name>) -> Answer {
    let read = move |access: &Access<'_>| {
        access.require(Permission::Audit)?;
        let exists = members(access.home).contains_key(&id);
        exists.then(|| show(access.home, &id)).ok_or_else(|| Error::not_found(Group::NAME, &id))
    };
    Ok(Json(session.engine.with_access(&session.caller, read).await?))
}

async fn describe(Signed(session): Signed, At(id): At<Name>, Body(body): Body<Description>) -> Answer<Response> {
    let (name, kind) = (given(body.name), given(body.r#type));
    change(&session, ChangeIdentity::DescribeGroup { id, name, kind, is_new: false }).await
}

async fn delete(Signed(session): Signed, At(id): At<Name>) -> Answer<Response> {
    change(&session, ChangeIdentity::DeleteGroup(id)).await
}

async fn set_member(Signed(session): Signed, method: Method, At((group, user)): At<(Name, Name)>) -> Answer<Response> {
    change(&session, ChangeIdentity::GroupMember { group, user, is_member: method == Method::PUT }).await
}

/// Every group, with its active members.
fn members(catalog: &Catalog) -> BTreeMap<&Name, Vec<&Name>> {
    let described = catalog.groups.values().filter(|group| !group.is_blank());
    let mut all: BTreeMap<_, _> = described.map(|group| (&group.id, Vec::new())).collect();
    for user in catalog.users.values() {
        user.groups.iter().for_each(|group| all.entry(group).or_default().extend(user.active.then_some(&user.id)));
    }
    all
}

pub(super) fn show(catalog: &Catalog, id: &Name) -> Value {
    let (name, kind) = catalog.groups.get(id).map(|group| (&group.name, &group.kind)).unzip();
    json!({ "id": id, "name": name, "type": kind })
}

impl Resource for Group {
    type Row = RootRow;
    const NAME: &str = "group";
    const ONE_PER_ROW: bool = false;

    /// No group is a member of a tenant.
    fn filters(sieve: &mut Sieve<'_, RootRow>) {
        sieve.fields(&["id", "name", "type", "member", "memberOfTenant"]);
    }

    fn sorts() -> Vec<Sort<RootRow>> {
        Sort::fields(&["id", "name", "type"]).collect()
    }

    async fn items(page: &Page<'_, RootRow>) -> Result<Vec<Item>, Error> {
        identity::entries(page, |catalog| {
            members(catalog).into_iter().map(|(id, users)| (show(catalog, id), json!({ "member": users }))).collect()
        })
        .await
    }
}
