//! Single changes to users, groups and tenants, as Camunda's clients make them. Each becomes a merge or one of the
//! commands on credentials, and so keeps their rules.

use paraf_expr::Name;
use serde::Serialize;

use super::{CreateTenant, SetPassword, optional_name};
use crate::access::Permission;
use crate::catalog::{Catalog, Entry, Group, User};
use crate::{Code, Command, Decided, Error, Tx};

/// Hashes are salted afresh for each request, so they do not count for an idempotency key.
#[derive(Clone, Debug, Serialize)]
pub enum ChangeIdentity {
    CreateUser {
        id: Name,
        name: Option<Name>,
        email: Option<Name>,
        #[serde(skip)]
        password_hash: Option<Name>,
    },
    DescribeUser {
        id: Name,
        name: Option<Name>,
        email: Option<Name>,
    },
    SetPassword {
        user: Name,
        #[serde(skip)]
        password_hash: Name,
    },
    DeactivateUser(Name),
    /// A group without a name gets its id as one. Its permissions stay.
    DescribeGroup {
        id: Name,
        name: Option<Name>,
        kind: Option<Name>,
        is_new: bool,
    },
    /// It loses its members, its name and its permissions.
    DeleteGroup(Name),
    GroupMember {
        group: Name,
        user: Name,
        is_member: bool,
    },
    CreateTenant {
        id: Name,
        name: Option<Name>,
        #[serde(skip)]
        password_hash: Name,
    },
    NameTenant {
        id: Name,
        name: Option<Name>,
    },
    TenantMember {
        tenant: Name,
        user: Name,
        is_member: bool,
    },
}

impl Command for ChangeIdentity {
    /// The proposal, where a second person must confirm it.
    type Reply = Option<Name>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Name>> {
        if !matches!(self, Self::SetPassword { .. }) {
            tx.access.require(Permission::Administer)?;
        }
        let catalog = tx.access.home;
        let entries = match self.clone() {
            Self::CreateUser { id, name, email, password_hash } => {
                return create_user(tx, User { id, name, email, active: true, ..User::default() }, password_hash);
            }
            Self::DescribeUser { id, name, email } => vec![Entry::User(User { name, email, ..active(catalog, &id)? })],
            Self::SetPassword { user, password_hash } => return SetPassword { user, password_hash }.decide(tx),
            Self::DeactivateUser(id) => vec![Entry::User(User { active: false, ..active(catalog, &id)? })],
            Self::DescribeGroup { id, name, kind, is_new } => {
                let held = catalog.groups.get(&id).filter(|group| !group.is_blank());
                if is_new && held.is_some() {
                    return Err(Code::AlreadyExists.because(format!("there is already a group '{id}'")).into());
                }
                if !is_new {
                    require_group(catalog, &id)?;
                }
                let permissions = held.map(|group| group.permissions.clone()).unwrap_or_default();
                vec![Entry::Group(Group { name: name.or(Some(id.clone())), id, kind, permissions })]
            }
            Self::DeleteGroup(id) => {
                require_group(catalog, &id)?;
                let members = catalog.users.values().filter(|user| user.groups.contains(&id));
                let left = members.map(|user| User { groups: with(&user.groups, &id, false), ..User::clone(user) });
                left.map(Entry::User).chain([Entry::Group(Group { id: id.clone(), ..Group::default() })]).collect()
            }
            Self::GroupMember { group, user, is_member } => {
                require_group(catalog, &group)?;
                let user = active(catalog, &user)?;
                vec![Entry::User(User { groups: with(&user.groups, &group, is_member), ..user })]
            }
            Self::CreateTenant { id, name, password_hash } => {
                optional_name("the tenant's name", name.as_ref())?;
                return CreateTenant { id, password_hash }.create(tx, name).map(|()| None);
            }
            Self::NameTenant { id, name } => {
                optional_name("the tenant's name", name.as_ref())?;
                let root = *catalog.tenants.get(&id).ok_or_else(|| Error::not_found("tenant", &id))?;
                return tx.put(catalog, Entry::Tenant { id, catalog: root, name }).map(|()| None);
            }
            Self::TenantMember { tenant, user, is_member } => {
                catalog.tenants.get(&tenant).ok_or_else(|| Error::not_found("tenant", &tenant))?;
                let user = active(catalog, &user)?;
                vec![Entry::User(User { tenants: with(&user.tenants, &tenant, is_member), ..user })]
            }
        };
        Ok(tx.merge(entries, false)?.proposal)
    }
}

/// The id of somebody who has left is not given out again, because their roles and their past go with it.
fn create_user(tx: &mut Tx<'_>, user: User, password_hash: Option<Name>) -> Decided<Option<Name>> {
    let id = user.id.clone();
    if let Some(known) = tx.access.home.user(&id) {
        let state = if known.active { "" } else { ", who is inactive; reactivate them in the directory" };
        return Err(Code::AlreadyExists.because(format!("there is already a user '{id}'{state}")).into());
    }
    match (tx.merge(vec![Entry::User(user)], false)?.proposal, password_hash) {
        (proposal, None) => Ok(proposal),
        (None, Some(hash)) => tx.add_credential(&id, Entry::Password { user: id.clone(), hash }),
        (Some(_), Some(_)) => Err(Code::InvalidRequest
            .because(
                "a new user waits for a second administrator; create them without a password, and set it afterwards",
            )
            .into()),
    }
}

fn active(catalog: &Catalog, id: &str) -> Result<User, Error> {
    catalog.user(id).filter(|user| user.active).cloned().ok_or_else(|| Error::not_found("user", id))
}

fn require_group(catalog: &Catalog, id: &Name) -> Result<(), Error> {
    let exists = catalog.groups.get(id).is_some_and(|group| !group.is_blank())
        || catalog.users.values().any(|user| user.groups.contains(id));
    exists.then_some(()).ok_or_else(|| Error::not_found("group", id))
}

fn with(held: &[Name], id: &Name, is_among: bool) -> Vec<Name> {
    let kept = held.iter().filter(|it| is_among || *it != id);
    kept.chain((is_among && !held.contains(id)).then_some(id)).cloned().collect()
}
