//! Reads of tasks that are of no process.

use paraf_expr::{Name, Value};
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{ReadRuntime, ReadValues};
use paraf_kernel::{Code, Error, Id, RootId};
use paraf_store::Query;
use paraf_store::rows::LoneTaskRow;

use crate::Engine;
use crate::lists::within;

pub struct LoneVariable {
    pub id: Id,
    pub task: Id,
    pub name: Name,
    pub value: Value,
}

impl Engine {
    /// Takes an id that Paraf issued, or one that a client chose. Of the tasks that have had a chosen id, it is the
    /// latest in the caller's own tenant, or else in the only tenant that has one.
    pub async fn task_id(&self, caller: &Caller, text: &str) -> Result<Id, Error> {
        if let Ok(id) = text.parse() {
            return Ok(id);
        }
        let (home, tenants) = self.with_access(caller, |it| Ok((it.home.tenant.clone(), it.tenants()))).await?;
        let query = Query::of(LoneTaskRow::chosen_id().is(text)).and_some(within(&tenants, LoneTaskRow::tenant()));
        let mut rows = self.0.store.select(query).await?;
        if rows.iter().any(|row| row.tenant == home) {
            rows.retain(|row| row.tenant == home);
        }
        if rows.iter().any(|row| row.tenant != rows[0].tenant) {
            return Err(Code::InvalidRequest.because(format!("several tenants have a task with the id '{text}'")));
        }
        let latest = rows.iter().max_by_key(|row| (row.ended_at.is_none(), row.ended_at, row.root));
        latest.map(LoneTaskRow::id).ok_or_else(|| Error::not_found("task", text))
    }

    /// For tasks that the caller has been shown.
    pub async fn lone_variables(&self, roots: Vec<RootId>) -> Result<Vec<LoneVariable>, Error> {
        if roots.is_empty() {
            return Ok(Vec::new());
        }
        let views = self.execute(&Caller::System, ReadRuntime { roots }).await?;
        let lone = views.iter().filter(|view| view.root.runtime.instances.is_empty());
        let all: Vec<_> = lone.flat_map(|view| view.root.runtime.variables.iter().map(|it| (view.id, it))).collect();
        let stored = all.iter().map(|(root, (_, variable))| (*root, variable.value.clone())).collect();
        let values = self.execute(&Caller::System, ReadValues { stored }).await?;
        let found = all.into_iter().zip(values).map(|((root, ((scope, name), variable)), value)| LoneVariable {
            id: root.with(variable.n),
            task: root.with(*scope),
            name: name.clone(),
            value,
        });
        Ok(found.collect())
    }
}
