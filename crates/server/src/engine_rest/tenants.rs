//! The tenants, and the users of the default tenant who take part in them.

use axum::Json;
use axum::http::Method;
use axum::response::Response;
use paraf_engine::access::Access;
use paraf_engine::commands::ChangeIdentity;
use paraf_engine::rows::RootRow;
use paraf_engine::{Error, Name, Permission, random_secret};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::identity::{self, change, given};
use super::operations::Operations;
use super::query::{Item, Page, Resource, Sieve, Sort};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tenant {
    id: Option<Name>,
    name: Option<Name>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .listed::<Tenant>("/tenant")
        .post("/tenant/create", create)
        .get("/tenant/{id}", one)
        .put("/tenant/{id}", rename)
        .put("/tenant/{id}/user-members/{userId}", set_member)
        .delete("/tenant/{id}/user-members/{userId}", set_member)
}

/// As in Camunda, it has no users of its own: nobody is told the password of its first.
async fn create(Signed(session): Signed, Body(Tenant { id, name }): Body<Tenant>) -> Answer<Response> {
    let password_hash = session.engine.hash_new(&random_secret()).await?;
    change(&session, ChangeIdentity::CreateTenant { id: id.unwrap_or_default(), name: given(name), password_hash })
        .await
}

async fn one(Signed(session): Signed, At(id): At<Name>) -> Answer {
    let read = move |access: &Access<'_>| {
        access.require(Permission::Audit)?;
        access.home.tenant_names.get_key_value(&id).map(show).ok_or_else(|| Error::not_found(Tenant::NAME, &id))
    };
    Ok(Json(session.engine.with_access(&session.caller, read).await?))
}

async fn rename(Signed(session): Signed, At(id): At<Name>, Body(body): Body<Tenant>) -> Answer<Response> {
    change(&session, ChangeIdentity::NameTenant { id, name: given(body.name) }).await
}

async fn set_member(Signed(session): Signed, method: Method, At((tenant, user)): At<(Name, Name)>) -> Answer<Response> {
    change(&session, ChangeIdentity::TenantMember { tenant, user, is_member: method == Method::PUT }).await
}

fn show((id, name): (&Name, &Option<Name>)) -> Value {
    json!({ "id": id, "name": name })
}

impl Resource for Tenant {
    type Row = RootRow;
    const NAME: &str = "tenant";
    const ONE_PER_ROW: bool = false;

    /// No group is a member of a tenant.
    fn filters(sieve: &mut Sieve<'_, RootRow>) {
        sieve.fields(&["id", "name", "userMember", "groupMember"]);
        sieve.options(&["includingGroupsOfUser"]);
    }

    fn sorts() -> Vec<Sort<RootRow>> {
        Sort::fields(&["id", "name"]).collect()
    }

    async fn items(page: &Page<'_, RootRow>) -> Result<Vec<Item>, Error> {
        identity::entries(page, |catalog| {
            let facts = |id| {
                let members = catalog.users.values().filter(|user| user.active && user.tenants.contains(id));
                json!({ "userMember": Vec::from_iter(members.map(|user| &user.id)) })
            };
            catalog.tenant_names.iter().map(|tenant| (show(tenant), facts(tenant.0))).collect()
        })
        .await
    }
}
