//! Lists of rows about processes, narrowed to what the caller may see.

use std::sync::Arc;

use paraf_expr::Name;
use paraf_kernel::access::{Access, Caller, Permission, Tenants};
use paraf_kernel::catalog::{Definition, User};
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::*;
use paraf_store::{Column, Condition, Query, Row};

use crate::Engine;

/// The most rows that one call gives. A list that has more must be paged or narrowed.
pub const MAX_ROWS: u64 = 10_000;

pub trait Listed: Row {
    /// Refuses the caller, or gives the conditions that keep the list to what they may see.
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error>;

    fn definition_id(&self) -> Option<RootId> {
        None
    }
}

impl Engine {
    /// Each row comes with its definition, if it has one.
    pub async fn list<R: Listed>(
        &self,
        caller: &Caller,
        query: Query<R>,
    ) -> Result<Vec<(R, Option<Arc<Definition>>)>, Error> {
        let limit = query.limit().unwrap_or(u64::MAX).min(MAX_ROWS + 1);
        let rows = self.0.store.select(self.scoped(caller, query).await?.take(limit)).await?;
        if rows.len() as u64 > MAX_ROWS {
            return Err(Code::TooLarge.because(format!("more than {MAX_ROWS} rows match; page or narrow the query")));
        }
        let mut listed = Vec::with_capacity(rows.len());
        for row in rows {
            match row.definition_id() {
                // A definition that is gone has just been deleted, with this row.
                Some(id) => listed.extend(self.definition(id).await?.map(|definition| (row, Some(definition)))),
                None => listed.push((row, None)),
            }
        }
        Ok(listed)
    }

    pub async fn count<R: Listed>(&self, caller: &Caller, query: Query<R>) -> Result<u64, Error> {
        Ok(self.0.store.count(self.scoped(caller, query).await?).await?)
    }

    async fn scoped<R: Listed>(&self, caller: &Caller, query: Query<R>) -> Result<Query<R>, Error> {
        Ok(query.and_some(self.with_access(caller, R::scope).await?))
    }
}

pub(crate) fn within<R: Row>(tenants: &Tenants, column: Column<R, Name>) -> Option<Condition<R>> {
    match tenants {
        Tenants::All => None,
        Tenants::Only(tenants) => Some(column.among(tenants.iter().cloned())),
    }
}

/// The keys under which a user's tasks are listed among the candidates.
pub(crate) fn candidate_keys(user: &User) -> impl Iterator<Item = Name> {
    user.memberships()
        .chain([paraf_expr::Candidate::User(user.id.clone())])
        .map(|candidate| CandidateRow::key_of(&candidate))
}

fn inspected<R: Row>(
    access: &Access<'_>,
    tenants: &Tenants,
    column: Column<R, Name>,
) -> Result<Vec<Condition<R>>, Error> {
    access.require(Permission::Inspect)?;
    Ok(within(tenants, column).into_iter().collect())
}

macro_rules! listed_waits {
    ($($row:ident),+) => {$(
        impl Listed for $row {
            /// The engine's own chores have no definition, and are not listed.
            fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
                let mut scope = inspected(access, &access.tenants(), Self::tenant())?;
                scope.push(Self::definition().is_set());
                Ok(scope)
            }

            fn definition_id(&self) -> Option<RootId> {
                self.definition
            }
        }
    )+};
}

listed_waits!(JobRow, ExternalTaskRow, SubscriptionRow, IncidentRow);

/// Plain tasks only. Who may see an approval task is for its policy to say: see [`Engine::inbox`].
impl Listed for TaskRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        let mut scope = vec![Self::governed().is(false)];
        scope.extend(within(&access.tenants(), Self::tenant()));
        if !access.may(Permission::Inspect) {
            let user = access.signed_in()?;
            let proposed = Condition::id_found_in(CandidateRow::candidate().among(candidate_keys(user)));
            scope.push(if user.active {
                Self::assignee().is(user.id.clone()).or(proposed)
            } else {
                Condition::never()
            });
        }
        Ok(scope)
    }

    fn definition_id(&self) -> Option<RootId> {
        self.definition
    }
}

impl Listed for InstanceRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        inspected(access, &access.tenants(), Self::tenant())
    }

    fn definition_id(&self) -> Option<RootId> {
        Some(self.definition)
    }
}

impl Listed for DeploymentRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        inspected(access, &access.tenants(), Self::tenant())
    }
}

/// Those that have not been deleted. The default tenant shares its processes and decisions, and not its approval definitions.
impl Listed for DefinitionRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        let mut scope = inspected(access, &access.tenants().with_default(), Self::tenant())?;
        let shared = Self::family().is(paraf_kernel::catalog::Family::Approval.name()).negated();
        scope.extend(within(&access.tenants(), Self::tenant()).map(|own| own.or(shared)));
        scope.push(Self::deployment().found_in(DeploymentRow::id(), Condition::always()));
        Ok(scope)
    }

    fn definition_id(&self) -> Option<RootId> {
        Some(self.id)
    }
}
