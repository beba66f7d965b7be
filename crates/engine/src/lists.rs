//! Lists of rows about processes, narrowed to what the caller may see.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::TryFutureExt;
use paraf_expr::Name;
use paraf_kernel::access::{Access, Caller, Permission, Right, Tenants};
use paraf_kernel::catalog::{Controls, Definition, User};
use paraf_kernel::commands::ReadControls;
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::*;
use paraf_store::{Column, Condition, Query, Row};

use crate::Engine;
use crate::engine::WithAccess;

/// The most rows that one call gives. A list that has more must be paged or narrowed.
pub const MAX_ROWS: u64 = 10_000;

pub fn too_many_rows() -> Error {
    Code::TooLarge.because(format!("more than {MAX_ROWS} rows match; page or narrow the query"))
}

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
        let find = |scope| self.0.store.find(query.clone().and_some(scope).take(limit)).err_into();
        let rows = self.presuming(caller, WithAccess(R::scope), find).await?;
        if rows.len() as u64 > MAX_ROWS {
            return Err(too_many_rows());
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

    /// What operators have set on those of the definitions that have anything set.
    pub async fn controls(&self, definitions: Vec<Arc<Definition>>) -> Result<BTreeMap<RootId, Controls>, Error> {
        self.execute(&Caller::System, ReadControls(definitions)).await
    }

    pub async fn count<R: Listed>(&self, caller: &Caller, query: Query<R>) -> Result<u64, Error> {
        let store = &self.0.store;
        Ok(store.count(store.narrowed(self.scoped(caller, query).await?).await?).await?)
    }

    pub async fn scoped<R: Listed>(&self, caller: &Caller, query: Query<R>) -> Result<Query<R>, Error> {
        Ok(query.and_some(self.with_access(caller, R::scope).await?))
    }
}

impl Engine {
    /// For a definition that the caller has been shown something of.
    pub async fn known_definition(&self, id: RootId) -> Result<Option<Arc<Definition>>, Error> {
        self.definition(id).await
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

/// What the caller may read of a table whose rows belong to definitions. `on_topics` is for rows that have a topic.
fn readable<R: Row>(
    access: &Access<'_>,
    tenant: Column<R, Name>,
    definition: Column<R, RootId>,
    on_topics: fn(Vec<Name>) -> Condition<R>,
) -> Result<Vec<Condition<R>>, Error> {
    let bounded = access
        .bounds(Right::Read)?
        .map(|bounds| of_processes(definition, bounds.processes).or(on_topics(bounds.topics)));
    Ok(within(&access.tenants(), tenant).into_iter().chain(bounded).collect())
}

pub(crate) fn of_processes<R: Row>(definition: Column<R, RootId>, keys: Vec<Name>) -> Condition<R> {
    definition.found_in(DefinitionRow::id(), DefinitionRow::key().among(keys))
}

macro_rules! listed_waits {
    ($($row:ident: $on_topics:expr),+) => {$(
        impl Listed for $row {
            /// The engine's own chores have no definition, and are not listed.
            fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
                let mut scope = readable(access, Self::tenant(), Self::definition(), $on_topics)?;
                scope.push(Self::definition().is_set());
                Ok(scope)
            }

            fn definition_id(&self) -> Option<RootId> {
                self.definition
            }
        }
    )+};
}

listed_waits!(
    JobRow: |_| Condition::never(),
    SubscriptionRow: |_| Condition::never(),
    ExternalTaskRow: |topics| ExternalTaskRow::topic().among(topics),
    IncidentRow: |topics| Condition::has("external_tasks.n = incidents.cause", ExternalTaskRow::topic().among(topics))
);

impl Listed for BatchRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        if access.may(Permission::Inspect) {
            return Ok(Vec::from_iter(within(&access.tenants(), Self::tenant())));
        }
        Ok(vec![Self::tenant().is(access.home.tenant.clone()), Self::creator().is(access.signed_in()?.id.clone())])
    }
}

/// Its definition is not loaded with it, because it outlives that.
impl Listed for LogRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        access.require(Permission::Audit)?;
        Ok(Vec::from_iter(within(&access.tenants(), Self::tenant())))
    }
}

impl Listed for LoneTaskRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        access.require(Permission::Inspect)?;
        Ok(Vec::from_iter(within(&access.tenants(), Self::tenant())))
    }
}

/// Plain tasks only. Who may see an approval task is for its policy to say: see [`Engine::inbox`].
impl Listed for TaskRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        let mut scope = vec![Self::governed().is(false)];
        scope.extend(within(&access.tenants(), Self::tenant()));
        if !access.may(Permission::Inspect) {
            let user = access.signed_in()?;
            let keys = candidate_keys(user).chain([CandidateRow::key_of_owner(&user.id)]);
            let proposed = Condition::found_by(keys);
            scope.push(if user.active {
                Self::assignee()
                    .is(user.id.clone())
                    .or(proposed)
                    .or(of_processes(Self::definition(), access.entitled(Right::Read).processes))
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
        readable(access, Self::tenant(), Self::definition(), |_| Condition::never())
    }

    fn definition_id(&self) -> Option<RootId> {
        Some(self.definition)
    }
}

/// Only that of the caller's own catalog, which stands for the entries of its directory.
impl Listed for RootRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        access.require(Permission::Audit)?;
        Ok(vec![Self::root().is(access.home.root)])
    }
}

impl Listed for DeploymentRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        access.require(Permission::Inspect)?;
        Ok(Vec::from_iter(within(&access.tenants(), Self::tenant())))
    }
}

/// Those that have not been deleted. The default tenant shares its processes and decisions, and not its approval definitions.
impl Listed for DefinitionRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        let mut scope = Vec::from_iter(within(&access.tenants().with_default(), Self::tenant()));
        if !access.may(Permission::Inspect) {
            let startable = access.entitled(Right::Start).processes;
            let readable = access
                .bounds(Right::Read)
                .or_else(|refusal| if startable.is_empty() { Err(refusal) } else { Ok(None) })?;
            scope.push(Self::key().among(readable.into_iter().flat_map(|bounds| bounds.processes).chain(startable)));
            scope.push(Self::family().is(paraf_kernel::catalog::Family::Process.name()));
        }
        let shared = Self::family().is(paraf_kernel::catalog::Family::Approval.name()).negated();
        scope.extend(within(&access.tenants(), Self::tenant()).map(|own| own.or(shared)));
        scope.push(Self::deleted().is(false));
        scope.push(Self::deployment().found_in(DeploymentRow::id(), Condition::always()));
        Ok(scope)
    }

    fn definition_id(&self) -> Option<RootId> {
        Some(self.id)
    }
}
